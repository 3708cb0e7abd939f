"""Farthest-point sampling: each point is the candidate that is farthest from the earlier ones.

Candidates lie in Hilbert order under a complete binary tree, whose node k has the children 2k and
2k + 1. A node knows its box and its best candidate, so a new point visits only those near it.

Distance alone would crowd small islands and coasts. So a node also counts its candidates and the
points taken from them, and a child that falls behind its share gets the next point.
"""

import numpy as np

from otsampling._jit import inline, kernel
from otsampling._threads import spans
from otsampling._types import Floats, Indices, Records
from otsampling.geometry.order import spatial_order
from otsampling.geometry.torus import shortest
from otsampling.samplers.start import inside
from otsampling.targets.base import Target

_CANDIDATES, _FEWEST, _MOST = 6, 1024, 1 << 22  # for each point, and in all unless n is over half
_POWER = 26  # of the distance; always taking the very farthest would build a lattice
_FAR = 1e3  # a squared distance beyond any in the working frame
_SLACK = {1: 0.3, 2: 0.65, 3: 0.65}  # by coordinates: points that a child may be off its share
_LEAF = 16  # candidates
_POINTS_PER_CALL = 1 << 14  # leaves Ctrl-C a chance
_NODE = np.dtype(
    [(name, "f8", 3) for name in ("center", "half")]
    + [(name, "f8") for name in ("gap", "score", "size", "taken")]
    + [("best", "i8")]
)
_CANDIDATE = np.dtype([("point", "f8", 3), ("scale", "f8"), ("gap", "f8")])
"""``gap`` is the squared distance to the nearest chosen point, and the score is gap × scale."""


def farthest_points(target: Target, count: int, rng: np.random.Generator) -> Floats:
    """Points in the user's coordinates, each chosen among draws with odds distance^`_POWER`."""
    drawn = target.draw(max(min(_CANDIDATES * count, _MOST), 2 * count, _FEWEST), rng, even=True)
    scale = local_scale(target, drawn) / rng.standard_exponential(len(drawn)) ** (2 / _POWER)
    chosen = farthest_first(drawn, scale, np.full(len(drawn), _FAR), target.period, count)
    return inside(target, drawn.take(chosen, axis=0), rng)


def local_scale(target: Target, points: Floats) -> Floats:
    """ρ^(2/d) at points of the working frame: it measures squared distances in local spacings."""
    if target.uniform:
        return np.ones(len(points))
    density = target.unchecked_pdf(target.frame.outward(points))
    density = np.maximum(density / (density.max() or 1), np.finfo(float).eps)
    return density ** (2 / target.intrinsic_dimension)


def farthest_first(
    points: Floats, scale: Floats, gaps: Floats, period: Floats | None, count: int
) -> Indices:
    """The first rows in that order, given their squared distances to any earlier points."""
    points, order = shortest(points, period), spatial_order(points)
    padded = np.pad(order, (0, -len(order) % _LEAF), "edge")
    candidates, periods = np.zeros(len(padded), _CANDIDATE), np.zeros(3)
    candidates["point"][:, : points.shape[1]] = points.take(padded, axis=0)
    candidates["gap"], candidates["scale"] = gaps[padded], scale[padded]
    periods[: points.shape[1]] = 0 if period is None else period
    nodes, chosen = _tree(candidates["point"], len(order)), np.empty(count, np.int64)
    nodes["best"][1], stack = np.argmax((gaps * scale)[order]), np.empty(256, np.int64)
    for start, stop in spans(count, _POINTS_PER_CALL):
        _choose(candidates, nodes, periods, _SLACK[points.shape[1]], stack, chosen[start:stop])
    return padded[chosen]


def _tree(points: Floats, count: int) -> Records:
    leaves = points.reshape(-1, _LEAF, 3)
    width = 1 << (len(leaves) - 1).bit_length()
    padding = ((0, width - len(leaves)), (0, 0))
    lower, upper = (np.pad(end, padding, "edge") for end in (leaves.min(1), leaves.max(1)))
    nodes = np.zeros(2 * width, _NODE)
    nodes["gap"][: width + len(leaves)] = np.inf
    sizes = np.clip(count - _LEAF * np.arange(width), 0, _LEAF)
    while width:
        level = nodes[width : 2 * width]
        level["center"], level["half"] = (upper + lower) / 2, (upper - lower) / 2
        lower, upper = np.minimum(lower[::2], lower[1::2]), np.maximum(upper[::2], upper[1::2])
        level["size"] = sizes
        width, sizes = width // 2, sizes[::2] + sizes[1::2]
    return nodes


@kernel
def _choose(
    candidates: Records,
    nodes: Records,
    period: Floats,
    slack: float,
    stack: Indices,
    chosen: Indices,
) -> None:
    """A negated node on the stack has had its children updated."""
    width = len(nodes) // 2
    for number in range(len(chosen)):
        chosen[number] = _next(nodes, slack)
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
def _next(nodes: Records, slack: float) -> int:
    """The best candidate that keeps every node near its share. It is counted as taken."""
    index, width = 1, len(nodes) // 2
    while index < width and nodes[index].score > 0:
        node, left, right = nodes[index], nodes[2 * index], nodes[2 * index + 1]
        lack = (node.taken + 1) * left.size / node.size - left.taken - 0.5
        forced = abs(lack) > slack and min(left.score, right.score) > 0
        index = 2 * index + int(lack < 0 if forced else left.score < right.score)
    best = nodes[index].best
    index = width + best // _LEAF
    while index:
        nodes[index].taken += 1
        index //= 2
    return best


@inline
def _apart(difference: float, period: float) -> float:
    length = abs(difference)
    return min(length, abs(period - length)) if period > 0 else length
