"""A density function, and its piecewise linear approximation.

Each simplex carries the L² projection of the density onto linear functions, which keeps its mass
and its centre of mass. So the masses of cells are far more accurate than the values at points.
Simplices are bisected along their longest edge, those with the largest error first.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple, Self

import numpy as np

from otsampling._calls import call, describe, refuse
from otsampling._threads import spans
from otsampling._types import Floats, Function, Indices
from otsampling.targets.features import Features
from otsampling.targets.simplices import INSET, cubics, edge_lengths, nodes_in, quadrature, sizes

TOLERANCE = {2: 1e-8, 3: 2e-4}
"""The L¹ error aimed at, as a share of the mass, on segments and on triangles."""
_BUDGETS = ((2**17, 5e-3), (2**18, 1e-2), (2**20, 2e-2))  # (pieces added, error then accepted)
_SURVEY = {2: 2**-12, 3: 2**-6}  # longest edge at the first look, over the size of the domain
_SURVEY_BUDGET = 2**18  # simplices added for the first look, which slivers could make endless
_SHORTEST = 2.0**-38  # in the working frame; nodes of a shorter simplex round onto its border
_PROBE_WEIGHT = 0.01  # of a corner's node in the error; Gauss nodes alone miss a jump there
_ROUGH = 0.03  # a smooth function leaves a cubic far less than this share of a line's residual
_NOISE = 1e-11  # residuals below this share of the value are round-off
_ZOOM, _ZOOMS = 0.35, 4  # a zoomed simplex still reaches the nodes next to the highest
_FLOOR = 0.1  # a negative corner value is mirrored, up to this share of the simplex's mean
_BATCH = 4096  # simplices sampled at a time, which keeps the work in cache

Sampler = Callable[[Floats], Floats]


def evaluate(density: Function, points: Floats) -> Floats:
    """The (m,) values of a density function at (m, d) points in the user's coordinates."""
    if not len(points):
        return np.empty(0)
    values = call("density", density, points)
    if values.ndim != 1:
        raise ValueError(
            f"density must return one number a point; got shape {values.shape} for "
            f"{len(points)} points, the first of them {describe(points[0])}"
        )
    refuse("density must not be negative", values < 0, values, points)
    return values


def approximate(function: Sampler, corners: Floats) -> tuple[Floats, Floats, Indices]:
    """Approximate a density, given at (m, d) points, on the (m, k, d) simplices of a domain.

    Returns smaller simplices of the same orientation, the (m, k) values at their corners, and
    the given simplex that each is part of. The L¹ error is within `TOLERANCE`, or within what
    `_BUDGETS` accepts for a function too intricate for that.
    """
    corners = np.ascontiguousarray(corners.transpose(1, 2, 0), dtype=np.float64)
    pieces, surveyed = _survey(function, corners)
    for budget, accepted in _BUDGETS:
        pieces = _refine(function, pieces, surveyed + budget)
        error = pieces.error.sum() / pieces.mass.sum()
        if error <= accepted:
            pieces = pieces.take(np.argsort(pieces.parent, kind="stable"))
            return pieces.corners.transpose(2, 0, 1).copy(), pieces.values.T.copy(), pieces.parent
    raise ValueError(
        f"density cannot be approximated: {error:.0%} of its mass is still misplaced on "
        f"{len(pieces.parent):,} pieces. It may be noisy, too finely detailed or not integrable; "
        "smooth or cap it, or pass it as an array"
    )


class _Pieces(NamedTuple):
    """Simplices, along the last axis of every array."""

    corners: Floats
    """(k, d, m)."""
    parent: Indices
    values: Floats
    """(k, m)."""
    mass: Floats
    error: Floats
    """The L¹ distance from the function."""
    length: Floats
    """Of the longest edge."""

    def take(self, chosen: Indices) -> Self:
        return type(self)(*(np.take(array, chosen, axis=-1) for array in self))

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        return cls(*(np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True)))


def _survey(function: Sampler, corners: Floats) -> tuple[_Pieces, int]:
    """Look at the function evenly everywhere, and more closely if it seems to be zero.

    Also returns the number of simplices before those around small features were cut.
    """
    k = len(corners)
    extent = np.ptp(corners, axis=(0, 2)).max()
    spacing = _SURVEY[k] * max(_sizes(corners).sum() ** (1 / (k - 1)), extent / 8)
    parent: Indices = np.arange(corners.shape[-1])
    limit = len(parent) + _SURVEY_BUDGET
    while True:
        lengths = edge_lengths(corners).max(axis=0)
        long = _largest(lengths, max(spacing, lengths.max() / 2), limit - len(parent))
        if len(long):
            corners, parent = _split(corners, parent, long)
            continue
        pieces = _fit(function, *_around_features(function, corners, parent))
        if pieces.mass.any():
            return pieces, len(parent)
        if len(parent) >= limit:
            raise ValueError(
                "density is zero wherever it was evaluated; if it has a very narrow peak, "
                "shrink the domain around it"
            )
        spacing /= 4


def _around_features(function: Sampler, corners: Floats, parent: Indices) -> tuple[Floats, Indices]:
    """Bisect triangles around small features, until their nodes cannot lose sight of them."""
    if len(corners) == 2:  # segments are already shorter than a feature
        return corners, parent
    features = Features(function, corners, TOLERANCE[3])
    limit = len(parent) + _SURVEY_BUDGET
    for length in features.lengths():
        while len(long := features.too_long(corners, length)[: limit - len(parent)]):
            corners, parent = _split(corners, parent, long)
    return corners, parent


def _split(corners: Floats, parent: Indices, chosen: Indices) -> tuple[Floats, Indices]:
    """Replace the chosen simplices by their halves."""
    halves = _bisect(corners.take(chosen, axis=-1))
    return (
        np.concatenate([np.delete(corners, chosen, axis=-1), halves], axis=-1),
        np.concatenate([np.delete(parent, chosen), parent[chosen], parent[chosen]]),
    )


def _refine(function: Sampler, pieces: _Pieces, limit: int) -> _Pieces:
    """Bisect the worst simplices until the tolerance is met or there are ``limit`` of them."""
    while True:
        count = len(pieces.parent)
        allowed = TOLERANCE[len(pieces.corners)] * pieces.mass.sum()
        error = np.where(pieces.length > _SHORTEST, pieces.error, 0)
        worst = _largest(error, max(error.max() / 8, allowed / count), max(limit - count, 0))
        if error.sum() <= allowed or not len(worst):
            return pieces
        split = pieces.take(worst)
        halves = _fit(function, _bisect(split.corners), np.tile(split.parent, 2))
        pieces = _Pieces.join([pieces, halves.take(np.arange(len(worst), 2 * len(worst)))])
        for array, half in zip(pieces, halves, strict=True):
            array[..., worst] = half[..., : len(worst)]


def _largest(values: Floats, threshold: float, room: int) -> Indices:
    """The indices of the values above a threshold, or of the ``room`` largest of them."""
    above = np.flatnonzero(values > threshold)
    return above if len(above) <= room else above[np.argsort(-values[above], kind="stable")[:room]]


def _sizes(corners: Floats) -> Floats:
    return sizes(corners.transpose(2, 0, 1))


def _bisect(corners: Floats) -> Floats:
    """All first halves, then all second halves."""
    start = np.arange(len(corners))[:, None, None] == edge_lengths(corners).argmax(axis=0)
    middle = ((corners + np.roll(corners, -1, axis=0)) * start).sum(axis=0) / 2
    end = np.roll(start, 1, axis=0)
    return np.concatenate([np.where(end, middle, corners), np.where(start, middle, corners)], -1)


class _Rule(NamedTuple):
    """Where a simplex is sampled, and linear maps from the q samples."""

    nodes: Floats
    """(q, k) barycentric coordinates: Gauss nodes, then one probe beside each corner."""
    weights: Floats
    """(q,) for the error."""
    projection: Floats
    """(k, q) to the corner values of the L² projection."""
    roughness: Floats
    """(r, q) to what no cubic explains."""


@cache
def _rule(k: int) -> _Rule:
    inner, gauss = quadrature(k, 6)
    nodes = np.vstack([inner, INSET + (1 - k * INSET) * np.eye(k)])
    weighted = nodes.T * np.append(gauss, np.zeros(k))
    basis = cubics(nodes)
    return _Rule(
        nodes,
        np.append(gauss, np.full(k, _PROBE_WEIGHT)),
        np.linalg.solve(weighted @ nodes, weighted),
        np.linalg.svd(basis)[0].T[basis.shape[1] :],
    )


def _sample(function: Sampler, corners: Floats) -> Floats:
    """(q, m) values at the rule's nodes."""
    return function(nodes_in(_rule(len(corners)).nodes, corners)).reshape(-1, corners.shape[-1])


def _fit(function: Sampler, corners: Floats, parent: Indices) -> _Pieces:
    """Project the function on each simplex, and estimate the error."""
    rule, parts = _rule(len(corners)), []
    for start, stop in spans(len(parent), _BATCH):
        batch = corners[..., start:stop]
        samples = _sample(function, batch)
        values = _positive(np.einsum("kq,qm->km", rule.projection, samples), samples.max(axis=0))
        residual = np.abs(samples - np.einsum("qk,km->qm", rule.nodes, values))
        error = np.einsum("q,qm->m", rule.weights, residual)
        length = edge_lengths(batch).max(axis=0)
        roughness = np.abs(np.einsum("rq,qm->rm", rule.roughness, samples)).max(axis=0)
        rough = roughness > np.maximum(_ROUGH * error, _NOISE * samples[0])
        rough &= length > _SURVEY[len(corners)] / 16  # a peak this small was never in sight
        error[rough] += _hidden_height(function, batch[..., rough], samples[:, rough])
        size = _sizes(batch)
        mass = size * values.mean(axis=0)
        parts.append(_Pieces(batch, parent[start:stop], values, mass, size * error, length))
    return _Pieces.join(parts)


def _positive(values: Floats, highest: Floats) -> Floats:
    """Flatten linear functions, keeping their mass, until they are positive if any sample is."""
    mean = np.maximum(values.mean(axis=0), INSET * highest)
    lowest = values.min(axis=0)
    dip, room = mean - lowest, mean - np.clip(-lowest, 0, _FLOOR * mean)
    slope = np.divide(room, dip, out=np.ones_like(dip), where=dip > room)
    return np.maximum(mean + slope * (values - mean), 0)


def _hidden_height(function: Sampler, corners: Floats, samples: Floats) -> Floats:
    """How far the function rises above the samples, found by zooming in on the highest.

    Of a peak narrower than their spacing, the nodes see only a foot that is too low to matter.
    """
    height = np.zeros(corners.shape[-1])
    rising = np.arange(len(height))
    for _ in range(_ZOOMS):
        if not len(rising):
            break
        top, spread = samples.max(axis=0), np.ptp(samples, axis=0)
        summit = np.einsum("mk,kdm->dm", _rule(len(corners)).nodes[samples.argmax(axis=0)], corners)
        corners = summit + _ZOOM * (corners - summit)
        samples = _sample(function, corners)
        gain = samples.max(axis=0) - top
        steep = gain > spread
        rising, corners, samples = rising[steep], corners[..., steep], samples[:, steep]
        height[rising] += gain[steep]
    return height
