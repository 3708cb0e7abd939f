"""Closed meshes: welding their seams, finding their holes, and telling inside from outside."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from otsampling._calls import describe
from otsampling._types import Floats, Indices, Mask, Records
from otsampling.geometry.partition import Partition
from otsampling.geometry.rays import crossed_nodes
from otsampling.targets.parts import connected, distinct, position_keys, shared_sides

_SEAM = 1e-6  # of the mesh's size: vertices this close across a crack differ by float32 rounding
_RAY_AXES = np.linalg.qr([[0.75, 0.21, 0.59], [-0.31, 0.83, 0.37], [0.43, -0.47, 0.71]])[0]
"""Rays run along the last of these, which no face or grid is likely to share."""
_ENCLOSED = 1 - 1e-6  # of a shell's volume: the rest pokes out of another by rounding


class Shells(NamedTuple):
    """A closed mesh. Triangles with a common side are in one shell."""

    corners: Floats
    """(m, 3, 3)."""
    shell: Indices
    oriented: Mask
    """For each shell, whether its triangles are wound alike."""
    two_sided: Mask
    """For each shell, whether the mesh listed each of its triangles once in each direction."""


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
    shell = connected(len(triangles), shared_sides(position_keys(points)[triangles]) // 3)
    shell = np.unique(shell, return_inverse=True)[1]
    names, direction = _sides(triangles)
    side = np.unique(names, return_inverse=True)[1]
    unbalanced = np.bincount(side, direction)[side] != 0
    oriented = np.bincount(shell.repeat(3), unbalanced) == 0
    one_sided = _net_listings(position_keys(points), triangles, listed) != 0
    return Shells(points[triangles], shell, oriented, np.bincount(shell, one_sided) == 0)


def _net_listings(keys: Indices, triangles: Indices, listed: Indices) -> Floats:
    """How many more times each triangle is listed in one direction than in the other."""
    names, face = np.unique(keys[listed].sum(axis=1), return_inverse=True)
    direction = _sides(listed)[1].reshape(-1, 3).sum(axis=1)
    return np.bincount(face, direction)[names.searchsorted(keys[triangles].sum(axis=1))]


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


def inside(shells: Shells, tree: Partition, held: csr_array, leaves: Records) -> Mask:
    """Which surveyed leaves of a tree are in the solid. ``held`` has the triangles of each node.

    A shell that lies wholly within an odd number of others is a cavity. Shells that merely
    overlap make a union, whichever way each is wound. A two-sided shell within a one-sided one is
    both a cavity and the part that fills it, so it does not count.
    """
    within, volumes = _within_shells(shells, leaves["center"], tree, held), leaves["mass"]
    common = (within.T @ within.multiply(volumes[:, None])).tocoo()
    own = common.diagonal()
    enclosed = common.data >= _ENCLOSED * own[common.row]
    enclosed &= common.data < _ENCLOSED * own[common.col]
    inner, outer = common.row[enclosed], common.col[enclosed]
    counts = ~shells.two_sided | (np.bincount(inner, ~shells.two_sided[outer], len(own)) == 0)
    depth = np.bincount(inner, counts[outer], len(own))
    return within @ (counts * (1.0 - 2 * (depth % 2))) > 0


def _within_shells(shells: Shells, points: Floats, tree: Partition, held: csr_array) -> csr_array:
    """(points, shells): 1 where the shell winds around the point, as a ray from it shows.

    Of a shell that is wound both ways, only the parity of the crossings is known.
    """
    corners, turned, hits = shells.corners @ _RAY_AXES, points @ _RAY_AXES, []
    for ray, node in crossed_nodes(tree, np.diff(held.indptr) > 0, points, _RAY_AXES[:, 2]):
        near = held[node].tocoo()
        ray, face = np.divmod(np.unique(ray[near.row] * len(corners) + near.col), len(corners))
        x, y, z = (corners[face] - turned[ray, None]).T
        areas = x[[1, 2, 0]] * y[[2, 0, 1]] - y[[1, 2, 0]] * x[[2, 0, 1]]
        under = (areas > 0).all(axis=0) | (areas < 0).all(axis=0)
        hit = under & ((np.abs(areas) * z).sum(axis=0) > 0)
        hits.append((np.sign(areas[0, hit]), ray[hit], shells.shell[face[hit]]))
    signs, *places = map(np.concatenate, zip(*hits, strict=True))
    turns = csr_array((signs, tuple(places)), (len(points), len(shells.oriented)))
    turns.data = np.where(shells.oriented[turns.indices], turns.data != 0, turns.data % 2)
    return turns
