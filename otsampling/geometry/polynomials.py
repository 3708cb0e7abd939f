"""A basis of the polynomials on a box, in any dimension, and sums of it over points.

Along an axis, function k is Chebyshev's Tₖ. Along a periodic axis the functions are 1, cos θ,
sin θ, cos 2θ and so on, of degrees 0, 1, 1, 2. The basis is their products up to a total degree, in
order of degree, so the basis of a lower degree is a prefix. Every function lies within ±1.

Each is held as the product of two rows of a small table, one for each half of the axes.
"""

from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from otsampling._jit import subroutine, summing_kernel
from otsampling._threads import spans
from otsampling._types import Floats, Indices, Mask
from otsampling.geometry.dense import TILE, add_products, symmetric

_BLOCK = 256  # points whose table stays in cache
_RECURRENCE = np.dtype([("input", "i8"), ("last", "i8"), ("gain", "f8"), ("before", "i8")])
_ZERO, _ONE = 0, 1  # the table's first rows


class _Layout(NamedTuple):
    """What kernels need of a basis."""

    recurrence: np.ndarray
    """Row r of the table is gain × input × row ``last`` − row ``before``."""
    halves: Indices
    """(m, 2) the rows of the table whose product is each function."""


class _Derivative(NamedTuple):
    """A sparse matrix: ∂φ[of] is the sum of factor × φ[term]."""

    of: Indices
    term: Indices
    factor: Floats


class Basis:
    """The polynomials up to a total degree on the box between two corners.

    On a ``quadric`` such as the sphere, z² is a polynomial in the other coordinates, so the last
    axis stops at degree 1.

    Attributes
    ----------
    orders : (m, d) ndarray
        Which function of each axis is a factor.
    degrees : (m,) ndarray
        Ascending.
    """

    def __init__(
        self, corners: Floats, degree: int, periodic: Mask | bool = False, quadric: bool = False
    ) -> None:
        self.corners, self.degree, self.quadric = corners, degree, quadric
        self.periodic = np.broadcast_to(periodic, corners.shape[1])
        self._center = (corners[0] + corners[1])[:, None] / 2
        self.scale = np.where(self.periodic, 2 * np.pi, 2) / (corners[1] - corners[0])
        """From lengths along each axis to [−1, 1], or to angles."""
        self.orders, self.degrees, self._layout, self._derivatives = _structure(
            tuple(self.periodic.tolist()), degree, quadric
        )

    def __len__(self) -> int:
        return len(self.degrees)

    def up_to(self, degree: int) -> Self:
        """The basis of another degree on the same box."""
        return type(self)(self.corners, degree, self.periodic, self.quadric)

    def along(self, axis: int) -> Self:
        """The basis of one axis."""
        return type(self)(self.corners[:, [axis]], self.degree, self.periodic[axis])

    def values(self, points: Floats) -> Floats:
        """(m, n) the functions at (n, d) points."""
        values = np.empty((len(self), len(points)))
        _values(self._layout, self._inputs(points), np.ones(len(points)), self._table(), values)
        return values

    def antiderivatives(self, x: Floats) -> Floats:
        """(m, n) for a basis of one axis, at (n,) coordinates."""
        higher = self.up_to(self.degree + 1).values(x[:, None])
        if not self.periodic[0]:
            return self.integrated(higher)
        cosines, sines = higher[1:-2:2], higher[2:-2:2]
        waves = np.stack([sines, -cosines], axis=1).reshape(-1, len(x))
        return np.vstack([x, waves / (self.degrees[1:, None] * self.scale)])

    def box_means(self) -> Floats:
        """(m,) the mean of each function over the box."""
        ends = [self.along(axis).antiderivatives(x) for axis, x in enumerate(self.corners.T)]
        sums = np.prod([np.diff(e)[k, 0] for e, k in zip(ends, self.orders.T, strict=True)], axis=0)
        return sums / sums[0]

    def integrated(self, higher: Floats) -> Floats:
        """Rows for the antiderivatives of T₀ to Tₜ, from rows for T₀ to Tₜ₊₁.

        2∫Tₖ = Tₖ₊₁ / (k + 1) − Tₖ₋₁ / (k − 1).
        """
        integrals = (higher[1:].T / (self.degrees + 1)).T
        integrals[2:] -= integrals[:-2].copy()
        integrals[0] *= 2
        return integrals / (2 * self.scale[0])

    def sums(self, points: Floats, weights: Floats) -> Floats:
        """(m,) Σᵢ wᵢ φ(xᵢ)."""
        total = np.zeros(len(self))
        _sums(self._layout, self._inputs(points), weights, self._table(), total)
        return total

    def gradient(self, coefficients: Floats, points: Floats) -> Floats:
        """(n, d) the gradient of Σ cφ."""
        series = [
            np.bincount(term, factor * scale * coefficients[of], len(self))
            for (of, term, factor), scale in zip(self._derivatives, self.scale, strict=True)
        ]
        slopes = np.zeros(points.shape[::-1])
        _series(self._layout, self._inputs(points), np.array(series, float), self._table(), slopes)
        return slopes.T

    def stiffness(self, points: Floats, scales: Floats, normals: Floats | None) -> Floats:
        """(m, m) Σᵢ sᵢ² ∇φ(xᵢ)·∇ψ(xᵢ), without the gradients' parts along any unit normals.

        With the derivatives Dₐ and the matrix H of Σᵢ sᵢ² φψ, it is Σₐ Dₐ H Dₐᵀ. The scales s are
        (n, 1), or (n, d) to weigh each axis's part separately.
        """
        axes = np.arange(points.shape[1]).reshape(scales.shape[1], -1)
        total = np.zeros((len(self), len(self)))
        for some, column in zip(axes, scales.T.copy(), strict=True):
            self._add_stiffness(some, points, column, normals, total)
        return total

    def _add_stiffness(
        self, axes: Indices, points: Floats, scales: Floats, normals: Floats | None, total: Floats
    ) -> None:
        size = -(-len(self) // TILE) * TILE
        terms = len(self) if self.periodic.any() else int((self.degrees < self.degree).sum())
        terms = -(-terms // TILE) * TILE
        mass, across, table = np.zeros((terms, terms)), np.zeros((size, size)), self._table()
        for start, stop in spans(len(points), _BLOCK):
            values = np.zeros((terms, stop - start))
            _values(
                self._layout, self._inputs(points[start:stop]), scales[start:stop], table, values
            )
            add_products(values, mass)
            if normals is not None:
                slopes = np.zeros((size, stop - start))
                for axis, derivative in enumerate(self._derivatives):
                    _derive(
                        derivative, values, normals[start:stop, axis] * self.scale[axis], slopes
                    )
                add_products(slopes, across)
        if normals is not None:
            total -= symmetric(across[: len(self), : len(self)])
        products = symmetric(mass)
        for axis in axes:
            derivative, half = self._derivatives[axis], np.zeros((len(self), terms))
            _derive(derivative, products, np.full(terms, self.scale[axis]), half)
            _derive(derivative, half.T.copy(), np.full(len(self), self.scale[axis]), total)

    def _inputs(self, points: Floats) -> Floats:
        """Each axis's coordinate or cosine, and then the periodic axes' sines."""
        inputs = np.subtract(points.T, self._center, order="C")
        inputs *= self.scale[:, None]
        if not self.periodic.any():
            return inputs
        angles = inputs[self.periodic]
        inputs[self.periodic] = np.cos(angles)
        return np.vstack([inputs, np.sin(angles)])

    def _table(self) -> Floats:
        return np.empty((len(self._layout.recurrence), _BLOCK))


def highest_degree(size: float, periodic: Mask, most: int, quadric: bool = False) -> int:
    """The highest degree, up to ``most``, whose basis has at most this many functions."""
    counts = np.ones(most + 1)  # of the functions up to each degree
    for axis, wraps in enumerate(periodic):
        each = np.append(1, np.full(1 if quadric and axis == 0 else most, 2 if wraps else 1))
        counts = np.convolve(counts, each)[: most + 1]
    return int((counts[1:] <= size).sum())


def _orders(periodic: tuple[bool, ...], degree: int) -> list[tuple[int, tuple[int, ...]]]:
    """Each product's degree and factors, sorted."""
    found: list[tuple[int, tuple[int, ...]]] = [(0, ())]
    for wraps in periodic:
        found = [
            (used + (k + wraps) // (1 + wraps), (*orders, k))
            for used, orders in found
            for k in range((degree - used) * (1 + wraps) + 1)
        ]
    return sorted(found)


@lru_cache(64)
def _structure(
    periodic: tuple[bool, ...], degree: int, quadric: bool
) -> tuple[Indices, Indices, _Layout, list[_Derivative]]:
    products = [each for each in _orders(periodic, degree) if not quadric or each[1][-1] <= 1]
    degrees, orders = zip(*products, strict=True)
    place, dimension = {order: index for index, order in enumerate(orders)}, len(periodic)
    rows, recurrence = {(0,) * dimension: _ONE}, [(0, 0, 0.0, 0)] * 2

    def row(order: tuple[int, ...]) -> int:
        """By fₖ = 2 cos θ fₖ₋₁ − fₖ₋₂, which holds for cos kθ and for sin kθ."""
        if order not in rows:
            axis = next(axis for axis, k in enumerate(order) if k)
            k, step = order[axis], 1 + periodic[axis]
            last = row(_with(order, axis, max(k - step, 0)))
            if k <= step:
                source = axis if k == 1 else dimension + sum(periodic[:axis])
                recurrence.append((source, last, 1.0, _ZERO))
            else:
                before = (
                    _ZERO if k == 4 == 2 * step else row(_with(order, axis, max(k - 2 * step, 0)))
                )
                recurrence.append((axis, last, 2.0, before))
            rows[order] = len(recurrence) - 1
        return rows[order]

    cut, zeros = dimension // 2, (0,) * dimension
    halves = [(row(order[:cut] + zeros[cut:]), row(zeros[:cut] + order[cut:])) for order in orders]
    derivatives = []
    for axis, wraps in enumerate(periodic):
        entries = [
            (index, place[_with(order, axis, k)], factor)
            for index, order in enumerate(orders)
            for k, factor in _derivative(order[axis], wraps)
        ]
        of, term, factor = np.reshape(entries, (-1, 3)).T
        derivatives.append(_Derivative(of.astype(int), term.astype(int), factor.astype(float)))
    layout = _Layout(np.array(recurrence, _RECURRENCE), np.array(halves))
    return np.array(orders), np.array(degrees), layout, derivatives


def _with(order: tuple[int, ...], axis: int, k: int) -> tuple[int, ...]:
    return (*order[:axis], k, *order[axis + 1 :])


def _derivative(k: int, periodic: bool) -> list[tuple[int, float]]:
    """The terms of the derivative of one axis's function k."""
    if periodic and k:
        return [(k + 1, -(k + 1) / 2)] if k % 2 else [(k - 1, k / 2)]
    return [(j, 2 * k if j else k) for j in range(k - 1, -1, -2)]


@subroutine
def _tabulate(layout: _Layout, inputs: Floats, start: int, table: Floats) -> int:
    """Fill the table for a block of points, and return their number."""
    count = min(_BLOCK, inputs.shape[1] - start)
    for point in range(count):
        table[_ZERO, point], table[_ONE, point] = 0, 1
    for index in range(2, len(table)):
        rule = layout.recurrence[index]
        row, last, before = table[index], table[rule["last"]], table[rule["before"]]
        gain, x = rule["gain"], inputs[rule["input"]][start:]
        for point in range(count):
            row[point] = gain * x[point] * last[point] - before[point]
    return count


@summing_kernel
def _values(layout: _Layout, inputs: Floats, scales: Floats, table: Floats, out: Floats) -> None:
    for start in range(0, len(scales), _BLOCK):
        count, scale = _tabulate(layout, inputs, start, table), scales[start:]
        for index in range(min(len(out), len(layout.halves))):
            a, b = table[layout.halves[index, 0]], table[layout.halves[index, 1]]
            row = out[index][start:]
            for point in range(count):
                row[point] = scale[point] * a[point] * b[point]


@summing_kernel
def _sums(layout: _Layout, inputs: Floats, weights: Floats, table: Floats, out: Floats) -> None:
    for start in range(0, len(weights), _BLOCK):
        count, weight = _tabulate(layout, inputs, start, table), weights[start:]
        for index in range(len(out)):
            a, b, total = table[layout.halves[index, 0]], table[layout.halves[index, 1]], 0.0
            for point in range(count):
                total += weight[point] * a[point] * b[point]
            out[index] += total


@summing_kernel
def _series(layout: _Layout, inputs: Floats, series: Floats, table: Floats, out: Floats) -> None:
    for start in range(0, inputs.shape[1], _BLOCK):
        count = _tabulate(layout, inputs, start, table)
        for which in range(len(out)):
            row = out[which][start:]
            for index in range(len(layout.halves)):
                a, b = table[layout.halves[index, 0]], table[layout.halves[index, 1]]
                coefficient = series[which, index]
                if coefficient != 0:
                    for point in range(count):
                        row[point] += coefficient * a[point] * b[point]


@summing_kernel
def _derive(derivative: _Derivative, rows: Floats, scales: Floats, out: Floats) -> None:
    """Add the derivative times ``rows``, whose columns are scaled."""
    for entry in range(len(derivative.of)):
        row, term = out[derivative.of[entry]], rows[derivative.term[entry]]
        factor = derivative.factor[entry]
        for column in range(len(row)):
            row[column] += factor * scales[column] * term[column]
