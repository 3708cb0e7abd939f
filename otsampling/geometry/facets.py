"""Triangles in space, each with a frame in its own plane, in a box tree; and measures on them."""

from typing import NamedTuple, Self

import numpy as np

from otsampling._jit import inline, kernel
from otsampling._types import Floats, Records
from otsampling.geometry import space
from otsampling.geometry.box_tree import leaf_index, tree_over
from otsampling.geometry.polygon import CORNER, SIDE, UNLABELLED, Linear, integrate_linear, put
from otsampling.geometry.space import Plane, SpaceMoments, Vector, added, minus, vector

_TOTAL = np.dtype([(name, "f8") for name in ("mass", "x", "y", "z", "square")])


class Facets(NamedTuple):
    """Triangles of positive area. A facet's plane has its origin at corner 0."""

    corners: Floats
    """(m, 3, 3)."""
    u: Floats
    """(m, 3) toward corner 1."""
    v: Floats
    """(m, 3) to the side of corner 2, so that the corners run counter-clockwise."""
    nodes: Records
    """Their box tree."""

    @classmethod
    def indexed(cls, corners: Floats) -> Self:
        """Frame triangles that are already in spatial order, and build their tree."""
        u, v = np.empty((2, len(corners), 3))
        facets = cls(corners, u, v, tree_over(corners))
        _set_axes(facets)
        return facets

    @property
    def leaves(self) -> int:
        """The node of facet 0."""
        return len(self.nodes) // 2


class SurfaceMeasure(NamedTuple):
    """A measure on facets, of mass 1."""

    facets: Facets
    density: Floats
    """(m, 3) at the corners, and linear between them."""
    totals: Records
    """Each node's moments, about the lower corner of its box."""

    @classmethod
    def on(cls, facets: Facets, values: Floats) -> Self:
        """The measure whose density is proportional to these values."""
        measure = cls(facets, np.array(values, np.float64), np.zeros(len(facets.nodes), _TOTAL))
        _add_up(measure, np.empty(3, CORNER), np.zeros(1, SIDE))
        mass = measure.totals["mass"][1]
        for array in (measure.density, measure.totals.view(np.float64)):
            array /= mass
        return measure


def barycentric(corners: Floats, points: Floats) -> Floats:
    """The (n, 3) coordinates of (n, 3) points that lie, but for round-off, on their triangles."""
    rays = corners - points[:, None]
    spans = np.cross(np.roll(rays, -1, axis=1), np.roll(rays, -2, axis=1))
    shares = np.sqrt(np.einsum("nkd,nkd->nk", spans, spans))
    return shares / shares.sum(axis=1, keepdims=True)


@inline
def plane_of(facets: Facets, facet: int) -> Plane:
    """A facet's plane."""
    row = np.uint64(facet)
    return Plane(vector(facets.corners[row, 0]), vector(facets.u[row]), vector(facets.v[row]))


@inline
def lay_flat(facets: Facets, facet: int, polygon: Records) -> None:
    """Write a facet's corners, in its own plane."""
    plane = plane_of(facets, facet)
    for k in range(3):
        x, y = space.flattened(plane, vector(facets.corners[np.uint64(facet), k]))
        put(polygon, k, x, y, UNLABELLED)


@inline
def density_on(measure: SurfaceMeasure, facet: int) -> Linear:
    """A facet's density, in its own plane."""
    values, corners = measure.density[np.uint64(facet)], measure.facets.corners[np.uint64(facet)]
    if (values[0] == values[1]) & (values[0] == values[2]):
        return Linear(values[0], 0.0, 0.0, 0.0, 0.0)
    plane = plane_of(measure.facets, facet)
    base, _ = space.flattened(plane, vector(corners[1]))
    apex_x, apex_y = space.flattened(plane, vector(corners[2]))
    slope_x = (values[1] - values[0]) / base
    return Linear(values[0], 0.0, 0.0, slope_x, (values[2] - values[0] - slope_x * apex_x) / apex_y)


@inline
def with_node(
    whole: SpaceMoments, measure: SurfaceMeasure, node: int, center: Vector
) -> SpaceMoments:
    """Moments about ``center``, with those of a node added."""
    total = measure.totals[np.uint64(node)]
    if total.mass == 0:
        return whole
    part = SpaceMoments(total.mass, Vector(total.x, total.y, total.z), total.square)
    return added(whole, part, minus(vector(measure.facets.nodes[np.uint64(node)].lower), center))


@kernel
def _set_axes(facets: Facets) -> None:
    for facet in range(len(facets.corners)):
        corners = facets.corners[facet]
        u = space.unit(minus(vector(corners[1]), vector(corners[0])))
        v = minus(vector(corners[2]), vector(corners[0]))
        for _ in range(2):  # one pass of Gram–Schmidt leaves a sliver's axes oblique
            v = space.unit(space.step(v, -space.dot(v, u), u))
        space.store(facets.u[facet], u)
        space.store(facets.v[facet], v)


@kernel
def _add_up(measure: SurfaceMeasure, polygon: Records, sides: Records) -> None:
    facets, nodes = measure.facets, measure.facets.nodes
    for node in range(len(nodes) // 2 + len(facets.corners) - 1, 0, -1):
        facet, center, whole = (
            leaf_index(nodes, node),
            vector(nodes[node].lower),
            space.no_moments(),
        )
        if facet >= 0:
            plane = plane_of(facets, facet)
            lay_flat(facets, facet, polygon)
            flat = integrate_linear(polygon, 3, density_on(measure, facet), sides)
            whole = added(whole, space.in_space(plane, flat), minus(plane.origin, center))
        else:
            for child in range(2 * node, 2 * node + 2):
                whole = with_node(whole, measure, child, center)
        total = measure.totals[node]
        total.mass, total.square = whole.mass, whole.square
        total.x, total.y, total.z = whole.first
