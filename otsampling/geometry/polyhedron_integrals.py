"""The integrals of a linear density over a polyhedron, and over each of its faces.

Each face is a fan of triangles, and each triangle makes a tetrahedron with one fixed corner.
"""

from typing import NamedTuple, Self

import numpy as np

from otsampling._jit import inline, subroutine
from otsampling._types import Indices, Records
from otsampling.geometry.polyhedron import Polyhedron, corner, list_corners
from otsampling.geometry.space import SpaceMoments, Vector, cross, dot, minus, step, times, vector

_TRIANGLE = np.dtype([(name, "u4") for name in ("a", "b", "c", "face")])
_SUM = np.dtype([(name, "f8") for name in ("mass", "x", "y", "z")])


class Affine(NamedTuple):
    """The density ``value + slope · x``."""

    value: float
    slope: Vector


class Fans(NamedTuple):
    """Working space for one thread."""

    corners: Indices
    hub: Indices
    """For each face, the corner that its triangles share."""
    triangles: Records
    sums: Records
    """For each face, ∫ρ and ∫(x − origin) ρ, both times the length of its normal."""

    @classmethod
    def sized(cls, room: int) -> Self:
        """To match `Polyhedron.sized`."""
        corners, hub = np.zeros((2, room + 1), np.uint32)
        return cls(corners, hub, np.empty(3 * room + 1, _TRIANGLE), np.zeros(room, _SUM))


@inline
def _triangulate(cell: Polyhedron, fans: Fans) -> int:
    corners, count = list_corners(cell, fans.corners), 0
    for place in range(corners):
        v = fans.corners[place]
        for k in range(3):
            fans.hub[cell.face[4 * v + k]] = v
    for place in range(corners):
        v = fans.corners[place]
        for k in range(3):
            face, following = cell.face[4 * v + k], cell.twin[4 * v + k] >> 2
            hub, triangle = fans.hub[face], fans.triangles[np.uint64(count)]
            triangle.a, triangle.b, triangle.c, triangle.face = hub, v, following, face
            count += (hub != v) & (hub != following)
    return count


@subroutine
def integrate(
    cell: Polyhedron, density: Affine, origin: Vector, fans: Fans, borders: bool
) -> SpaceMoments:
    """The moments about a point near the polyhedron. With ``borders``, add to ``fans.sums``."""
    count = _triangulate(cell, fans)
    slope, level = density.slope, density.value + dot(density.slope, origin)
    sloped = dot(slope, slope) > 0
    mass, first, square = 0.0, Vector(0.0, 0.0, 0.0), 0.0
    for place in range(count):
        triangle = fans.triangles[place]
        a = minus(corner(cell, triangle.a), origin)
        b = minus(corner(cell, triangle.b), origin)
        c = minus(corner(cell, triangle.c), origin)
        area, total = cross(minus(b, a), minus(c, a)), step(step(a, 1.0, b), 1.0, c)
        volume, squares = dot(area, a), dot(total, total) + dot(a, a) + dot(b, b) + dot(c, c)
        # ρ summed over the triangle's corners, and the sums that its moments are multiples of.
        rho, moment, second = 3 * level, times(4 * level, total), 6 * level * squares
        if sloped:
            ra, rb, rc = dot(slope, a), dot(slope, b), dot(slope, c)
            rise, tilt = ra + rb + rc, step(step(times(ra, a), rb, b), rc, c)
            rho, moment = rho + rise, step(step(moment, rise, total), 1.0, tilt)
            own = ra * dot(a, a) + rb * dot(b, b) + rc * dot(c, c)
            second += rise * squares + 2 * (dot(tilt, total) + own)
        mass += volume * (rho + level)
        first, square = step(first, volume, step(moment, level, total)), square + volume * second
        if borders:
            size, sums = (
                dot(area, vector(cell.faces[triangle.face].normal)),
                fans.sums[triangle.face],
            )
            sums.mass += size * (1 / 6) * rho
            sums.x += size * (1 / 24) * moment.x
            sums.y += size * (1 / 24) * moment.y
            sums.z += size * (1 / 24) * moment.z
    return SpaceMoments(mass / 24, times(1 / 120, first), square / 720)
