"""How the triangles of a surface are connected, and ribbons that join its separate parts.

Vertices are welded by position, through a 64-bit hash of their coordinates. The sum of the hashes
then names a side or a triangle, whichever way round it is listed.
"""

import numpy as np

from otsampling._jit import inline, kernel
from otsampling._types import Floats, Indices, Mask
from otsampling.geometry.order import spatial_order

_MIXER = np.uint64(0x9E3779B97F4A7C15)  # 2⁶⁴ over the golden ratio
_ANCHORS = np.array(
    [[[0.57, 0.31, 0.12], [0.14, 0.23, 0.63]], [[0.19, 0.68, 0.13], [0.47, 0.11, 0.42]]]
)
"""The barycentric ends of a ribbon, on each of its two triangles. They follow no symmetry, so
that the ribbon has an area."""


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


def ribbons(corners: Floats, keys: Indices) -> Floats:
    """(2r, 3, 3) triangles that join the parts into one. A common vertex does not join two.

    Triangles that follow each other along a Hilbert curve are near, and lead through every part.
    Of those steps, the shortest that join anything are taken.
    """
    group = np.arange(len(corners))
    if _join(group, shared_sides(keys) // 3).sum() == len(corners) - 1:
        return corners[:0]
    centers = corners.sum(axis=1)
    order = spatial_order(centers)
    lengths = np.linalg.norm(np.diff(centers[order], axis=0), axis=1)
    steps = np.column_stack([order[:-1], order[1:]])[np.argsort(lengths, kind="stable")]
    ends = np.einsum("eak,rekd->read", _ANCHORS, corners[steps[_join(group, steps)]])
    return ends.reshape(-1, 4, 3)[:, [0, 1, 2, 1, 2, 3]].reshape(-1, 3, 3)


def connected(count: int, pairs: Indices) -> Indices:
    """For each of ``count`` items, the first one that a chain of pairs leads to."""
    group = np.arange(count)
    _join(group, pairs)
    while ((further := group[group]) != group).any():
        group = further
    return group


def _join(group: Indices, pairs: Indices) -> Mask:
    """Merge the groups of each pair in turn, and tell which pairs had been apart."""
    apart = np.empty(len(pairs), np.bool_)
    _merge(group, pairs, apart)
    return apart


@kernel
def _merge(group: Indices, pairs: Indices, apart: Mask) -> None:
    for row in range(len(pairs)):
        a, b = _root(group, pairs[row, 0]), _root(group, pairs[row, 1])
        group[max(a, b)], apart[row] = min(a, b), a != b


@inline
def _root(group: Indices, member: int) -> int:
    while group[member] != member:
        group[member] = group[group[member]]
        member = group[member]
    return member
