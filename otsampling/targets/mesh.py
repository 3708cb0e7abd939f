"""Meshes as users have them: faces of any size and winding, seams, repeats and unused vertices."""

from typing import Any

import numpy as np
import shapely
from numpy.typing import ArrayLike

from otsampling import _checks
from otsampling._types import Floats, Indices
from otsampling.geometry.triangles import signed_areas
from otsampling.targets.frame import Frame
from otsampling.targets.parts import position_keys
from otsampling.targets.triangulate import polygon_parts

_FLAT = 1e-6  # thickness over width; exporters turn flat meshes in float32, which leaves 1e-7
_SAME_AREA = 1e-10  # relative
_SLIT = 1e-14  # of the coordinates' size: a hole this narrow is their round-off
_FACES = "faces must be lists of at least 3 vertex indices, as whole numbers"


def clean_mesh(vertices: ArrayLike, faces: Any) -> tuple[Floats, Indices]:
    """The vertices as given, and (m, 3) triangles that cover the faces, in their order."""
    return triangulated(vertices, faces)[:2]


def triangulated(vertices: ArrayLike, faces: Any) -> tuple[Floats, Indices, Indices]:
    """`clean_mesh`, and the face that each triangle is part of."""
    points = _checks.numbers("vertices", vertices, 3 * _checks.MAX_VERTICES)
    if points.ndim != 2 or points.shape[1] not in (2, 3) or len(points) < 3:
        raise ValueError(f"vertices must have shape (k, 2) or (k, 3), k ≥ 3; got {points.shape}")
    if np.ptp(points, axis=0).any():
        Frame.around(points.min(axis=0), points.max(axis=0))  # refuse a size that would overflow
    triangles, source = [], []
    for rows, group in _faces_by_size(faces):
        if group.min() < 0 or group.max() >= len(points):
            wrong = group.min() if group.min() < 0 else group.max()
            raise ValueError(
                f"faces refer to vertex {wrong}, but the vertices are numbered "
                f"0 to {len(points) - 1}"
            )
        cut, face = _triangulate_faces(points, group)
        triangles.append(cut)
        source.append(rows[face])
    order = np.argsort(face := np.concatenate(source), kind="stable")
    return points, np.concatenate(triangles)[order], face[order]


def _faces_by_size(faces: Any) -> list[tuple[Indices, Indices]]:
    """For each size of face: the faces' numbers, and their vertex indices as one array."""
    try:
        count = len(faces)
        if isinstance(faces, np.ndarray) and faces.ndim == 2:
            groups = [(np.arange(min(count, _checks.MAX_VERTICES)), faces)]
        else:
            sizes = np.array([len(face) for face in faces])
            numbers = [np.flatnonzero(sizes == size) for size in np.unique(sizes)]
            groups = [(rows, np.array([faces[row] for row in rows])) for rows in numbers]
    except (TypeError, ValueError):
        raise ValueError(_FACES) from None
    _checks.within_limit("faces", count, _checks.MAX_VERTICES)
    if not count:
        raise ValueError("faces is empty, so the mesh has zero area")
    for _, group in groups:
        whole = group.dtype.kind in "iu" or (group.dtype.kind == "f" and _is_whole(group))
        if not whole or group.ndim != 2 or group.shape[1] < 3:
            raise ValueError(_FACES)
    return [(rows, group.astype(np.int64)) for rows, group in groups]


def _is_whole(values: Floats) -> bool:
    return bool((np.abs(values) < 2**53).all() and (values == np.rint(values)).all())


def _triangulate_faces(points: Floats, faces: Indices) -> tuple[Indices, Indices]:
    """The triangles of faces of one size, and the face of each. Only convex faces are fanned."""
    count, size = faces.shape
    if size == 3:
        return faces, np.arange(count)
    faces = faces[_first_listed(position_keys(points)[faces])]
    corners = _in_own_plane(points[faces] - points[faces[:, :1]])
    fan = np.column_stack([np.zeros(size - 2, int), np.arange(1, size - 1), np.arange(2, size)])
    areas = signed_areas(corners[:, fan].reshape(-1, 3, 2)).reshape(count, -1)
    fanned = (areas >= 0).all(axis=1) | (areas <= 0).all(axis=1)
    triangles = [faces[fanned][:, fan].reshape(-1, 3)]
    source = [np.repeat(np.flatnonzero(fanned), size - 2)]
    for face in np.flatnonzero(~fanned):
        triangles.append(faces[face][_triangulate_concave(corners[face], points[faces[face, 0]])])
        source.append(np.full(len(triangles[-1]), face))
    return np.concatenate(triangles), np.concatenate(source)


def _first_listed(keys: Indices) -> Indices:
    """The first face with the same sides as each, so that repeats get the same triangles."""
    names = (keys * np.roll(keys, 1, axis=1)).sum(axis=1)
    _, first, index = np.unique(names, return_index=True, return_inverse=True)
    return first[index]


def _in_own_plane(corners: Floats) -> Floats:
    """(m, k, 2 or 3) faces, each seen along the axis that it most nearly faces."""
    if corners.shape[2] == 2:
        return corners
    facing = np.abs(np.cross(corners[:, :-1], corners[:, 1:]))
    net = np.abs(np.cross(corners[:, :-1], corners[:, 1:]).sum(axis=1))
    axis = (net + _FLAT * facing.sum(axis=1)).argmax(axis=1)  # a bow-tie's net area can be zero
    return np.take_along_axis(corners, (axis[:, None, None] + [1, 2]) % 3, axis=2)


def _triangulate_concave(corners: Floats, where: Floats) -> Indices:
    """Triangles of a face, as places in it. It may touch itself, as a face with a hole does."""
    face = shapely.make_valid(shapely.Polygon(corners))
    pieces = shapely.constrained_delaunay_triangles(polygon_parts(face))
    place = {xy: k for k, xy in enumerate(map(tuple, corners.tolist()))}
    try:
        found = [place[x, y] for x, y in shapely.get_coordinates(pieces).tolist()]
    except KeyError:
        raise ValueError(
            f"faces has one that crosses itself, starting at the vertex {where.tolist()}; "
            "list its vertices in order around it"
        ) from None
    triangles = np.array(found, np.intp).reshape(-1, 4)[:, :3]
    turn = signed_areas(corners[triangles]) * (1 if shapely.LinearRing(corners).is_ccw else -1)
    return np.where(turn[:, None] < 0, triangles[:, ::-1], triangles)  # wound as the face is


def flat_axes(points: Floats, triangles: Indices) -> list[int] | None:
    """The two axes that a flat mesh spans; None for a surface in space."""
    if points.shape[1] == 2:
        return [0, 1]
    used = np.bincount(triangles.ravel(), minlength=len(points)) > 0
    size = np.ptp(points[used], axis=0)
    thin = 2 - int(size[::-1].argmin())
    axes = [axis for axis in range(3) if axis != thin]
    return axes if size[thin] <= _FLAT * size[axes].min() else None


def mesh_outline(points: Floats, triangles: Indices) -> shapely.Geometry:
    """The union of planar triangles."""
    welded, index = np.unique(points[:, 0] + 1j * points[:, 1], return_inverse=True)
    points, triangles = np.column_stack([welded.real, welded.imag]), index[triangles]
    areas = signed_areas(points[triangles])
    triangles = np.where(areas[:, None] < 0, triangles[:, ::-1], triangles)[areas != 0]
    if not len(triangles):
        raise ValueError("the mesh has zero area: its faces' vertices lie on lines")
    outline = _from_boundary(points, triangles)
    if outline.is_valid and same_area(np.abs(areas).sum(), outline.area):
        return _without_slits(outline)
    # Faces overlap, or meet badly.
    return _without_slits(shapely.union_all(shapely.polygons(points[triangles])))


def same_area(faces: float, outline: float) -> bool:
    """Whether faces of this total area cover an outline only once."""
    return abs(outline - faces) <= _SAME_AREA * faces


def _without_slits(outline: shapely.Geometry) -> shapely.Geometry:
    """Close the holes that round-off leaves where a vertex lies along another face's side."""
    rings, part = shapely.get_rings(shapely.get_parts(outline), return_index=True)
    width = shapely.area(shapely.polygons(rings)) / shapely.length(rings)
    slit = (width < _SLIT * np.abs(outline.bounds).max()) & (np.diff(part, prepend=-1) == 0)
    if not slit.any():
        return outline
    return shapely.union_all(shapely.polygons(rings[~slit], indices=part[~slit]))


def _from_boundary(points: Floats, triangles: Indices) -> shapely.Geometry:
    """The area inside the sides that only one triangle has. Far quicker than a union."""
    start, end = triangles.ravel(), np.roll(triangles, -1, axis=1).ravel()
    keys = np.minimum(start, end) * len(points) + np.maximum(start, end)
    keys, uses = np.unique(keys, return_counts=True)
    sides = np.column_stack(np.divmod(keys[uses == 1], len(points)))
    if not len(sides):
        return shapely.Polygon()
    try:
        return shapely.build_area(shapely.multilinestrings(shapely.linestrings(points[sides])))
    except shapely.errors.GEOSException:
        return shapely.Polygon()
