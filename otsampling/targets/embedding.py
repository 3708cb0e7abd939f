"""Where a mesh that is flat along an axis lies in space, since its target drops that axis."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from otsampling import _checks
from otsampling._types import Floats, Indices
from otsampling.geometry.triangles import signed_areas

if TYPE_CHECKING:
    from otsampling.targets.surface import Surface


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
        return self._surface.attach(self.place(points))

    def normals(self, points: Floats) -> Floats:
        """Unit normals at (n, 2) points, toward the side that sees their faces anticlockwise."""
        plane = self._vertices[:, [(self.axis + 1) % 3, (self.axis + 2) % 3]]
        sides = np.sign(signed_areas(plane[self._faces]))
        mixed = sides.min() < 0 < sides.max()
        normals = np.zeros((len(points), 3))
        normals[:, self.axis] = sides[self.attach(points)[0]] if mixed else np.sign(sides.sum())
        return normals

    @cached_property
    def _surface(self) -> "Surface":
        from otsampling.targets.surface import Surface

        return Surface(self._vertices, self._faces)
