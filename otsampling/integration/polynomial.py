"""The least-squares polynomial of each fold, at the degree that the other folds choose.

With the basis in order of degree and the Gram matrix L Lᵀ, the fits of all degrees are prefixes of
L⁻¹ Φᵀ f.
"""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from otsampling._types import Floats, Indices
from otsampling.geometry.polynomials import Basis, highest_degree
from otsampling.integration.sums import Candidate, Replicate, some_nodes, spread_left
from otsampling.targets.base import Target

_MOST_DEGREE = 24
_TERMS = (256, 1024)  # up to two dimensions, and in more; the time grows as their square
_NODES_PER_TERM = (24, 8)  # likewise; with fewer, the fit swings at the corners
_FITTED = 4  # nodes of each fold, for each term; more hardly improve the fit
_WORK = 1e8  # multiplications for the moments, which is about the cost of the fit
_RIDGE = 1e-15  # of the trace: on part of its box, the basis is nearly dependent
_PENALTY = 1e-24  # likewise, after a change of basis; less would let the moments' round-off through
_MARGIN = 0.5  # a fit is used if it leaves this share of the spread or less
_ROUND_OFF = 1e-15  # of the sum of |weight × value|, below which there is nothing to gain
_CANCELLED = 1e-11  # of the sum of squares: a residual below this is lost in their difference
_UNSEEN = 0.5  # of that variance for independent nodes, since Sobol points are more even
_PROBES = 8  # random vectors that estimate the trace of an inverse
_PROBED = 4096  # points behind each of them


class Family(NamedTuple):
    """Polynomials with known means."""

    basis: Basis
    means: Floats
    in_box: bool
    on_part: bool
    """Whether the nodes fill only a part of the box."""
    by_density: bool
    """Whether the means are under the density, or by area."""


class _System(NamedTuple):
    """The normal equations of some nodes."""

    gram: Floats
    right: Floats
    squares: Floats
    """(c,) the sum of the squared values."""
    nodes: int


def family_for(target: Target, nodes: int, mean: bool, in_box: bool) -> Family | None:
    """The polynomials that so many nodes can fit, or None if their means are not known."""
    solid = target.intrinsic_dimension > 2
    terms = min(nodes // _NODES_PER_TERM[solid], _TERMS[solid])
    lowest = target.polynomials(1)
    basis = lowest.up_to(highest_degree(terms, lowest.periodic, _MOST_DEGREE, lowest.quadric))
    if in_box:
        means = basis.box_means()
    elif mean or target.uniform:
        means = target.moments(basis, _WORK)
    else:
        return None
    degree = basis.degrees[len(means) - 1]
    on_part = not (in_box or (target.uniform and target.fills_cube_map))
    by_density = not (in_box or target.uniform)
    return Family(basis.up_to(degree), means, in_box, on_part, by_density) if degree else None


def polynomial_fits(
    family: Family, replicates: list[Replicate], plain: Floats, folds: list[slice]
) -> Iterator[Candidate]:
    """For each fold, the fit whose degree leaves the least spread among the others."""
    basis, means, in_box, _, by_density = family
    sums = np.array(
        [basis.sums(r.nodes, r.weights * (r.density if by_density else 1)) for r in replicates]
    )
    measure = sums[:, :1] if by_density else np.ones((len(sums), 1))
    defects = sums - measure * means
    samples = [some_nodes(replicates[fold], _FITTED * len(basis), by_density) for fold in folds]
    designs, change = [basis.values(nodes) for nodes, _ in samples], None
    penalty: Any = 0.0
    if family.on_part:
        whole = np.hstack(designs)
        change = _orthogonaliser(whole)
        # On the original coefficients: the new basis depends on every fold, which would add bias.
        penalty = _PENALTY * np.square(whole).sum() * change @ change.T
        designs, defects = [change @ design for design in designs], defects @ change.T
    systems = [
        _System(design @ design.T, design @ v.T, np.square(np.abs(v)).sum(axis=1), v.shape[1])
        for design, (_, v) in zip(designs, samples, strict=True)
    ]
    totals: list[Any] = [sum(parts) for parts in zip(*systems, strict=True)]
    totals[0] = totals[0] + penalty
    ends = np.flatnonzero(np.diff(basis.degrees, append=-1)) + 1
    probes = _probes(basis) / len(replicates[0].nodes) ** 0.5 if in_box else None
    for fold, own in zip(folds, systems, strict=True):
        system = _System(*(total - part for total, part in zip(totals, own, strict=True)))
        others, weight, theirs = (
            np.delete(part, fold, axis=0) for part in (plain, measure, defects)
        )
        others = others - weight * others.sum(axis=0) / weight.sum()
        coefficients, spread = _best_degree(system, ends, theirs, others, probes)
        size = np.hypot.reduce(np.abs(coefficients if change is None else change.T @ coefficients))
        yield Candidate(spread, defects @ coefficients, size)


def _cholesky(gram: Floats) -> Floats:
    gram[np.diag_indices_from(gram)] += _RIDGE * np.trace(gram) + np.finfo(float).tiny
    return cholesky(gram, lower=True, check_finite=False)


def _orthogonaliser(design: Floats) -> Floats:
    """A triangular change of basis that saves the digits which normal equations would lose."""
    factor = _cholesky(design @ design.T)
    return solve_triangular(factor, np.eye(len(factor)), lower=True, check_finite=False)


def _probes(basis: Basis) -> Floats:
    """Random vectors z for which Σ zᵀ G⁻¹ z estimates the mean leverage φᵀ G⁻¹ φ over the box."""
    rng = np.random.default_rng(0)
    points = rng.uniform(basis.corners[0], basis.corners[1], (_PROBED, len(basis.scale)))
    signs = rng.choice([-1.0, 1.0], (len(points), _PROBES))
    return basis.values(points) @ signs / signs.size**0.5


def _best_degree(
    system: _System, ends: Indices, defects: Floats, plain: Floats, probes: Floats | None
) -> tuple[Floats, Floats]:
    """Each column's coefficients, all 0 if no degree helps, and the spread that they leave.

    In a box, a high degree swings in the corners that no node has reached, which the fitted nodes
    cannot show. So the residual's variance times the mean leverage counts toward the spread.
    """
    gram, right, squares, count = system
    factor = _cholesky(gram)
    solve = partial(solve_triangular, factor, lower=True, check_finite=False)
    fitted, defects = solve(right), solve(defects.T)
    spreads = np.array([spread_left(plain, defects[:end].T @ fitted[:end]) for end in ends])
    if probes is not None:
        leverage = np.cumsum(np.square(solve(probes)).sum(axis=1))[ends - 1, None]
        residual = squares * (1 - _CANCELLED) - np.cumsum(np.abs(fitted) ** 2, axis=0)[ends - 1]
        spreads = np.sqrt(spreads**2 + _UNSEEN * leverage * np.maximum(residual, 0) / count)
    table = np.maximum([_MARGIN * plain.std(axis=0), *spreads], _ROUND_OFF)
    fitted *= np.arange(len(gram))[:, None] < np.append(0, ends)[table.argmin(axis=0)]
    return solve(fitted, trans="T"), table.min(axis=0)
