"""The means of a polynomial basis under a density, to round-off, by Gauss rules.

These serve `Target.moments`. Everything is in the working frame.
"""

from collections.abc import Callable, Iterator
from functools import cache
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from otsampling._threads import spans
from otsampling._types import Floats, Indices
from otsampling.geometry.polynomials import Basis
from otsampling.targets.simplices import nodes_in, sizes

if TYPE_CHECKING:
    from otsampling.targets.base import Target

Nodes: TypeAlias = tuple[Floats, Floats]
"""(q, d) points and their (q,) weights."""
Refinable: TypeAlias = Callable[[int], tuple[int, Iterator[Nodes]]]
"""From a level to the size of a rule, and its batches. Level 0 is exact for the basis."""

_ROUND_OFF = 1e-14  # a bound on a Gauss rule's error that counts as none
_AGREEMENT = 1e-13  # of two rules, of which the second is far more accurate
_APPROXIMATION = 1e-5  # how far the low moments of a density's linear approximation may lie off
_NODE_WORK = 100  # making a node takes as long as this many multiplications
_PIECE_WORK = 1000  # the share of a sampler's own time on each piece of a mesh
_LEVELS = 7  # the last has over a hundred nodes along each axis
_BATCH = 1 << 14  # nodes


@cache
def gauss(count: int) -> Nodes:
    """Gauss-Legendre nodes and weights on (0, 1)."""
    roots, weights = np.polynomial.legendre.leggauss(count)
    return (roots + 1) / 2, weights / 2


def gauss_counts(basis: Basis, extents: Floats, extra: int) -> Indices:
    """How many Gauss nodes integrate the basis, times a polynomial of an ``extra`` degree, across
    pieces of these (m, d) extents.

    With q nodes over a length h the error is at most h²ᵠ q!⁴ / ((2q + 1) (2q)!³) max |f⁽²ᵠ⁾|, and
    Markov's inequality, or Bernstein's for waves, bounds that derivative.
    """
    waves, degree = basis.periodic.any(), basis.degree + extra
    k = np.arange(8 * degree if waves else degree // 2 * 2)
    q = k[1::2] // 2 + 1
    growth = np.full(len(k), degree) if waves else (degree**2 - k**2) / (2 * k + 1)
    factorials = np.cumsum(np.log(k + 1))
    logs = np.cumsum(np.log(growth))[1::2] + 4 * factorials[q - 1] - 3 * factorials[1::2]
    longest = np.exp((np.log(_ROUND_OFF * (2 * q + 1)) - logs) / (2 * q))
    return 1 + np.searchsorted(np.maximum.accumulate(longest), (extents * basis.scale).max(axis=1))


def linear_moments(basis: Basis, corners: Floats, density: Floats, work: float) -> Floats:
    """Under a density with (m, k) values at the corners of (m, k, d) simplices."""
    basis, counts = affordable(basis, corners, corners.shape[1] - 1, work)
    return _means(basis, simplex_nodes(corners, counts, density))


def affordable(basis: Basis, corners: Floats, extra: int, work: float) -> tuple[Basis, Indices]:
    """The highest part of a basis that the work allows on simplices, and its `gauss_counts`."""
    rank, extents = corners.shape[1] - 1, _extents(corners)
    while True:
        counts = gauss_counts(basis, extents, extra)
        needed = (counts**rank).sum() * (len(basis) + _NODE_WORK)
        if needed <= work + _PIECE_WORK * len(corners) or basis.degree <= 1:
            return basis, counts
        basis = basis.up_to(basis.degree - 1)


def simplex_rule(basis: Basis, corners: Floats) -> Refinable:
    """Rules on (m, k, d) simplices. Each level adds more nodes to the longer ones."""
    rank, extents = corners.shape[1] - 1, _extents(corners)
    exact, lengths = gauss_counts(basis, extents, rank - 1), extents.max(axis=1)

    def rule(level: int) -> tuple[int, Iterator[Nodes]]:
        counts = exact + level + (2 * (2**level - 1) * lengths).astype(int)
        return int((counts**rank).sum()), simplex_nodes(corners, counts, None)

    return rule


def function_moments(
    target: "Target",
    basis: Basis,
    rule: Refinable,
    work: float,
    approximation: tuple[Floats, Floats] | None = None,
    lift: Callable[[Floats], Floats] = np.asarray,
) -> Floats:
    """Under a density function, from finer rules until two agree.

    Both could miss a narrow peak, so they must also agree with the density's linear
    ``approximation``, as corners and values, which was made by a far closer search.
    """

    def weighted(nodes: Nodes) -> Nodes:
        return nodes[0], nodes[1] * target.given_density(target.frame.outward(nodes[0]))

    last = np.full(len(basis), np.nan)
    for level in range(1, _LEVELS):
        size, batches = rule(level)
        work -= size * (len(basis) + _NODE_WORK)
        if work < 0:
            break
        means = _means(basis, map(weighted, batches))
        if np.abs(means - last).max() <= _AGREEMENT:
            if approximation is None:
                return means
            corners, density = approximation
            nodes = simplex_nodes(corners, np.full(len(corners), 2), density)
            low = _means(basis.up_to(min(basis.degree, 2)), ((lift(x), w) for x, w in nodes))
            if np.abs(low - means[: len(low)]).max() <= _APPROXIMATION:
                return means
            break
        last = means
    return np.ones(1)


def _means(basis: Basis, batches: Iterator[Nodes]) -> Floats:
    """They are NaN if no node has any weight."""
    sums = np.sum([basis.sums(*nodes) for nodes in batches], axis=0)
    return sums / (sums[0] or np.nan)


def _extents(corners: Floats) -> Floats:
    return np.ptp(np.ascontiguousarray(corners.transpose(1, 0, 2)), axis=0)


def simplex_nodes(corners: Floats, counts: Indices, density: Floats | None) -> Iterator[Nodes]:
    """Batches of product rules with these counts along each axis, weighted by a linear density."""
    for count in np.flatnonzero(np.bincount(counts)).tolist():
        shares, weights = _collapsed(corners.shape[1], count)
        rows = np.flatnonzero(counts == count)
        for start, stop in spans(len(rows), -(-_BATCH // len(weights))):
            some = corners.take(rows[start:stop], axis=0)
            masses = weights[:, None] * sizes(some)
            if density is not None:
                masses *= np.einsum("qk,km->qm", shares, density[rows[start:stop]].T.copy())
            yield nodes_in(shares, some.transpose(1, 2, 0).copy()), masses.ravel()


@cache
def _collapsed(k: int, count: int) -> Nodes:
    """Barycentric nodes and weights on a simplex of k corners: a product rule, collapsed."""
    if k == 1:
        return np.ones((1, 1)), np.ones(1)
    (base, inner), (u, outer) = _collapsed(k - 1, count), gauss(count)
    shares = np.column_stack([np.kron(u[:, None], base), (1 - u).repeat(len(base))])
    return shares, np.kron((k - 1) * outer * u ** (k - 2), inner)
