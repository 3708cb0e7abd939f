"""Directions as a target: the unit sphere, or its upper half.

Cells are cut on a fine inscribed mesh, each face of which has the mass of the solid angle that it
covers. Points are lifted from it along their radius.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np

from otsampling._types import Floats, Function, Indices
from otsampling.geometry.polynomials import Basis
from otsampling.targets.base import Chart, Retraction
from otsampling.targets.equal_area import direction, hemispheres
from otsampling.targets.moments import Nodes, function_moments, gauss
from otsampling.targets.parts import position_keys
from otsampling.targets.patches import Patches
from otsampling.targets.simplices import quartered, sizes
from otsampling.targets.surface import THICKNESS, Surface, SurfaceDensity
from otsampling.targets.warp import MARGINAL_DRAWS, CubeMap, Warp

_LEVELS = 5  # quarterings of an icosahedron: 20,480 faces, at most 3e-4 inside the sphere
_SAG = 4e-4  # bounds that depth


class Sphere(Surface):
    """Unit vectors. `vertices` and `faces` are those of the inscribed mesh.

    Attributes
    ----------
    hemisphere : bool
        Whether they are only those with z ≥ 0.
    """

    has_cube_map = True

    def __init__(self, hemisphere: bool = False, density: Function | None = None) -> None:
        self.hemisphere, self.draws_by_cube_map = hemisphere, density is None
        points, triangles, self._stretch = self._inscribed()
        super().__init__(points, triangles, density)
        self.bounds = (-1.0, -1.0, 0.0 if hemisphere else -1.0, 1.0, 1.0, 1.0)
        self.area = (2 if hemisphere else 4) * np.pi

    def _inscribed(self) -> tuple[Floats, Indices, Floats]:
        """Vertices, faces, and each face's solid angle over its area."""
        return _icosphere(self.hemisphere)

    def _weigh(self, corners: Floats, face: Indices, density: SurfaceDensity) -> Patches:
        patches = super()._weigh(corners, face, density)
        return patches._replace(density=patches.density * self._stretch[patches.face, None])

    def lift(self, points: Floats) -> Floats:
        rays = self.frame.outward(points)
        rays[_lengths(rays) < 1e-100] = (0, 0, 1)  # the centre is as near to one point as to any
        return self.frame.inward(rays / _lengths(rays)[:, None])

    def attach(self, points: Floats) -> tuple[Indices, Floats]:
        """The face that each point's radius crosses, and the barycentric coordinates there."""
        for _ in range(2):  # near a side, the face nearest to the sphere may be the wrong one
            face = super().attach(points)[0]
            corners = self.vertices[self.faces[face]]
            rays = self.normals(points, face)[..., None]
            shares = np.linalg.solve(corners.transpose(0, 2, 1), rays)[..., 0]
            points = rays[..., 0] / shares.sum(axis=1, keepdims=True)
        shares = np.maximum(shares, 0)
        return face, shares / shares.sum(axis=1, keepdims=True)

    def normals(self, points: Floats, face: Indices) -> Floats:
        return self.frame.outward(self.lift(self.frame.inward(points)))

    def polynomials(self, degree: int) -> Basis:
        return Basis(super().polynomials(degree).corners, degree, quadric=True)

    def moments(self, basis: Basis, work: float) -> Floats:
        def rule(level: int) -> tuple[int, Iterator[Nodes]]:
            """Gauss's rule in height, times the trapezoidal rule in longitude."""
            count = basis.degree // 2 + 1 + 3 * (2**level - 1)
            shares, weights = gauss(count)
            z = self.bounds[2] + (1 - self.bounds[2]) * shares.repeat(2 * count)
            rays = direction(np.tile(np.arange(2 * count) * np.pi / count, count), z)
            return len(z), iter([(self.frame.inward(rays), weights.repeat(2 * count))])

        if not self.function:
            sums = basis.sums(*next(rule(0)[1]))
            return sums / sums[0]
        pieces = self.tree.patches.corners, self.tree.patches.density
        return function_moments(self, basis, rule, work, pieces, self.lift)

    def retraction(self) -> Retraction:
        return lambda points: (feet := self.lift(points), self.frame.outward(feet))

    def cube_map(self) -> CubeMap:
        """Longitude and height are equal-area coordinates."""
        frame, warp = self.frame, Warp.even(np.array([0, self.bounds[2]]), np.array([2 * np.pi, 1]))
        if not self.uniform:
            drawn = self.draw(MARGINAL_DRAWS, np.random.default_rng(0), even=True)
            x, y, z = frame.outward(drawn).T
            warp = warp.fitted(np.column_stack([np.arctan2(y, x) % (2 * np.pi), z]))

        def onto_sphere(square: Floats) -> tuple[Floats, Floats]:
            points, area = warp.apply(square)
            return frame.inward(direction(*points.T)), area / frame.scale**2

        return onto_sphere

    def charts(self) -> list[Chart]:
        return list(hemispheres()[: 1 if self.hemisphere else 2]) if self.uniform else []

    def from_cells(self, points: Floats) -> Floats:
        rays = self.frame.outward(points)
        return rays / np.linalg.norm(rays, axis=1, keepdims=True)

    def jacobian(self, points: Floats, corners: Floats, simplex: Indices) -> Floats:
        """The solid angle of a unit of area, |n·x| / |x|³."""
        a, b, c = np.moveaxis(corners[simplex], -2, 0)
        normal, ray = np.cross(b - a, c - a), self.frame.outward(points)
        height = np.abs((normal * ray).sum(axis=-1)) / np.linalg.norm(normal, axis=-1)
        return height / np.linalg.norm(ray, axis=-1) ** 3

    def unchecked_pdf(self, points: Floats) -> Floats:
        on = np.abs(_lengths(points) - 1) <= THICKNESS
        if self.hemisphere:
            on &= points[:, 2] >= 0
        if self.uniform:
            return on / self.area
        density, face = self._look_up(points, _SAG)
        return on * density / self._stretch[face]


def _lengths(vectors: Floats) -> Floats:
    return np.sqrt(np.einsum("...d,...d->...", vectors, vectors))


def solid_angles(corners: Floats) -> Floats:
    """Of (m, 3, 3) anticlockwise triangles of unit vectors (Van Oosterom and Strackee)."""
    a, b, c = corners.transpose(1, 0, 2)
    volume = (a * np.cross(b - a, c - a)).sum(axis=1)
    return 2 * np.arctan2(volume, 1 + (a * b + b * c + c * a).sum(axis=1))


@cache
def _icosphere(hemisphere: bool) -> tuple[Floats, Indices, Floats]:
    """The equator runs along sides."""
    corners = _icosahedron()
    for _ in range(_LEVELS):
        corners = quartered(corners)
        corners /= np.sqrt(np.square(corners).sum(axis=2, keepdims=True))
    if hemisphere:
        corners = corners[corners[..., 2].sum(axis=1) > 0]
    points = corners.reshape(-1, 3)
    _, first, index = np.unique(position_keys(points), return_index=True, return_inverse=True)
    return points[first], index.reshape(-1, 3), solid_angles(corners) / sizes(corners)


def _icosahedron() -> Floats:
    """(20, 3, 3) faces, anticlockwise from outside, with vertices at the poles."""
    k = np.arange(10)
    belt = np.column_stack([2 * np.cos(k * np.pi / 5), 2 * np.sin(k * np.pi / 5), (-1) ** k])
    points = np.vstack([belt / 5**0.5, [[0, 0, 1], [0, 0, -1]]])
    caps = np.column_stack([k, (k + 2) % 10, 10 + k % 2])
    band = np.column_stack([k, (k + 1) % 10, (k + 2) % 10])
    faces = np.vstack([caps, band])
    faces[1::2] = faces[1::2, ::-1]
    return points[faces]
