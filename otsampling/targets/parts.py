"""How the triangles of a surface are connected, and where its separate parts come nearest.

Vertices are welded by position, through a 64-bit hash of their coordinates. The sum of the hashes
then names a side or a triangle, whichever way round it is listed.
"""

import numpy as np

from otsampling._jit import inline, kernel
from otsampling._types import Floats, Indices

_MIXER = np.uint64(0x9E3779B97F4A7C15)  # 2⁶⁴ over the golden ratio
_PER_PART, _BY_AREA = 6, 512  # points that show which parts are neighbours
_ALTERNATIONS = 3  # of taking the nearest point on the other part
_APART = 100.0  # in a fourth coordinate, this keeps a search within one part


def position_keys(points: Floats) -> Indices:
    """A number for each point, the same for points at the same place."""
    keys = np.zeros(len(points), np.uint64)
    for bits in (points + 0.0).view(np.uint64).T:  # the sum turns −0 into 0
        keys += bits
        for _ in range(2):
            keys ^= keys >> np.uint64(32)
            keys *= _MIXER
    return keys ^ keys >> np.uint64(32)


def distinct(keys: Indices) -> Indices:
    """Of triangles with these (m, 3) keys, the rows that do not repeat an earlier one."""
    names = keys[:, 0] + keys[:, 1] + keys[:, 2]
    if np.diff(np.sort(names)).all():
        return np.arange(len(keys))
    return np.sort(np.unique(names, return_index=True)[1])


def shared_sides(keys: Indices) -> Indices:
    """(s, 2) pairs of sides that coincide. Side 3t + k of triangle t leaves its corner k."""
    names = (keys + np.roll(keys, -1, axis=1)).ravel()
    order = np.argsort(names)
    same = np.flatnonzero(np.diff(names.take(order)) == 0)
    return np.column_stack([order.take(same), order.take(same + 1)])


def nearest_between(centers: Floats, part: Indices, points: Floats, face: Indices) -> Floats:
    """(g, 2, 3) where neighbouring parts come nearest, among points that lie on some faces.

    Each face has a centre and a part. Parts are neighbours if a Delaunay edge joins them.
    """
    from scipy.spatial import Delaunay, KDTree

    rng = np.random.default_rng(0)
    order = np.lexsort((rng.random(len(part)), part))
    some = order[np.arange(len(part)) - part[order].searchsorted(part[order]) < _PER_PART]
    lifted = np.column_stack([np.vstack([centers[some], points]), _APART * part[np.r_[some, face]]])
    coarse = lifted[np.r_[: len(some), len(some) + rng.permutation(len(points))[:_BY_AREA]]]
    corners = Delaunay(coarse[:, :3], qhull_options="QJ").simplices
    ends = coarse[corners[:, np.transpose(np.triu_indices(4, 1))].reshape(-1, 2)]
    ends = ends[ends[:, 0, 3] != ends[:, 1, 3]]
    ends = ends[np.argsort(np.square(ends[:, 0, :3] - ends[:, 1, :3]).sum(axis=1), kind="stable")]
    ends = ends[np.unique(np.sort(ends[:, :, 3]) @ [1, 1j], return_index=True)[1]]
    tree = KDTree(lifted, balanced_tree=False)
    for end in (0, 1) * _ALTERNATIONS:
        ends[:, end] = lifted[
            tree.query(np.column_stack([ends[:, 1 - end, :3], ends[:, end, 3]]))[1]
        ]
    return ends[:, :, :3]


def connected(count: int, pairs: Indices) -> Indices:
    """For each of ``count`` items, the first one that a chain of pairs leads to."""
    group = np.arange(count)
    _merge(group, pairs)
    while ((further := group[group]) != group).any():
        group = further
    return group


@kernel
def _merge(group: Indices, pairs: Indices) -> None:
    for row in range(len(pairs)):
        a, b = _root(group, pairs[row, 0]), _root(group, pairs[row, 1])
        group[max(a, b)] = min(a, b)


@inline
def _root(group: Indices, member: int) -> int:
    while group[member] != member:
        group[member] = group[group[member]]
        member = group[member]
    return member
