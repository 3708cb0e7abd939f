"""Where a mesh that is flat along an axis lies in space, since its target drops that axis."""

from functools import cached_property

import numpy as np
import shapely
from numpy.typing import ArrayLike

from otsampling import _checks
from otsampling._types import Floats, Indices
from otsampling.geometry.triangles import signed_areas


class Embedding:
    """The plane of a flat mesh.

    Attributes
    ----------
    axis : int
        The axis that was dropped.
    level : float
        The mesh's coordinate along it.
    """

    def __init__(self, vertices: Floats, faces: Indices, kept: list[int]) -> None:
        self._vertices, self._faces, self.axis = vertices, faces, 3 - sum(kept)
        heights = vertices[:, self.axis].take(faces)
        self.level = float(heights.min() / 2 + heights.max() / 2)

    def place(self, points: ArrayLike) -> Floats:
        """(n, 2) points of the target, as (n, 3) points in the mesh's coordinates."""
        return np.insert(_checks.points("points", points, 2), self.axis, self.level, axis=1)

    def attach(self, points: Floats) -> tuple[Indices, Floats]:
        """The face nearest to each of (n, 2) points, and the barycentric coordinates there."""
        rows, corners, tree = self._triangles
        sites = shapely.points(points)
        nearest = tree.nearest(sites)
        feet = shapely.get_coordinates(shapely.shortest_line(tree.geometries[nearest], sites))[::2]
        a, b, c = corners[nearest].transpose(1, 0, 2)
        areas = [signed_areas(np.stack([feet, *side], axis=1)) for side in ((b, c), (c, a), (a, b))]
        weights = np.abs(np.column_stack(areas))
        return rows[nearest], weights / weights.sum(axis=1, keepdims=True)

    def normals(self, points: Floats) -> Floats:
        """Unit normals at (n, 2) points, toward the side that sees their faces anticlockwise."""
        plane = self._vertices[:, [(self.axis + 1) % 3, (self.axis + 2) % 3]]
        sides = np.sign(signed_areas(plane[self._faces]))
        mixed = sides.min() < 0 < sides.max()
        normals = np.zeros((len(points), 3))
        normals[:, self.axis] = sides[self.attach(points)[0]] if mixed else np.sign(sides.sum())
        return normals

    @cached_property
    def _triangles(self) -> tuple[Indices, Floats, shapely.STRtree]:
        """The rows of the faces that have area, their corners in the plane, and a tree of them."""
        corners = np.delete(self._vertices, self.axis, axis=1)[self._faces]
        rows = np.flatnonzero(signed_areas(corners))
        return rows, corners[rows], shapely.STRtree(shapely.polygons(corners[rows]))
