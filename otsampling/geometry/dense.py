"""Dense linear algebra whose bits, unlike those of BLAS, do not depend on a number of threads."""

import math

import numpy as np

from otsampling._jit import summing_kernel
from otsampling._types import Floats

TILE = 4
"""`add_products` takes this many rows at a time, whose 16 sums fit in the vector registers."""


@summing_kernel
def add_products(rows: Floats, total: Floats) -> None:
    """Add ``rows @ rows.T`` to the lower triangle of a matrix whose size `TILE` divides."""
    for i in range(0, len(total), TILE):
        a, b, c, d = rows[i], rows[i + 1], rows[i + 2], rows[i + 3]
        for j in range(0, i + 1, TILE):
            e, f, g, h = rows[j], rows[j + 1], rows[j + 2], rows[j + 3]
            ae = af = ag = ah = be = bf = bg = bh = ce = cf = cg = ch = de = df = dg = dh = 0.0
            for k in range(len(a)):
                w, x, y, z = e[k], f[k], g[k], h[k]
                ae, af, ag, ah = ae + a[k] * w, af + a[k] * x, ag + a[k] * y, ah + a[k] * z
                be, bf, bg, bh = be + b[k] * w, bf + b[k] * x, bg + b[k] * y, bh + b[k] * z
                ce, cf, cg, ch = ce + c[k] * w, cf + c[k] * x, cg + c[k] * y, ch + c[k] * z
                de, df, dg, dh = de + d[k] * w, df + d[k] * x, dg + d[k] * y, dh + d[k] * z
            tile = ae, af, ag, ah, be, bf, bg, bh, ce, cf, cg, ch, de, df, dg, dh
            for k in range(TILE * TILE):
                total[i + k // TILE, j + k % TILE] += tile[k]


def symmetric(lower: Floats) -> Floats:
    """The symmetric matrix with this lower triangle."""
    return np.where(np.tri(len(lower), dtype=np.bool_), lower, lower.T)


@summing_kernel
def cholesky(matrix: Floats, shift: float) -> None:
    """Overwrite the lower triangle with L, where L Lᵀ = matrix + shift I.

    A row that round-off leaves without a pivot gets an infinite one, which drops its equation.
    """
    for i in range(len(matrix)):
        row = matrix[i]
        for j in range(i + 1):
            other, rest = matrix[j], row[j]
            for k in range(j):
                rest -= row[k] * other[k]
            if j < i:
                row[j] = rest / other[j]
            else:
                row[j] = math.sqrt(rest + shift) if rest > -shift / 2 else np.inf


@summing_kernel
def forward(factor: Floats, vector: Floats) -> None:
    """Overwrite a vector with L⁻¹ times it. A short one uses the leading block of L."""
    for i in range(len(vector)):
        row, rest = factor[i], vector[i]
        for k in range(i):
            rest -= row[k] * vector[k]
        vector[i] = rest / row[i]


@summing_kernel
def backward(factor: Floats, vector: Floats) -> None:
    """Overwrite a vector with L⁻ᵀ times it."""
    for i in range(len(vector) - 1, -1, -1):
        row, value = factor[i], vector[i] / factor[i, i]
        vector[i] = value
        for k in range(i):
            vector[k] -= row[k] * value
