"""A density function in space, approximated by an affine function on each box of a k-d tree.

Each box carries the least-squares fit at its Gauss nodes, which keeps the function's mass and
centre of mass there. The boxes with the largest error are halved first.
"""

from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np

from otsampling._threads import spans
from otsampling._types import Floats, Indices, Mask
from otsampling.geometry.halving import halve_leaves
from otsampling.geometry.partition import FIRST_LEAF, Partition

TOLERANCE = 2e-3
"""The L¹ error aimed at, as a share of the mass."""
_BUDGETS = ((2**15, 1e-2), (2**17, 5e-2))  # (boxes, error then accepted)
_SHORTEST = 2.0**-36  # half a side, in the working frame
_FLOOR = 1e-3  # of a box's mean: its least value, so that all of it has mass
_BATCH = 4096  # boxes sampled at a time
_SMALL = 32  # probes; a box with fewer may hold a feature that they missed
_LARGER = 3  # in volume: the nodes of such a box are too far apart for what its neighbour shows
_BESIDE = 1.1 * np.vstack([np.eye(3), -np.eye(3)])  # in half sides, from a box's centre
_ROOTS, _GAUSS = np.polynomial.legendre.leggauss(3)
_NODES = np.array(list(product(_ROOTS, repeat=3)))
_WEIGHTS = np.prod(list(product(_GAUSS / 2, repeat=3)), axis=1)
_BASIS = np.column_stack([_NODES, np.ones(len(_NODES))])
_RIDGE = np.diag([1e-9, 1e-9, 1e-9, 1e-300])  # for boxes with few nodes in the domain

Sampler = Callable[[Floats], tuple[Floats, Mask]]
"""The values at (m, 3) points, and which of those are in the domain."""


class _Boxes(NamedTuple):
    center: Floats
    half: Floats
    fit: Floats
    """(m, 4) the slope times ``half``, and the value at the centre."""
    mass: Floats
    error: Floats
    axis: Indices
    """Along which to halve it."""


def approximate(function: Sampler, half: Floats, probes: Floats, volume: float) -> Partition:
    """Approximate a density on a domain of some volume, in a box that is centred on the origin.

    The probes are spread evenly over the domain. They find what falls between a box's nodes.
    """
    seen = function(probes)[0]
    boxes = _fit(function, np.zeros((1, 3)), half[None].copy(), np.zeros(1))
    tree = Partition.uniform(half)
    for budget, accepted in _BUDGETS:
        while True:
            tree, error = _judged(tree, boxes, probes, seen, volume)
            error = np.maximum(error, _missed_nearby(function, tree, boxes, volume / len(probes)))
            mass = max(boxes.mass.sum(), np.finfo(float).tiny)
            room, share = budget - len(error), error.sum() / mass
            error[boxes.half.max(axis=1) < _SHORTEST] = 0
            worst = np.flatnonzero(error > max(error.max() / 8, TOLERANCE * mass / len(error)))
            if share <= TOLERANCE or room <= 0 or not len(worst):
                break
            worst = worst[np.argsort(-error[worst], kind="stable")[:room]]
            tree, boxes = _halved(function, tree, boxes, worst)
        if not boxes.mass.any():
            raise ValueError(
                "density is zero wherever it was evaluated; if it has a very narrow peak, "
                "shrink the domain around it"
            )
        if share <= accepted:
            return tree
    raise ValueError(
        f"density cannot be approximated: {share:.0%} of its mass is still misplaced on "
        f"{len(error):,} boxes. It may be noisy, too finely detailed or not integrable; "
        "smooth or cap it, or pass it as an array"
    )


def _judged(
    tree: Partition, boxes: _Boxes, probes: Floats, seen: Floats, volume: float
) -> tuple[Partition, Floats]:
    """The tree with these fits, and each box's error at its nodes or at the probes."""
    slope = boxes.fit[:, :3] / boxes.half
    at_origin = boxes.fit[:, 3] - np.einsum("md,md->m", slope, boxes.center)
    tree = tree._replace(leaves=np.column_stack([slope, at_origin]))
    ends, values = tree.look_up(probes)
    leaf, count = FIRST_LEAF - ends, len(slope)
    missed = np.bincount(leaf, np.abs(values - seen), count)
    each = np.minimum(volume / len(probes), 8 * boxes.half.prod(axis=1))
    return tree, np.maximum(boxes.error, missed * each)


def _missed_nearby(function: Sampler, tree: Partition, boxes: _Boxes, resolved: float) -> Floats:
    """The error that small boxes see next to them in larger ones, into which a peak may reach."""
    size, heavy = 8 * boxes.half.prod(axis=1), boxes.mass > TOLERANCE / 100 * boxes.mass.sum()
    small = np.flatnonzero(heavy & (size < _SMALL * resolved)).repeat(len(_BESIDE))
    points = boxes.center[small] + boxes.half[small] * np.resize(_BESIDE, (len(small), 3))
    ends, fitted = tree.look_up(points)
    leaf = FIRST_LEAF - ends
    rows = (size[leaf] > _LARGER * size[small]) & (np.abs(points) < tree.half).all(axis=1)
    values, within = function(points[rows])
    missed = np.abs(values - fitted[rows]) * within * size[small[rows]]
    return np.bincount(leaf[rows], missed, len(size)).astype(np.float64)


def _halved(
    function: Sampler, tree: Partition, boxes: _Boxes, chosen: Indices
) -> tuple[Partition, _Boxes]:
    center, axis = boxes.center[chosen], boxes.axis[chosen]
    shift = boxes.half[chosen] * np.eye(3)[axis] / 2
    centers, sides = np.vstack([center - shift, center + shift]), boxes.half[chosen] - shift
    halves = _fit(function, centers, np.tile(sides, (2, 1)), np.tile(boxes.fit[chosen, 3], 2))
    pairs = zip(boxes, halves, strict=True)
    boxes = _Boxes._make(np.concatenate([old, new[len(chosen) :]]) for old, new in pairs)
    for array, half in zip(boxes, halves, strict=True):
        array[chosen] = half[: len(chosen)]
    return halve_leaves(tree, chosen, center, axis), boxes


def _fit(function: Sampler, center: Floats, half: Floats, inherited: Floats) -> _Boxes:
    """A box with no node in the domain takes the inherited value."""
    parts = []
    for rows in (slice(*span) for span in spans(len(center), _BATCH)):
        points = center[rows, None] + half[rows, None] * _NODES
        values, within = (a.reshape(-1, len(_NODES)) for a in function(points.reshape(-1, 3)))
        weights = within * _WEIGHTS
        gram = np.einsum(
            "mq,qk->mk", weights, np.einsum("qi,qj->qij", _BASIS, _BASIS).reshape(-1, 16)
        )
        load = np.einsum("mq,qi->mi", weights * values, _BASIS)
        ridge = np.multiply.outer(~within.all(axis=1), _RIDGE)
        fit = np.linalg.solve(gram.reshape(-1, 4, 4) + ridge, load[..., None])[..., 0]
        fit[:, 3] = np.where(within.any(axis=1), fit[:, 3], inherited[rows])
        fit = _positive(fit, load[:, 3])
        residual = (values - np.einsum("mi,qi->mq", fit, _BASIS)) * within
        volume = 8 * half[rows].prod(axis=1)
        error = volume * np.einsum("mq,mq->m", weights, np.abs(residual))
        parts.append((fit, volume * load[:, 3], error, _roughest_axis(residual, half[rows])))
    return _Boxes(center, half, *map(np.concatenate, zip(*parts, strict=True)))


def _positive(fit: Floats, mean: Floats) -> Floats:
    """Flatten the fits about their centres until they are nowhere negative."""
    fit[:, 3] = np.maximum(fit[:, 3], _FLOOR * mean)
    dip = np.abs(fit[:, :3]).sum(axis=1)
    steep = dip > fit[:, 3] * (1 + 1e-12)
    fit[steep, :3] *= ((1 - _FLOOR) * fit[steep, 3] / dip[steep])[:, None]
    return fit


def _roughest_axis(residual: Floats, half: Floats) -> Indices:
    """That along which the residual varies most, among those where the box is not too thin."""
    cube = residual.reshape(-1, 3, 3, 3)
    change = np.column_stack([np.abs(np.diff(cube, axis=a)).sum(axis=(1, 2, 3)) for a in (1, 2, 3)])
    length = half / half.max(axis=1, keepdims=True)
    return np.where(length > 1 / 6, change + 1e-300 * length, -1).argmax(axis=1)
