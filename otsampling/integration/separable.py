"""A product g₁(x₁) ⋯ g_d(x_d) of polynomials, fitted to values by alternating least squares.

It has few coefficients in any dimension, so it follows peaks that no polynomial of low total degree
can. Each factor is a Legendre series on [−1, 1], whose mean is its first coefficient.
"""

from collections.abc import Iterator

import numpy as np
from numpy.polynomial.legendre import legval, legvander

from otsampling._types import Floats
from otsampling.integration.sums import Candidate, Replicate, some_nodes, spread_left

_DEGREE = 24
_LOG_DEGREE = 4  # of each factor's logarithm at the start; a Gaussian has 2
_NODES_PER_TERM = 16
_FITTED = 4096  # nodes
_SWEEPS = 8
_PROGRESS = 0.7  # a sweep that leaves more of the residual than this is the last
_RIDGE = 1e-14  # of the trace, for where the other factors vanish


def product_fits(
    corners: Floats, replicates: list[Replicate], plain: Floats, folds: list[slice]
) -> Iterator[Candidate]:
    """For each fold, the product of one polynomial for each axis."""
    centre, half = corners.mean(axis=0), np.ptp(corners, axis=0) / 2
    replicates = [r._replace(nodes=(r.nodes - centre) / half) for r in replicates]
    for fold in folds:
        others = np.delete(np.arange(len(replicates)), fold)
        nodes, values = some_nodes([replicates[i] for i in others], _FITTED, False)
        fits = [_fit(nodes, row) for row in values]
        defects = np.array([[_defect(c, *r[:2]) for c in fits] for r in replicates])
        yield Candidate(
            spread_left(plain[others], defects[others]), defects, np.abs(defects).max(axis=0)
        )


def _fit(points: Floats, values: Floats) -> Floats:
    """The (d, terms) coefficients, for (n, d) points of [−1, 1]ᵈ."""
    count, dimension = points.shape
    tables = legvander(points.T, min(_DEGREE, count // (_NODES_PER_TERM * dimension))).mT
    coefficients = np.zeros(tables.shape[:2], values.dtype)
    factors, last = _first_factors(tables, values), np.inf
    for _ in range(_SWEEPS):
        for axis, table in enumerate(tables):
            factors[axis] = 1
            design = table * factors.prod(axis=0)
            gram = design.conj() @ design.T
            gram += np.eye(len(gram)) * (_RIDGE * np.trace(gram) + np.finfo(float).tiny)
            coefficients[axis] = np.linalg.solve(gram, design.conj() @ values)
            factors[axis] = coefficients[axis] @ table
        residual = np.linalg.norm(values - factors.prod(axis=0))
        if not residual < _PROGRESS * last:
            break
        last = float(residual)
    return coefficients


def _first_factors(tables: Floats, values: Floats) -> Floats:
    """The (d, n) factors to start from: log |f| = Σ log |gₖ| is linear, if f has one sign.

    Every node informs that fit, where only the few near a narrow peak inform a fit of f itself.
    """
    if np.iscomplexobj(values) or not ((values > 0).all() or (values < 0).all()):
        return np.ones(tables.shape[::2], values.dtype)
    low, logs = tables[:, 1 : _LOG_DEGREE + 1], np.log(np.abs(values))
    design = np.concatenate(low)
    design -= design.mean(axis=1, keepdims=True)
    terms = np.linalg.lstsq(design @ design.T, design @ logs)[0].reshape(low.shape[:2])
    exponents = np.einsum("dt,dtn->dn", terms, low)
    return np.exp(exponents - exponents.max(axis=1, keepdims=True))


def _defect(coefficients: Floats, points: Floats, weights: Floats) -> Floats:
    """What a rule gives for the product's mean, less the true mean."""
    values = legval(points.T, coefficients.T[..., None], tensor=False).prod(axis=0)
    return weights @ values - coefficients[:, 0].prod()
