"""The nearest point of a polygon in space, and of the facets under a node."""

from typing import NamedTuple, Self

import numpy as np

from otsampling._jit import inline, kernel, subroutine
from otsampling._threads import spans
from otsampling._types import Floats, Indices, Records
from otsampling.geometry.box_tree import STACK_SIZE, leaf_index, push_children
from otsampling.geometry.facets import Facets, SurfaceMeasure, lay_flat, plane_of
from otsampling.geometry.polygon import CORNER, larger, smaller
from otsampling.geometry.space import Vector, dot, flattened, minus, point_at, store, vector

NOWHERE = -1
"""The facet of a point that has none in reach."""
_QUERIES_PER_CALL = 1 << 12  # leaves Ctrl-C a chance, even where every facet is as near as the next
_LEAST_INSET = 1e-9  # of the way to a polygon's middle: enough to survive round-off


class Foot(NamedTuple):
    """The nearest point found so far: the foot of the perpendicular, or a point of an outline."""

    gap: float
    """The squared distance."""
    facet: int
    point: Vector
    inner: Vector
    """The point itself, unless it is on its polygon's outline. Then it lies inside: as deep as
    the query's projection is outside, but at most half way to the middle."""


class Probe(NamedTuple):
    """Working space for one thread."""

    polygon: Records
    stack: Indices

    @classmethod
    def fresh(cls) -> Self:
        """Room for any search."""
        return cls(np.empty(3, CORNER), np.empty(STACK_SIZE, np.int64))


def nearest(measure: SurfaceMeasure, points: Floats, reach: float) -> tuple[Indices, Floats]:
    """For each point, the nearest facet that has mass, if one is in reach, and its foot there."""
    points = np.array(points, order="C")
    found, feet = np.empty(len(points), np.int64), np.empty_like(points)
    for start, stop in spans(len(points), _QUERIES_PER_CALL):
        rows = slice(start, stop)
        _nearest(measure, points[rows], reach**2, Probe.fresh(), found[rows], feet[rows])
    return found, feet


@kernel
def _nearest(
    measure: SurfaceMeasure, points: Floats, gap: float, probe: Probe, found: Indices, feet: Floats
) -> None:
    for row in range(len(points)):
        query = vector(points[row])
        foot = nearer_in_node(measure, 1, query, Foot(gap, NOWHERE, query, query), probe)
        found[row] = foot.facet
        store(feet[row], foot.point)


@subroutine
def nearer_in_node(
    measure: SurfaceMeasure, root: int, query: Vector, best: Foot, probe: Probe
) -> Foot:
    """The nearest point of the facets with mass under a node, if it beats the best so far."""
    facets, nodes, stack = measure.facets, measure.facets.nodes, probe.stack
    stack[0], size = root, 1
    while size:
        size -= 1
        node = stack[size]
        if measure.totals[node].mass == 0 or _gap_to_box(nodes[node], query) >= best.gap:
            continue
        facet = leaf_index(nodes, node)
        if facet >= 0:
            lay_flat(facets, facet, probe.polygon)
            best = nearer_in_polygon(facets, facet, probe.polygon, query, best)
            continue
        second = _gap_to_box(nodes[2 * node + 1], query) < _gap_to_box(nodes[2 * node], query)
        size = push_children(node, second, stack, size)
    return best


@inline
def _gap_to_box(box: np.record, query: Vector) -> float:
    lower, upper, gap = box.lower, box.upper, 0.0
    for axis in range(3):
        gap += larger(larger(lower[axis] - query[axis], query[axis] - upper[axis]), 0.0) ** 2
    return gap


@subroutine
def nearer_in_polygon(
    facets: Facets, facet: int, polygon: Records, query: Vector, best: Foot
) -> Foot:
    """The nearest point of a convex polygon in a facet's plane, if it beats the best so far."""
    plane = plane_of(facets, facet)
    x, y = flattened(plane, query)
    near_x, near_y = (x, y) if _holds(polygon, x, y) else _on_outline(polygon, x, y)
    point = point_at(plane, near_x, near_y)
    gap = dot(minus(point, query), minus(point, query))
    if not gap < best.gap:
        return best
    miss = (x - near_x) ** 2 + (y - near_y) ** 2
    if miss == 0 and _holds(polygon, x, y):
        return Foot(gap, facet, point, point)
    inward_x, inward_y = -near_x, -near_y
    for k in range(len(polygon)):
        inward_x += polygon[k].x / len(polygon)
        inward_y += polygon[k].y / len(polygon)
    inset = larger(smaller((miss / (inward_x**2 + inward_y**2)) ** 0.5, 0.5), _LEAST_INSET)
    inner = point_at(plane, near_x + inset * inward_x, near_y + inset * inward_y)
    return Foot(gap, facet, point, inner)


@inline
def _holds(polygon: Records, x: float, y: float) -> bool:
    """By the parity of crossings, which a side of no length cannot upset."""
    inside, a = False, polygon[len(polygon) - 1]
    for k in range(len(polygon)):
        b = polygon[k]
        left = (b.x - a.x) * (y - a.y) > (b.y - a.y) * (x - a.x)
        inside ^= ((a.y > y) != (b.y > y)) & (left == (b.y > a.y))
        a = b
    return inside


@inline
def _on_outline(polygon: Records, x: float, y: float) -> tuple[float, float]:
    a = polygon[len(polygon) - 1]
    least, near_x, near_y = np.inf, a.x, a.y
    for k in range(len(polygon)):
        b = polygon[k]
        dx, dy = b.x - a.x, b.y - a.y
        t = smaller(larger(((x - a.x) * dx + (y - a.y) * dy) / (dx * dx + dy * dy), 0.0), 1.0)
        gap = (a.x + t * dx - x) ** 2 + (a.y + t * dy - y) ** 2
        if gap < least:
            least, near_x, near_y = gap, a.x + t * dx, a.y + t * dy
        a = b
    return near_x, near_y
