"""Triangles with a linear density, in a tree of boxes that finds those under a polygon or point."""

from typing import NamedTuple, Self

import numpy as np

from otsampling._jit import inline, kernel, subroutine
from otsampling._types import Floats, Indices, Records
from otsampling.geometry.box_tree import leaf_index, next_subtree, tree_over
from otsampling.geometry.order import spatial_order
from otsampling.geometry.polygon import Linear, Rectangle, extent, smaller, trim, value_at


class Triangles(NamedTuple):
    """Counter-clockwise triangles that do not overlap."""

    corners: Floats
    """(m, 3, 2)."""
    density: Floats
    """(m, 3) at the corners."""
    slope: Floats
    """(m, 2) the density's gradient."""
    nodes: Records
    """Their box tree."""

    @classmethod
    def indexed(cls, corners: Floats, density: Floats) -> Self:
        """Orient and sort triangles, drop those without mass, and build their tree."""
        area = signed_areas(corners)
        keep = np.flatnonzero((area != 0) & density.any(axis=1))
        keep = keep[spatial_order(corners[keep].sum(axis=1))]
        turn = np.where(area[keep, None] > 0, [0, 1, 2], [0, 2, 1])
        corners, density = corners[keep[:, None], turn], density[keep[:, None], turn]
        u, v = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
        rise = density[:, 1:] - density[:, :1]
        across = (rise[:, :1] * v - rise[:, 1:] * u) / (2 * np.abs(area[keep, None]))
        slope = np.column_stack([across[:, 1], -across[:, 0]])
        return cls(corners, density, slope, tree_over(corners))

    def at(self, points: Floats) -> tuple[Floats, Floats]:
        """The density at each point, and how deep the point lies in its triangle.

        Outside all triangles the depth is negative and the density is of no use.
        """
        density, depth = np.empty(len(points)), np.empty(len(points))
        _look_up(self, np.ascontiguousarray(points), density, depth)
        return density, depth


def signed_areas(corners: Floats) -> Floats:
    """The areas of (m, 3, 2) triangles, negative if clockwise."""
    u, v = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    return (u[:, 0] * v[:, 1] - u[:, 1] * v[:, 0]) / 2


@inline
def _meets(box: np.record, other: Rectangle) -> bool:
    across = (box.lower[0] <= other.right) & (other.left <= box.upper[0])
    return across & (box.lower[1] <= other.top) & (other.bottom <= box.upper[1])


@inline
def _beyond_a_side(box: np.record, polygon: Records, count: int, x: float, y: float) -> bool:
    """Whether a side of the polygon, with its origin at (x, y), has the whole box outside it."""
    previous = polygon[count - 1]
    for k in range(count):
        normal_x, normal_y = polygon[k].y - previous.y, previous.x - polygon[k].x
        near_x = (box.lower[0] if normal_x > 0 else box.upper[0]) - x - previous.x
        near_y = (box.lower[1] if normal_y > 0 else box.upper[1]) - y - previous.y
        # The margin covers sides so short that round-off sets their direction.
        if normal_x * near_x + normal_y * near_y > 1e-14 * (1 + abs(x) + abs(y)):
            return True
        previous = polygon[k]
    return False


@subroutine
def find_under(
    triangles: Triangles, polygon: Records, count: int, x: float, y: float, found: Indices
) -> int:
    """List the triangles that may meet a polygon whose origin lies at (x, y); return how many."""
    local = extent(polygon, count)
    window = Rectangle(local.left + x, local.bottom + y, local.right + x, local.top + y)
    half_size = (local.right - local.left + local.top - local.bottom) / 2
    node, hits = 1, 0
    while True:
        box, leaf = triangles.nodes[np.uint64(node)], leaf_index(triangles.nodes, node)
        meets = _meets(box, window)
        if meets and box.upper[0] - box.lower[0] + box.upper[1] - box.lower[1] < half_size:
            meets = not _beyond_a_side(box, polygon, count, x, y)
        if meets and leaf < 0:
            node *= 2
            continue
        if meets:
            found[hits] = leaf
            hits += 1
        node = next_subtree(node)
        if node == 1:
            return hits


@inline
def _side(corners: Floats, k: int, x: float, y: float) -> tuple[float, float, float]:
    """The outward normal of a triangle's side, and its offset seen from (x, y)."""
    following = k + 1 if k < 2 else 0
    normal_x = corners[following, 1] - corners[k, 1]
    normal_y = corners[k, 0] - corners[following, 0]
    return normal_x, normal_y, normal_x * (corners[k, 0] - x) + normal_y * (corners[k, 1] - y)


@inline
def trim_to_triangle(
    polygon: Records, count: int, x: float, y: float, corners: Floats, spare: Records
) -> int:
    """Trim a polygon, whose origin lies at (x, y), to a triangle."""
    for k in range(3):
        normal_x, normal_y, offset = _side(corners, k, x, y)
        count = trim(polygon, count, normal_x, normal_y, offset, spare)
    return count


@inline
def density_of(triangles: Triangles, index: int, x: float, y: float) -> Linear:
    """A triangle's density, in coordinates whose origin lies at (x, y)."""
    corner, slope = triangles.corners[index, 0], triangles.slope[index]
    return Linear(triangles.density[index, 0], corner[0] - x, corner[1] - y, slope[0], slope[1])


@inline
def _depth(corners: Floats, x: float, y: float) -> float:
    """The distance from a point to the nearest side, to within √2; negative outside."""
    depth = np.inf
    for k in range(3):
        normal_x, normal_y, offset = _side(corners, k, x, y)
        depth = smaller(depth, offset / (abs(normal_x) + abs(normal_y)))
    return depth


@kernel
def _look_up(triangles: Triangles, points: Floats, density: Floats, depth: Floats) -> None:
    best = 0
    for i in range(len(points)):
        x, y = points[i, 0], points[i, 1]
        deepest = _depth(triangles.corners[best], x, y)  # the last point's is a good guess
        node = 1
        while deepest <= 0:
            if _meets(triangles.nodes[node], Rectangle(x, y, x, y)):
                leaf = leaf_index(triangles.nodes, node)
                if leaf < 0:
                    node *= 2
                    continue
                here = _depth(triangles.corners[leaf], x, y)
                if here > deepest:
                    best, deepest = leaf, here
            node = next_subtree(node)
            if node == 1:
                break
        density[i], depth[i] = value_at(density_of(triangles, best, x, y), 0.0, 0.0), deepest
