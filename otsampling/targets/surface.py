"""A triangle mesh in space as a target."""

from copy import copy
from functools import cached_property
from typing import TypeAlias

import numpy as np

from otsampling import _checks
from otsampling._types import Floats, Function, Indices, Mask
from otsampling.geometry.facets import barycentric
from otsampling.geometry.nearest import NOWHERE, nearest
from otsampling.geometry.order import corners as box_corners
from otsampling.geometry.polynomials import Basis
from otsampling.geometry.retraction import FacetRetraction
from otsampling.targets import overlaps
from otsampling.targets.base import Retraction, Target
from otsampling.targets.draw import (
    draw_from_triangles,
    oversampling,
    sliver_length,
    thinned,
    uniform_pairs,
)
from otsampling.targets.frame import Frame
from otsampling.targets.function import approximate, evaluate
from otsampling.targets.moments import function_moments, linear_moments, simplex_rule
from otsampling.targets.parts import (
    connected,
    distinct,
    nearest_between,
    position_keys,
    shared_sides,
)
from otsampling.targets.patches import Patches, PatchTree, has_plane
from otsampling.targets.simplices import flatten, sizes
from otsampling.targets.texture import OnFaces

SurfaceDensity: TypeAlias = Function | OnFaces | None
THICKNESS = 1e-6
"""In the working frame: a point this near lies on the surface, as one saved in float32 does."""
_ROUND_OFF = 1e-14  # of a coordinate, in units of its size


class Surface(Target):
    """Triangles in space: open or closed, in any number of parts, wound either way.

    Faces without area, and repeats of a face, count for nothing.

    Attributes
    ----------
    vertices : (k, 3) ndarray
    faces : (m, 3) ndarray
        As triangulated, in the order given.
    solid_faces : ndarray
        The rows of `faces` that count.
    """

    dimension = 3
    intrinsic_dimension = 2
    has_cube_map = False

    def __init__(self, points: Floats, triangles: Indices, density: SurfaceDensity = None) -> None:
        self.vertices, self.faces = _checks.frozen(points), _checks.frozen(triangles)
        lower, upper = box_corners(points[np.bincount(triangles.ravel(), None, len(points)) > 0])
        self.bounds = (*lower.tolist(), *upper.tolist())
        self.frame, self.uniform = Frame.around(lower, upper), density is None
        self.function = density if callable(density) else None

        keys = position_keys(points)[triangles]
        face = distinct(keys)
        corners = self.frame.inward(points).take(triangles.take(face, axis=0), axis=0)
        if not (real := has_plane(corners)).all():
            face, corners = face[real], corners[real]
        if not len(face):
            raise ValueError("the mesh has zero area: its faces' vertices lie on lines")
        keys = keys.take(face, axis=0)
        pieces = overlaps.in_space(corners, keys)
        self.solid_faces = face[np.flatnonzero(np.bincount(pieces.row))]
        if isinstance(density, OnFaces):
            density = density._replace(values=pieces.of(density.values[face]))
        corners, face = pieces.of(corners), face[pieces.row]
        self.area = float(sizes(corners).sum()) * self.frame.scale**2
        self._whole = corners if self.function else None  # before the approximation cuts them
        self.tree = PatchTree(self._weigh(corners, face, density).refined())

    def _weigh(self, corners: Floats, face: Indices, density: SurfaceDensity) -> Patches:
        if density is None:
            return Patches(corners, np.ones((len(face), 3)), face)
        if isinstance(density, OnFaces):
            corners, values, parent = density.on(corners)
        else:
            corners, values, parent = approximate(
                lambda points: evaluate(density, self.frame.outward(self.lift(points))), corners
            )
        real = has_plane(corners)
        return Patches(corners[real], _checks.density(values[real]), face[parent[real]])

    def lift(self, points: Floats) -> Floats:
        """The points of the target that points of its faces stand for, in the working frame."""
        return points

    def attach(self, points: Floats) -> tuple[Indices, Floats]:
        """The face nearest to each of (n, 3) points, and the barycentric coordinates there."""
        tree = self.tree
        facet, feet = nearest(tree.domain, self.frame.inward(points), np.inf)
        face = tree.patches.face[facet]
        return face, barycentric(self.frame.inward(self.vertices[self.faces[face]]), feet)

    def normals(self, points: Floats, face: Indices) -> Floats:
        """Unit normals at points on these faces, toward the side that sees them anticlockwise."""
        a, b, c = self.frame.inward(self.vertices[self.faces[face]]).transpose(1, 0, 2)
        normals = np.cross(b - a, c - a)
        return normals / np.linalg.norm(normals, axis=1, keepdims=True)

    def _look_up(self, points: Floats, reach: float) -> tuple[Floats, Indices]:
        """The density, in the user's units, within reach of the faces; and the face there."""
        tree = self.tree
        facet, feet = nearest(tree.domain, self.frame.inward(points), reach)
        on, density = facet != NOWHERE, np.zeros(len(points))
        values = tree.measure.density[facet[on]]
        if not self.uniform:
            values = 3 * values * barycentric(tree.facets.corners[facet[on]], feet[on])
        density[on] = (values[:, 0] + values[:, 1] + values[:, 2]) / (3 * self.frame.scale**2)
        return density, tree.patches.face[facet]

    def unchecked_pdf(self, points: Floats) -> Floats:
        blur = _ROUND_OFF * float(np.abs(self.frame.center).max()) / self.frame.scale
        return self._look_up(points, THICKNESS + blur)[0]

    def contains(self, points: Floats) -> Mask:
        inside = self.unchecked_pdf(points) > 0
        if self.function and inside.any():
            inside[inside] = evaluate(self.function, points[inside]) > 0
        return inside

    @cached_property
    def _areas(self) -> Floats:
        return sizes(self.tree.facets.corners)

    @cached_property
    def _sliver_length(self) -> float:
        return sliver_length(self.tree.facets.corners, self._areas)

    def draw(self, count: int, rng: np.random.Generator, *, even: bool = False) -> Floats:
        corners, density = self.tree.facets.corners, self.tree.measure.density
        factor = oversampling(count, self._areas.sum(), self._sliver_length) if even else 1
        u, v = uniform_pairs(count * factor, rng, even)
        return self.lift(
            thinned(draw_from_triangles(corners, density, self._areas, u, v), factor, rng)
        )

    def draw_by_area(self, count: int, rng: np.random.Generator) -> Floats:
        corners, density = self.tree.facets.corners, self.tree.domain.density
        u, v = uniform_pairs(count, rng, True)
        return self.lift(draw_from_triangles(corners, density, self._areas, u, v))

    def gaps(self, count: int) -> Floats:
        faces, (corners, _, face) = self.faces[self.solid_faces], self.tree.patches
        part = np.zeros(len(self.faces), np.intp)
        sides = shared_sides(position_keys(self.vertices)[faces])
        part[self.solid_faces] = connected(len(faces), sides // 3)
        if not part.any():
            return super().gaps(count)
        points = self.draw_by_area(count, np.random.default_rng(0))
        facet = nearest(self.tree.domain, points, np.inf)[0]
        return nearest_between(corners.mean(axis=1), part[face], points, facet)

    def moments(self, basis: Basis, work: float) -> Floats:
        pieces = self.tree.patches.corners, self.tree.patches.density
        if self._whole is None:
            return linear_moments(basis, *pieces, work)
        return function_moments(self, basis, simplex_rule(basis, self._whole), work, pieces)

    def retraction(self) -> Retraction:
        return FacetRetraction(self.tree.measure)

    def flattened(self, share: float, *, everywhere: bool) -> Target:
        flat, patches = copy(self), self.tree.patches
        values = flatten(patches.density, self._areas, share, everywhere)
        flat.tree = PatchTree(patches._replace(density=values))
        flat.function = None if everywhere else self.function
        vars(flat).pop("_areas", None)  # a new tree may order its facets differently
        return flat
