"""One function over the whole target as a control variate, by cross-fitting.

The replicates are split into folds. For each fold, a polynomial P is fitted by least squares to
the values in the other folds, which also choose its degree. A rule Q of this fold then gives

    Q f − (Q P − ∫P).

P does not depend on Q, so the bracket, its defect, has mean 0 whatever f is. With the basis in
order of degree and the Gram matrix L Lᵀ, the fits of all degrees are prefixes of L⁻¹ Φᵀ f.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from otsampling._types import Floats, Indices
from otsampling.geometry.polynomials import Basis, highest_degree
from otsampling.integration.separable import product_defect, product_fit
from otsampling.integration.sums import Replicate, Sums
from otsampling.targets.base import Target

LEAST_REPLICATES = 4
"""With fewer, the others' spread cannot tell whether a fit helps."""
_FOLDS = 8
_MOST_DEGREE = 24
_TERMS = (256, 1024)  # up to two dimensions, and in more; the time grows as their square
_NODES_PER_TERM = 8  # with fewer, the noise of the fit undoes its gain
_FITTED = 2  # nodes of each fold, for each term; more hardly improve the fit
_WORK = 1e8  # multiplications for the moments, which is about the cost of the fit
_RIDGE = 1e-15  # of the trace: on part of its box, the basis is nearly dependent
_MARGIN = 0.8  # a fit is used if it leaves this share of the spread or less
_ROUND_OFF = 1e-15  # of the sum of |weight × value|, below which there is nothing to gain
_MOST_FACTORS = 48  # components × dimension, since each has a fit of its own in a product
_PRODUCT_NODES = 4096
_PROBES = 8  # random vectors that estimate the trace of an inverse


class _Family(NamedTuple):
    """Polynomials with known means."""

    basis: Basis
    means: Floats
    by_density: bool
    """Whether the means are under the density, or by area."""


class _Candidate(NamedTuple):
    """A control variate for each of c columns, in their units."""

    spread: Floats
    """(c,) that it leaves among the replicates that it was fitted to."""
    defects: Floats
    """(replicates, c)."""
    size: Floats
    """(c,) the norm of its coefficients, which scales its round-off."""


def controlled(
    target: Target, replicates: list[Replicate], sums: Sums, *, mean: bool, in_box: bool
) -> Sums:
    """The corrected sums. ``in_box`` says that the rules integrate over the whole bounding box."""
    count, shape = len(replicates), sums.integral.shape
    family = _family(target, sum(len(r.nodes) for r in replicates), mean, in_box)
    if family is None:
        return sums
    plain, size = sums.integral.reshape(count, -1), sums.magnitude.reshape(count, -1)
    values = [r.rows(plain.shape[1]) for r in replicates]
    if family.by_density:
        values = [v / np.where(r.density, r.density, 1) for v, r in zip(values, replicates, strict=True)]
    elif mean and not target.uniform:  # the measure is one more integral to correct
        plain, size = (np.column_stack([part, sums.measure]) for part in (plain, size))
        values = [np.vstack([v, r.density]) for v, r in zip(values, replicates, strict=True)]
    unit = np.abs(size).max(axis=0) + np.finfo(float).tiny  # keeps squares within float64
    total = np.abs(sums.measure).mean() if family.by_density else target.area
    scaled = [
        Replicate(target.frame.inward(r.nodes), r.weights / total, (v.T / unit).T * total, r.density)
        for v, r in zip(values, replicates, strict=True)
    ]
    folds = [slice(fold, None, _FOLDS) for fold in range(min(count, _FOLDS))]
    fits = [_polynomials(family, scaled, plain / unit, folds)]
    if in_box and not family.by_density and len(unit) * target.dimension <= _MOST_FACTORS:
        fits.append(_products(family.basis.corners, scaled, plain / unit, folds))

    corrected, size = plain.copy(), size.copy()
    for fold, *candidates in zip(folds, *fits, strict=True):
        best = np.argmin([candidate.spread for candidate in candidates], axis=0)
        corrected[fold] -= unit * np.choose(best, [c.defects[fold] for c in candidates])
        size[fold] = np.maximum(size[fold], unit * np.choose(best, [c.size for c in candidates]))
    columns = sums.integral[0].size
    measure = corrected[:, -1].real if len(unit) > columns else sums.measure
    if mean and target.uniform:
        measure = np.full(count, target.area)
    return Sums(corrected[:, :columns].reshape(shape), size[:, :columns].reshape(shape), measure)


def _family(target: Target, nodes: int, mean: bool, in_box: bool) -> _Family | None:
    terms = min(nodes // _NODES_PER_TERM, _TERMS[target.intrinsic_dimension > 2])
    lowest = target.polynomials(1)
    basis = lowest.up_to(highest_degree(terms, lowest.periodic, _MOST_DEGREE, lowest.quadric))
    if in_box:
        means = box_moments(basis)
    elif mean or target.uniform:
        means = target.moments(basis, _WORK)
    else:
        return None
    degree = basis.degrees[len(means) - 1]
    return _Family(basis.up_to(degree), means, not (in_box or target.uniform)) if degree else None


def _polynomials(
    family: _Family, replicates: list[Replicate], plain: Floats, folds: list[slice]
) -> Iterator[_Candidate]:
    """For each fold, the fit whose degree leaves the least spread among the others."""
    basis, means, by_density = family
    sums = np.array(
        [basis.sums(r.nodes, r.weights * (r.density if by_density else 1)) for r in replicates]
    )
    measure = sums[:, :1] if by_density else np.ones((len(sums), 1))
    defects, systems = sums - measure * means, []
    for fold in folds:
        nodes, values = _some(replicates[fold], _FITTED * len(basis), by_density)
        design = basis.values(nodes)
        systems.append((design @ design.T, design @ values.T, (np.abs(values) ** 2).sum(axis=1)))
    totals = [sum(parts) for parts in zip(*systems, strict=True)]
    rng, ends = np.random.default_rng(0), np.flatnonzero(np.diff(basis.degrees, append=-1)) + 1
    for fold, own in zip(folds, systems, strict=True):
        gram, right, squares = (total - part for total, part in zip(totals, own, strict=True))
        others, weight, theirs = (np.delete(part, fold, axis=0) for part in (plain, measure, defects))
        others = others - weight * others.sum(axis=0) / weight.sum()
        coefficients, spread = _best_degree(gram, right, ends, theirs, others)
        size = np.hypot.reduce(np.abs(coefficients)) * (_INEXACT if by_density else 1)
        yield _Candidate(spread, defects @ coefficients, size)


def _best_degree(
    gram: Floats, right: Floats, ends: Indices, defects: Floats, plain: Floats
) -> tuple[Floats, Floats]:
    """Each column's coefficients, all 0 if no degree helps, and the spread that they leave."""
    gram[np.diag_indices_from(gram)] += _RIDGE * np.trace(gram) + np.finfo(float).tiny
    factor = cholesky(gram, lower=True, check_finite=False)
    fitted, defects = (
        solve_triangular(factor, part, lower=True, check_finite=False)
        for part in (right, defects.T)
    )
    spreads = [(plain - defects[:end].T @ fitted[:end]).std(axis=0) for end in ends]
    table = np.maximum([_MARGIN * plain.std(axis=0), *spreads], _ROUND_OFF)
    fitted *= np.arange(len(gram))[:, None] < np.append(0, ends)[table.argmin(axis=0)]
    coefficients = solve_triangular(factor, fitted, lower=True, trans="T", check_finite=False)
    return coefficients, table.min(axis=0)


def _products(
    corners: Floats, replicates: list[Replicate], plain: Floats, folds: list[slice]
) -> Iterator[_Candidate]:
    """For each fold, the product of one polynomial for each axis."""
    centre, half = corners.mean(axis=0), np.ptp(corners, axis=0) / 2
    replicates = [r._replace(nodes=(r.nodes - centre) / half) for r in replicates]
    for fold in folds:
        others = np.delete(np.arange(len(replicates)), fold)
        nodes, values = _some([replicates[i] for i in others], _PRODUCT_NODES, False)
        fits = [product_fit(nodes, row) for row in values]
        defects = np.array([[product_defect(c, *r[:2]) for c in fits] for r in replicates])
        yield _Candidate((plain - defects)[others].std(axis=0), defects, np.zeros(len(fits)))


def _some(replicates: list[Replicate], count: int, in_support: bool) -> tuple[Floats, Floats]:
    """Up to so many nodes, and their (c, n) values."""
    nodes, density = np.vstack([r.nodes for r in replicates]), np.hstack([r.density for r in replicates])
    chosen = np.random.default_rng(0).permutation(len(nodes))
    chosen = (chosen[density[chosen] > 0] if in_support else chosen)[:count]
    return nodes[chosen], np.hstack([r.values for r in replicates])[:, chosen]
