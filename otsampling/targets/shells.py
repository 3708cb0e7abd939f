"""Closed meshes: welding their seams, finding their holes, and grouping their triangles."""

from typing import NamedTuple

import numpy as np

from otsampling._calls import describe
from otsampling._types import Floats, Indices, Mask
from otsampling.targets.parts import connected, distinct, position_keys, shared_sides

_SEAM = 1e-6  # of the mesh's size: vertices this close across a crack differ by float32 rounding


class Shells(NamedTuple):
    """A closed mesh. Triangles with a common side are in one shell, which has one or more parts.

    A part is closed, and shares only edges with the others.
    """

    corners: Floats
    """(m, 3, 3)."""
    given: Floats
    """The same, always in the user's coordinates."""
    part: Indices
    """For each triangle. The fields below are for each part."""
    shell: Indices
    oriented: Mask
    """Whether its triangles are wound alike."""
    branched: Mask
    """Whether it is made of pieces that share faces or loops of edges."""
    doubled: Mask
    """Whether the mesh listed each of its triangles more than once."""
    two_sided: Mask
    """Whether the mesh listed each of its triangles once in each direction."""
    unclear: Mask
    """Whether it is doubled, but the copies are neither wound alike nor opposite throughout."""


def closed(points: Floats, triangles: Indices) -> Shells:
    """The shells of a mesh, which must be closed.

    A face that is listed twice counts once, unless it is the wall between two parts.
    """
    _, first, vertex = np.unique(position_keys(points), return_index=True, return_inverse=True)
    points, triangles = points[first], vertex[triangles]
    if len(cracks := _open_sides(_without_repeats(points, triangles))):
        size = np.ptp(points[triangles], axis=(0, 1))
        triangles = _welded(points, np.unique(cracks), size)[triangles]
    triangles = triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)]
    listed, once = triangles, _without_repeats(points, triangles)
    if not len(cracks := _open_sides(once)):
        triangles = once
    elif len(others := _open_sides(triangles)):
        cracks = min(cracks, others, key=len)
        start, end = map(describe, points[cracks[0]])
        raise ValueError(
            f"the mesh is not closed, so it has no inside: {len(cracks):,} edges border a hole or "
            f"a loose face, such as the one from {start} to {end}. Close it there, or sample its "
            "surface"
        )
    return _in_parts(points, triangles, listed)


def _in_parts(points: Floats, triangles: Indices, listed: Indices) -> Shells:
    """Group the triangles of a closed mesh, which were given as ``listed``."""
    keys, (names, direction) = position_keys(points), _sides(triangles)
    _, side, uses = np.unique(names, return_inverse=True, return_counts=True)
    pairs = shared_sides(keys[triangles])
    shell, part = _groups(len(triangles), pairs), _groups(len(triangles), pairs, uses[side] == 2)
    branched = _unbalanced(part, side, np.ones(len(side)), modulus=2)[part]
    if branched.any():
        rest = np.flatnonzero(branched.repeat(3))
        rest = rest[np.argsort(side[rest])]
        joints = np.column_stack([rest[:-1], rest[1:]])[np.diff(side[rest]) == 0]
        part = _groups(len(triangles), np.vstack([pairs[uses[side[pairs[:, 0]]] == 2], joints]))
    oriented = ~_unbalanced(part, side, direction)
    listings, net = _listings(keys, triangles, listed)
    first, corners = np.unique(part, return_index=True)[1], points[triangles]
    two_sided, doubled = (np.bincount(part, odd) == 0 for odd in (net != 0, listings < 2))
    alike = oriented & (np.bincount(part, net == 0) == 0)
    unclear = doubled & ~two_sided & ~alike
    flags = oriented, branched[first], doubled, two_sided, unclear
    return Shells(corners, corners, part, shell[first], *flags)


def _groups(count: int, pairs: Indices, joining: Mask | None = None) -> Indices:
    """Number from 0 the groups of triangles that pairs of sides join."""
    pairs = pairs if joining is None else pairs[joining[pairs[:, 0]]]
    return np.unique(connected(count, pairs // 3), return_inverse=True)[1]


def _unbalanced(group: Indices, side: Indices, values: Floats | Indices, modulus: int = 0) -> Mask:
    """For each group of triangles, whether its values fail to sum to 0 along some side."""
    names, row = np.unique(group.repeat(3) << 32 | side, return_inverse=True)
    sums = np.bincount(row, values)
    return np.bincount(names >> 32, (sums % modulus if modulus else sums) != 0) > 0


def _listings(keys: Indices, triangles: Indices, listed: Indices) -> tuple[Indices, Floats]:
    """How often each triangle is listed, and how many more times one way than the other."""
    names, face = np.unique(keys[listed].sum(axis=1), return_inverse=True)
    direction = _sides(listed)[1].reshape(-1, 3).sum(axis=1)
    rows = names.searchsorted(keys[triangles].sum(axis=1))
    return np.bincount(face)[rows], np.bincount(face, direction)[rows]


def _without_repeats(points: Floats, triangles: Indices) -> Indices:
    return triangles[distinct(position_keys(points)[triangles])]


def _sides(triangles: Indices) -> tuple[Indices, Indices]:
    """A name for each side of each triangle, and its direction: ±1, or 0 if it has no length."""
    start, end = triangles.ravel(), np.roll(triangles, -1, axis=1).ravel()
    return np.minimum(start, end) << 32 | np.maximum(start, end), np.sign(end - start)


def _open_sides(triangles: Indices) -> Indices:
    """(s, 2) the sides that an odd number of triangles have."""
    names, direction = _sides(triangles)
    names, uses = np.unique(names[direction != 0], return_counts=True)
    return np.column_stack(np.divmod(names[uses % 2 == 1], 1 << 32))


def _welded(points: Floats, loose: Indices, size: Floats) -> Indices:
    """For each vertex, the one that stands for it once the loose ones that touch are joined."""
    from scipy.spatial import KDTree

    pairs = KDTree(points[loose]).query_pairs(_SEAM * size.max(), output_type="ndarray")
    return connected(len(points), loose[pairs])
