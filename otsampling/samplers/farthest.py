"""Farthest-point sampling: each point is the candidate that is farthest from the earlier ones.

Candidates lie in Hilbert order under a complete binary tree, whose node k has the children 2k and
2k + 1. A node knows its box and its best candidate, so a new point visits only those near it.
"""

import numpy as np

from otsampling._jit import inline, kernel
from otsampling._threads import spans
from otsampling._types import Floats, Indices, Records
from otsampling.geometry.order import spatial_order
from otsampling.samplers.start import inside
from otsampling.targets.base import Target

_CANDIDATES, _FEWEST, _MOST = 6, 1024, 1 << 22  # for each point, and in all unless n is over half
_LEAF = 16  # candidates
_POINTS_PER_CALL = 1 << 14  # leaves Ctrl-C a chance
_NODE = np.dtype(
    [("center", "f8", 3), ("half", "f8", 3), ("gap", "f8"), ("score", "f8"), ("best", "i8")]
)
_CANDIDATE = np.dtype([("point", "f8", 3), ("scale", "f8"), ("gap", "f8")])
"""``gap`` is the squared distance to the nearest chosen point, and the score is gap × scale."""


def farthest_points(target: Target, count: int, rng: np.random.Generator) -> Floats:
    """Points in the user's coordinates. Distances count in local spacings, ρ^(−1/d)."""
    wanted = max(min(_CANDIDATES * count, _MOST), 2 * count, _FEWEST)
    drawn = target.draw(-(-wanted // _LEAF) * _LEAF, rng)
    drawn = drawn.take(spatial_order(drawn), axis=0)
    candidates, period = np.zeros(len(drawn), _CANDIDATE), np.zeros(3)
    candidates["point"][:, : target.dimension] = drawn
    candidates["gap"], candidates["scale"] = np.inf, 1
    if not target.uniform:
        density = target.unchecked_pdf(target.frame.outward(drawn))
        density = np.maximum(density / density.max(), np.finfo(float).eps)
        candidates["scale"] = density ** (2 / target.intrinsic_dimension)
    if target.period is not None:
        period[: target.dimension] = target.period
    nodes, chosen = _tree(candidates["point"]), np.empty(count, np.int64)
    nodes["best"][1], stack = rng.integers(len(drawn)), np.empty(256, np.int64)
    for start, stop in spans(count, _POINTS_PER_CALL):
        _choose(candidates, nodes, period, stack, chosen[start:stop])
    return inside(target, drawn.take(chosen, axis=0), rng)


def _tree(points: Floats) -> Records:
    leaves = points.reshape(-1, _LEAF, 3)
    width = 1 << (len(leaves) - 1).bit_length()
    padding = ((0, width - len(leaves)), (0, 0))
    lower, upper = (np.pad(end, padding, "edge") for end in (leaves.min(1), leaves.max(1)))
    nodes = np.zeros(2 * width, _NODE)
    nodes["gap"][: width + len(leaves)] = np.inf
    while width:
        level = nodes[width : 2 * width]
        level["center"], level["half"] = (upper + lower) / 2, (upper - lower) / 2
        lower, upper = np.minimum(lower[::2], lower[1::2]), np.maximum(upper[::2], upper[1::2])
        width //= 2
    return nodes


@kernel
def _choose(
    candidates: Records, nodes: Records, period: Floats, stack: Indices, chosen: Indices
) -> None:
    """A negated node on the stack has had its children updated."""
    width = len(nodes) // 2
    for number in range(len(chosen)):
        chosen[number] = nodes[1].best
        new, stack[0], size = candidates[chosen[number]].point, 1, 1
        while size:
            size -= 1
            index = stack[size]
            node = nodes[abs(index)]
            if index < 0:
                left, right = nodes[-2 * index], nodes[1 - 2 * index]
                better = left if left.score >= right.score else right
                node.gap, node.score = max(left.gap, right.gap), better.score
                node.best = better.best
                continue
            gap = 0.0
            for axis in range(3):
                apart = _apart(new[axis] - node.center[axis], period[axis])
                gap += max(apart - node.half[axis], 0.0) ** 2
            if gap >= node.gap:
                continue
            if index < width:
                stack[size], stack[size + 1], stack[size + 2] = -index, 2 * index, 2 * index + 1
                size += 3
                continue
            node.gap = node.score = 0.0
            for row in range((index - width) * _LEAF, (index - width + 1) * _LEAF):
                candidate, gap = candidates[row], 0.0
                for axis in range(3):
                    gap += _apart(new[axis] - candidate.point[axis], period[axis]) ** 2
                candidate.gap = min(candidate.gap, gap)
                node.gap = max(node.gap, candidate.gap)
                if candidate.gap * candidate.scale > node.score:
                    node.score, node.best = candidate.gap * candidate.scale, row


@inline
def _apart(difference: float, period: float) -> float:
    length = abs(difference)
    return min(length, abs(period - length)) if period > 0 else length
