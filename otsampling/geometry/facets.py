"""Triangles in space, each with a frame in its own plane, in a tree of boxes.

The tree is a binary heap. Node 1 is the root, node k has children 2k and 2k + 1, and the second
half of the nodes are the facets, in spatial order, and then empty ones.
"""

from typing import NamedTuple, Self

import numpy as np

from otsampling._jit import inline, kernel
from otsampling._types import Array
from otsampling.geometry.polygon import (
    CORNER,
    SIDE,
    UNLABELLED,
    Linear,
    integrate_linear,
    larger,
    put,
    smaller,
)
from otsampling.geometry.space import (
    Plane,
    SpaceMoments,
    Vector,
    added,
    dot,
    flattened,
    in_space,
    minus,
    no_moments,
    step,
    store,
    unit,
    vector,
)

_TOTAL = np.dtype([(name, "f8") for name in ("mass", "x", "y", "z", "square")])
STACK_SIZE = 64
"""Enough for a depth-first walk of any tree."""


class Facets(NamedTuple):
    """Triangles of positive area. A facet's plane has its origin at corner 0."""

    corners: Array
    """(m, 3, 3)."""
    u: Array
    """(m, 3) toward corner 1."""
    v: Array
    """(m, 3) to the side of corner 2, so that the corners run counter-clockwise."""
    lower: Array
    """(nodes, 3) of each node's box; above ``upper`` if it is empty."""
    upper: Array

    @classmethod
    def indexed(cls, corners: Array) -> Self:
        """Frame triangles that are already in spatial order, and build their tree."""
        box = (2 << (len(corners) - 1).bit_length(), 3)
        u, v = np.empty((2, len(corners), 3))
        facets = cls(corners, u, v, np.full(box, np.inf), np.full(box, -np.inf))
        _fit(facets)
        return facets

    @property
    def leaves(self) -> int:
        """The node of facet 0."""
        return len(self.lower) // 2


class Coat(NamedTuple):
    """A measure on facets, of mass 1."""

    density: Array
    """(m, 3) at the corners, and linear between them."""
    totals: Array
    """Each node's moments, about the lower corner of its box."""

    @classmethod
    def on(cls, facets: Facets, values: Array) -> Self:
        """The measure whose density is proportional to these values."""
        coat = cls(np.array(values, np.float64), np.zeros(len(facets.lower), _TOTAL))
        _add_up(facets, coat, np.empty(3, CORNER), np.zeros(1, SIDE))
        mass = coat.totals["mass"][1]
        for array in (coat.density, coat.totals.view(np.float64)):
            array /= mass
        return coat


def barycentric(corners: Array, points: Array) -> Array:
    """The (n, 3) coordinates of (n, 3) points that lie, but for round-off, on their triangles."""
    rays = corners - points[:, None]
    spans = np.cross(np.roll(rays, -1, axis=1), np.roll(rays, -2, axis=1))
    shares = np.sqrt(np.einsum("nkd,nkd->nk", spans, spans))
    return shares / shares.sum(axis=1, keepdims=True)


@inline
def facet_of(facets: Facets, node: int) -> int:
    """The facet that a node is; negative if it is not a leaf."""
    return node - len(facets.lower) // 2


@inline
def plane_of(facets: Facets, facet: int) -> Plane:
    """A facet's plane."""
    row = np.uint64(facet)
    return Plane(vector(facets.corners[row, 0]), vector(facets.u[row]), vector(facets.v[row]))


@inline
def lay_flat(facets: Facets, facet: int, polygon: Array) -> None:
    """Write a facet's corners, in its own plane."""
    plane = plane_of(facets, facet)
    for k in range(3):
        x, y = flattened(plane, vector(facets.corners[np.uint64(facet), k]))
        put(polygon, k, x, y, UNLABELLED)


@inline
def density_on(facets: Facets, coat: Coat, facet: int) -> Linear:
    """A facet's density, in its own plane."""
    values, corners = coat.density[np.uint64(facet)], facets.corners[np.uint64(facet)]
    if (values[0] == values[1]) & (values[0] == values[2]):
        return Linear(values[0], 0.0, 0.0, 0.0, 0.0)
    plane = plane_of(facets, facet)
    base, _ = flattened(plane, vector(corners[1]))
    apex_x, apex_y = flattened(plane, vector(corners[2]))
    slope_x = (values[1] - values[0]) / base
    return Linear(values[0], 0.0, 0.0, slope_x, (values[2] - values[0] - slope_x * apex_x) / apex_y)


@inline
def with_node(
    whole: SpaceMoments, facets: Facets, coat: Coat, node: int, center: Vector
) -> SpaceMoments:
    """Moments about ``center``, with those of a node added."""
    total = coat.totals[np.uint64(node)]
    if total.mass == 0:
        return whole
    part = SpaceMoments(total.mass, Vector(total.x, total.y, total.z), total.square)
    return added(whole, part, minus(vector(facets.lower[np.uint64(node)]), center))


@kernel
def _fit(facets: Facets) -> None:
    lower, upper, leaves = facets.lower, facets.upper, len(facets.lower) // 2
    for facet in range(len(facets.corners)):
        corners = facets.corners[facet]
        u = unit(minus(vector(corners[1]), vector(corners[0])))
        v = minus(vector(corners[2]), vector(corners[0]))
        for _ in range(2):  # once leaves a sliver's axes askew
            v = unit(step(v, -dot(v, u), u))
        store(facets.u[facet], u)
        store(facets.v[facet], v)
        for axis in range(3):
            a, b, c = corners[0, axis], corners[1, axis], corners[2, axis]
            lower[leaves + facet, axis] = smaller(smaller(a, b), c)
            upper[leaves + facet, axis] = larger(larger(a, b), c)
    for node in range(leaves - 1, 0, -1):
        for axis in range(3):
            lower[node, axis] = smaller(lower[2 * node, axis], lower[2 * node + 1, axis])
            upper[node, axis] = larger(upper[2 * node, axis], upper[2 * node + 1, axis])


@kernel
def _add_up(facets: Facets, coat: Coat, polygon: Array, sides: Array) -> None:
    for node in range(len(facets.lower) // 2 + len(facets.corners) - 1, 0, -1):
        facet, center, whole = facet_of(facets, node), vector(facets.lower[node]), no_moments()
        if facet >= 0:
            plane = plane_of(facets, facet)
            lay_flat(facets, facet, polygon)
            flat = integrate_linear(polygon, 3, density_on(facets, coat, facet), sides)
            whole = added(whole, in_space(plane, flat), minus(plane.origin, center))
        else:
            for child in range(2 * node, 2 * node + 2):
                whole = with_node(whole, facets, coat, child, center)
        total = coat.totals[node]
        total.mass, total.square = whole.mass, whole.square
        total.x, total.y, total.z = whole.first
