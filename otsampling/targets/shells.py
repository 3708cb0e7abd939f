"""Closed meshes: welding their seams, finding their holes, and telling inside from outside."""

import numpy as np
import shapely
from scipy.sparse import coo_array, csr_array, vstack

from otsampling._calls import describe
from otsampling._threads import spans
from otsampling._types import Floats, Indices, Mask
from otsampling.targets.parts import connected, distinct, position_keys, shared_sides

_SEAM = 1e-6  # of the mesh's size: vertices this close across a crack differ by float32 rounding
_RAY_AXES = np.linalg.qr([[0.75, 0.21, 0.59], [-0.31, 0.83, 0.37], [0.43, -0.47, 0.71]])[0]
"""Rays run along the last of these, which no face or grid is likely to share."""
_RAYS_AT_ONCE = 1 << 14
_ENCLOSED = 1 - 1e-6  # of a shell's volume: the rest pokes out of another by rounding


def closed(points: Floats, triangles: Indices) -> tuple[Floats, Indices]:
    """The (m, 3, 3) triangles of a closed mesh, and the shell that each belongs to.

    A face that is listed twice counts once, unless it is the wall between two parts.
    """
    _, first, vertex = np.unique(position_keys(points), return_index=True, return_inverse=True)
    points, triangles = points[first], vertex[triangles]
    if len(cracks := _open_sides(_without_repeats(points, triangles))):
        triangles = _welded(points, np.unique(cracks), np.ptp(points[triangles], axis=(0, 1)))[
            triangles
        ]
    triangles = triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)]
    once = _without_repeats(points, triangles)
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
    return points[triangles], np.unique(shell, return_inverse=True)[1]


def _without_repeats(points: Floats, triangles: Indices) -> Indices:
    return triangles[distinct(position_keys(points)[triangles])]


def _open_sides(triangles: Indices) -> Indices:
    """(s, 2) the sides that an odd number of triangles have."""
    start, end = triangles.ravel(), np.roll(triangles, -1, axis=1).ravel()
    names = (np.minimum(start, end) << 32 | np.maximum(start, end))[start != end]
    names, uses = np.unique(names, return_counts=True)
    return np.column_stack(np.divmod(names[uses % 2 == 1], 1 << 32))


def _welded(points: Floats, loose: Indices, size: Floats) -> Indices:
    """For each vertex, the one that stands for it once the loose ones that touch are joined."""
    from scipy.spatial import KDTree

    pairs = KDTree(points[loose]).query_pairs(_SEAM * size.max(), output_type="ndarray")
    return connected(len(points), loose[pairs])


def inside(corners: Floats, shell: Indices, points: Floats, volumes: Floats) -> Mask:
    """Which points are in the solid. Each stands for a volume that no triangle passes through.

    A shell that lies wholly within an odd number of others is a cavity. Shells that merely
    overlap make a union. The winding of the faces plays no part.
    """
    within = _within_shells(corners @ _RAY_AXES, shell, points @ _RAY_AXES)
    common = (within.T @ within.multiply(volumes[:, None])).tocoo()
    own = common.diagonal()
    enclosed = common.data >= _ENCLOSED * own[common.row]
    enclosed &= common.data < _ENCLOSED * own[common.col]
    depth = np.bincount(common.row[enclosed], minlength=len(own))
    return within @ (1.0 - 2 * (depth % 2)) > 0


def _within_shells(corners: Floats, shell: Indices, points: Floats) -> csr_array:
    """(points, shells): the parity of the crossings of a ray up from the point."""
    shadows, rows = shapely.STRtree(shapely.linestrings(corners[:, :, :2])), []
    for start, stop in spans(len(points), _RAYS_AT_ONCE):
        batch = points[start:stop]
        point, face = shadows.query(shapely.points(batch[:, :2]))
        x, y, z = (corners[face] - batch[point, None]).T
        areas = x[[1, 2, 0]] * y[[2, 0, 1]] - y[[1, 2, 0]] * x[[2, 0, 1]]
        under = (areas > 0).all(axis=0) | (areas < 0).all(axis=0)
        hit = under & ((np.abs(areas) * z).sum(axis=0) > 0)
        places = point[hit], shell[face[hit]]
        crossings = coo_array((np.ones(hit.sum()), places), (len(batch), shell.max() + 1)).tocsr()
        crossings.data %= 2
        rows.append(crossings)
    return vstack(rows, "csr")
