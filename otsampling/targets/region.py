"""Planar targets: an outline with a density, as triangles and a raster in the working frame."""

from copy import copy
from functools import cached_property
from typing import NamedTuple

import numpy as np
import shapely

from otsampling import _checks
from otsampling._types import Density, Floats, Indices, Mask
from otsampling.geometry.coverage import prepared
from otsampling.geometry.measure import Walls, raster_masses
from otsampling.geometry.polynomials import Basis
from otsampling.geometry.raster import Raster
from otsampling.geometry.triangles import Triangles, signed_areas
from otsampling.targets.base import Page, Target
from otsampling.targets.draw import draw_from_raster, draw_from_triangles, uniform_pairs
from otsampling.targets.frame import Frame, Projection
from otsampling.targets.function import approximate, evaluate
from otsampling.targets.moments import function_moments, linear_moments, simplex_rule
from otsampling.targets.outline_moments import outline_moments
from otsampling.targets.simplices import flatten, sizes
from otsampling.targets.triangulate import support_triangles, triangulate
from otsampling.targets.warp import MARGINAL_DRAWS, CubeMap, Warp

_ROUND_OFF = 1e-14  # of a coordinate, in units of its size
_PROJECTION_ERROR = 1e-4  # of the working frame: how far a projected outline lies from the true
_LARGEST_BATCH = 1 << 22  # proposals drawn at once
_RAREST_HIT = 1e-5  # share of proposals kept, below which drawing would not end in useful time
_SMALL_CELL = 24  # pixels, across plus up: walking round such a cell costs less than clipping it
UNIT_TRIANGLES = np.array([[[-1, -1], [1, -1], [1, 1]], [[-1, -1], [1, 1], [-1, 1]]]) / 2


class Measure(NamedTuple):
    """What `geometry.measure` integrates, with its total."""

    triangles: Triangles | None
    raster: Raster | None
    mass: float


class VertexDensity(NamedTuple):
    """(m, 3, 2) triangles in the plane where areas are true, with (m, 3) densities at them."""

    corners: Floats
    values: Floats


class Region(Target):
    """A polygon or box in the plane.

    Attributes
    ----------
    outline : shapely.Polygon or shapely.MultiPolygon
        The domain, in the user's coordinates.
    vertices, faces : ndarray
        The triangulation, if the region was made from a mesh.
    """

    dimension = 2
    vertices: Floats
    faces: Indices

    def __init__(
        self,
        outline: shapely.Geometry,
        density: Density | VertexDensity = None,
        *,
        periodic_axes: tuple[bool, ...] = (False, False),
        projection: Projection | None = None,
        page: Page | None = None,
        plane: shapely.Geometry | None = None,
    ) -> None:
        self.outline, self.bounds = outline, outline.bounds
        self._periodic_axes, self.page, self.uniform = periodic_axes, page, density is None
        self.plane = plane or (projection.forward_shape(outline) if projection else outline)
        """The outline in the plane where areas are true."""
        lower, upper = np.reshape(self.plane.bounds, (2, 2))
        self.frame = Frame.around(lower, upper, projection)
        self.area = float(self.plane.area)
        quadrilateral = shapely.get_num_coordinates(self.plane) == 5
        self.fills_box = bool(quadrilateral and self.plane.equals(self.plane.envelope))
        center = self.frame.center  # rounded, so an outline may reach further on one side
        size = upper - lower if self.fills_box else 2 * np.maximum(upper - center, center - lower)
        self.size = size / self.frame.scale
        self.walls = Walls(float(self.size[0]), float(self.size[1]), *periodic_axes)
        self.function = density if callable(density) else None
        self.box_measure = Measure(None, None, self.walls.width * self.walls.height)
        """The uniform measure on the bounding box."""
        self.measure = self.domain if density is None else self._weigh(density)

    @cached_property
    def _triangles(self) -> Triangles:
        if self.fills_box:
            return box_triangles(self.size)
        center, scale = self.frame.center, self.frame.scale
        shape = shapely.transform(self.plane, lambda xy: (xy - center) / scale)
        corners = triangulate(shape if shape.is_valid else shapely.make_valid(shape))
        return Triangles.indexed(corners, np.ones((len(corners), 3)))

    @cached_property
    def domain(self) -> Measure:
        """The uniform measure on the outline."""
        return self.box_measure if self.fills_box else _linear_measure(self._triangles)

    def _weigh(self, density: Density | VertexDensity) -> Measure:
        if isinstance(density, VertexDensity):
            corners: Floats = (density.corners - self.frame.center) / self.frame.scale
            values = density.values
        elif callable(density):
            corners, values, _ = approximate(
                lambda xy: evaluate(density, self.frame.outward(xy)), self._triangles.corners
            )
        else:
            return self._raster_measure(density)
        values = _checks.density(values[signed_areas(corners) != 0])
        corners = corners[signed_areas(corners) != 0]
        self._empty = corners[~values.any(axis=1)]  # the measure leaves these out
        return _linear_measure(Triangles.indexed(corners, values))

    def _raster_measure(self, density: Density) -> Measure:
        values = _checks.density(density)
        if values.ndim != 2:
            raise ValueError(
                f"density must be a function or a 2-D array; got shape {values.shape}. "
                "Reduce a colour image to one channel"
            )
        raster = Raster.over(values, -self.size / 2, self.size / 2)
        triangles = self._triangles
        if self.fills_box and (support := support_triangles(values, self.size)) is not None:
            triangles = Triangles.indexed(support, np.ones((len(support), 3)))
        if self.fills_box and not self.periodic:  # then the triangles only serve to skip zeros
            pixels = np.inf if support is None else _SMALL_CELL
            raster = raster._replace(
                unclipped_size=pixels * min(raster.pixel_width, raster.pixel_height)
            )
        mass = float(raster_masses(triangles.corners, raster).sum())
        if mass == 0:
            raise ValueError("density is zero all over the domain; give it some positive values")
        return Measure(triangles, raster, mass)

    def _look_up(self, points: Floats) -> tuple[Floats, Floats]:
        """The density at points of the working frame, and how far they are from any boundary."""
        triangles, raster, _ = self.measure
        if triangles is None or (raster and self.fills_box):
            x, y = np.abs(points.T)
            depth = np.minimum(self.walls.width / 2 - x, self.walls.height / 2 - y)
            return raster.at(points) if raster else np.ones(len(points)), depth
        density, depth = triangles.at(points)
        return raster.at(points) if raster else density, depth

    @cached_property
    def _resolution(self) -> float:
        """The distance, in the working frame, that the user's coordinates cannot resolve."""
        return _ROUND_OFF * (1 + float(np.abs(self.frame.center).max()) / self.frame.scale)

    def unchecked_pdf(self, points: Floats) -> Floats:
        density, depth = self._look_up(self.frame.inward(self.wrap(points)))
        inside = depth >= -self._resolution
        return np.where(inside, density, 0) / (self.measure.mass * self.frame.scale**2)

    def contains(self, points: Floats) -> Mask:
        if all(self.periodic_axes) and self.uniform:
            return np.ones(len(points), np.bool_)
        points = self.wrap(points)
        density, depth = self._look_up(self.frame.inward(points))
        inside = (depth >= -self._resolution) & (density > 0)
        margin = _PROJECTION_ERROR if self.frame.projection else self._resolution
        close = np.flatnonzero(inside & (depth <= margin))
        if self.periodic:
            lower, upper = np.reshape(self.bounds, (2, 2))
            between = (points[close] > lower) & (points[close] < upper)
            inside[close] = (between | self.periodic_axes).all(axis=1)
        elif len(close):
            inside[close] = shapely.contains_xy(prepared(self.outline), points[close])
        if self.function and inside.any():
            inside[inside] = evaluate(self.function, points[inside]) > 0
        return inside

    def supports(self, points: Floats) -> Mask:
        if self.function or not self.frame.projection:
            return super().supports(points)
        density, depth = self._look_up(points)  # only points near a side need projecting back
        inside = (depth >= -self._resolution) & (density > 0)
        close = np.flatnonzero(inside & (depth <= _PROJECTION_ERROR))
        inside[close] = super().supports(points.take(close, axis=0))
        return inside

    def draw(self, count: int, rng: np.random.Generator, *, even: bool = False) -> Floats:
        if self.measure.raster:
            return self._draw_by_rejection(self.measure.raster, count, rng, even)
        return self._draw_linear(*uniform_pairs(count, rng, even))

    def draw_by_area(self, count: int, rng: np.random.Generator) -> Floats:
        corners, density, *_ = self._triangles
        u, v = uniform_pairs(count, rng, True)
        return draw_from_triangles(corners, density, signed_areas(corners), u, v)

    def polynomials(self, degree: int) -> Basis:
        return Basis(np.array([-self.size, self.size]) / 2, degree, np.array(self.periodic_axes))

    def moments(self, basis: Basis, work: float) -> Floats:
        triangles, raster, _ = self.measure
        if raster or self.uniform:
            center, scale = self.frame.center, self.frame.scale
            outline = shapely.transform(self.plane, lambda xy: (xy - center) / scale)
            return outline_moments(basis, outline, raster)
        assert triangles
        pieces = triangles.corners, triangles.density
        if not self.function:
            return linear_moments(basis, *pieces, work)
        rule = simplex_rule(basis, self._triangles.corners)
        return function_moments(self, basis, rule, work, pieces)

    def cube_map(self) -> CubeMap:
        warp = Warp.even(-self.size / 2, self.size / 2)
        if not self.uniform:
            warp = warp.fitted(self.draw(MARGINAL_DRAWS, np.random.default_rng(0), even=True))
        return warp.apply

    def flattened(self, share: float, *, everywhere: bool) -> Target:
        flat, (triangles, raster, _) = copy(self), self.measure
        if raster:
            pixels = raster.pixels["value"][::-1]
            values = flatten(pixels.reshape(-1, 1), np.ones(pixels.size), share, False)
            flat.measure = self._raster_measure(values.reshape(pixels.shape))
        elif triangles:
            corners, values = triangles.corners, triangles.density
            if everywhere:
                corners, flat.function = np.vstack([corners, self._empty]), None
                values = np.vstack([values, np.zeros((len(self._empty), 3))])
            values = flatten(values, sizes(corners), share, everywhere)
            flat.measure = _linear_measure(Triangles.indexed(corners, values))
        return flat

    def _draw_linear(self, u: Floats, v: Floats) -> Floats:
        """Map the unit square onto the measure, leaving out its raster."""
        triangles = self.measure.triangles
        if triangles is None:
            return np.column_stack([(u - 0.5) * self.walls.width, (v - 0.5) * self.walls.height])
        corners = triangles.corners
        return draw_from_triangles(corners, triangles.density, signed_areas(corners), u, v)

    def _draw_by_rejection(
        self, raster: Raster, count: int, rng: np.random.Generator, even: bool
    ) -> Floats:
        """Draw from the raster and keep what is in the outline, or the other way round."""
        last = raster.pixels[:, -1]
        in_box = (last["mass"] + last["value"]).sum() * raster.pixel_width * raster.pixel_height
        from_raster = in_box <= self.domain.mass or self.fills_box  # the raster's peak is 1
        hit_rate = min(self.measure.mass / (in_box if from_raster else self.domain.mass), 1)
        if hit_rate < _RAREST_HIT:
            raise ValueError(
                "density has almost none of its mass inside the domain; "
                "set it to zero outside, or crop it"
            )
        kept, missing = [], count
        while missing > 0:
            u, v = uniform_pairs(min(round(missing / hit_rate) + 16, _LARGEST_BATCH), rng, even)
            points = draw_from_raster(raster, u, v) if from_raster else self._draw_linear(u, v)
            density, depth = self._look_up(points)
            bar = 0 if from_raster else rng.random(len(points))
            kept.append(points[(depth >= 0) & (density > bar)])
            missing -= len(kept[-1])
        return np.concatenate(kept)[: None if even else count]


def box_triangles(size: Floats) -> Triangles:
    """A centred box as two triangles."""
    return Triangles.indexed(UNIT_TRIANGLES * size, np.ones((2, 3)))


def _linear_measure(triangles: Triangles) -> Measure:
    mass = (signed_areas(triangles.corners) * triangles.density.mean(axis=1)).sum()
    return Measure(triangles, None, float(mass))
