"""The outline of a surface: its boundary, creases and silhouettes."""

import numpy as np

from otsampling._types import Floats, Indices
from otsampling.render.scene import Paths, Shapes
from otsampling.render.surface.screen import Screen
from otsampling.targets.parts import shared_sides

CREASE = np.cos(np.radians(60))  # a coarse mesh of something round bends by less


def outline(triangles: Floats, normals: Floats, keys: Indices) -> Floats:
    """(l, 2, 3) such sides of triangles in the camera's axes, with their corners' welding keys."""
    one, other = shared_sides(keys).T
    a, b = normals.take(one // 3, axis=0), normals.take(other // 3, axis=0)
    b[keys.take(one) == keys.take(other)] *= -1  # wound alike, they would run it in opposite ways
    lengths = np.sqrt(np.einsum("ij,ij->i", a, a) * np.einsum("ij,ij->i", b, b))
    drawn = np.ones(keys.size, np.bool_)
    drawn[other] = False
    drawn[one] = (np.einsum("ij,ij->i", a, b) < CREASE * lengths) | (a[:, 2] * b[:, 2] <= 0)
    triangle, corner = np.divmod(np.flatnonzero(drawn), 3)
    return triangles[triangle[:, None], (corner[:, None] + np.arange(2)) % 3]


def visible_lines(screen: Screen, name: str, lines: Floats, color: str, width: float) -> Shapes:
    """What shows of (l, 2, 3) lines in the camera's axes, as one shape."""
    paths = Paths.of_runs(screen.stretches(lines))
    return Shapes(name, paths._replace(shape_sizes=np.array([len(paths.run_sizes)])), color, width)
