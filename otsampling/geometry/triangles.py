"""Triangles with a linear density, in a tree of boxes that finds those under a polygon or point."""

from typing import NamedTuple, Self

import numpy as np

from otsampling._jit import inline, kernel, subroutine
from otsampling._types import Array
from otsampling.geometry.order import spatial_order
from otsampling.geometry.polygon import Linear, Rectangle, extent, smaller, trim, value_at

_BOX = np.dtype([(side, "f8") for side in Rectangle._fields])


class Triangles(NamedTuple):
    """Counter-clockwise triangles that do not overlap."""

    corners: Array
    """(m, 3, 2)."""
    density: Array
    """(m, 3) at the corners."""
    slope: Array
    """(m, 2) the density's gradient."""
    boxes: Array
    """A binary heap: node k has children 2k and 2k + 1, and the second half holds the triangles."""

    @classmethod
    def indexed(cls, corners: Array, density: Array) -> Self:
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
        return cls(corners, density, slope, _box_heap(corners))

    def at(self, points: Array) -> tuple[Array, Array]:
        """The density at each point, and how deep the point lies in its triangle.

        Outside all triangles the depth is negative and the density is of no use.
        """
        density, depth = np.empty(len(points)), np.empty(len(points))
        _look_up(self, np.ascontiguousarray(points), density, depth)
        return density, depth


def signed_areas(corners: Array) -> Array:
    """The areas of (m, 3, 2) triangles, negative if clockwise."""
    u, v = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    return (u[:, 0] * v[:, 1] - u[:, 1] * v[:, 0]) / 2


def _box_heap(corners: Array) -> Array:
    leaves = 1 << (len(corners) - 1).bit_length()
    lower, upper = np.full((2 * leaves, 2), np.inf), np.full((2 * leaves, 2), -np.inf)
    for bound, extreme in ((lower, np.minimum), (upper, np.maximum)):
        a, b, c = corners.transpose(1, 0, 2)
        bound[leaves : leaves + len(corners)] = extreme(extreme(a, b), c)
        for level in reversed(range(leaves.bit_length() - 1)):
            children = bound[2 << level : 4 << level]
            bound[1 << level : 2 << level] = extreme(children[::2], children[1::2])
    return np.hstack([lower, upper]).view(_BOX)[:, 0]


@inline
def next_subtree(node: int) -> int:
    """The heap node that follows this one's whole subtree, depth first; 1 after the last."""
    node += 1
    while not node & 1:
        node >>= 1
    return node


@inline
def _meets(box: np.record, other: Rectangle) -> bool:
    across = (box.left <= other.right) & (other.left <= box.right)
    return across & (box.bottom <= other.top) & (other.bottom <= box.top)


@inline
def _beyond_a_side(box: np.record, polygon: Array, count: int, x: float, y: float) -> bool:
    """Whether a side of the polygon, with its origin at (x, y), has the whole box outside it."""
    previous = polygon[count - 1]
    for k in range(count):
        normal_x, normal_y = polygon[k].y - previous.y, previous.x - polygon[k].x
        near_x = (box.left if normal_x > 0 else box.right) - x - previous.x
        near_y = (box.bottom if normal_y > 0 else box.top) - y - previous.y
        # The margin covers sides so short that round-off sets their direction.
        if normal_x * near_x + normal_y * near_y > 1e-14 * (1 + abs(x) + abs(y)):
            return True
        previous = polygon[k]
    return False


@subroutine
def find_under(
    triangles: Triangles, polygon: Array, count: int, x: float, y: float, found: Array
) -> int:
    """List the triangles that may meet a polygon whose origin lies at (x, y); return how many."""
    boxes, leaves = triangles.boxes, len(triangles.boxes) // 2
    local = extent(polygon, count)
    window = Rectangle(local.left + x, local.bottom + y, local.right + x, local.top + y)
    half_size = (local.right - local.left + local.top - local.bottom) / 2
    node, hits = 1, 0
    while True:
        box = boxes[np.uint64(node)]
        meets = _meets(box, window)
        if meets and box.right - box.left + box.top - box.bottom < half_size:
            meets = not _beyond_a_side(box, polygon, count, x, y)
        if meets and node < leaves:
            node *= 2
            continue
        if meets:
            found[hits] = node - leaves
            hits += 1
        node = next_subtree(node)
        if node == 1:
            return hits


@inline
def _side(corners: Array, k: int, x: float, y: float) -> tuple[float, float, float]:
    """The outward normal of a triangle's side, and its offset seen from (x, y)."""
    following = k + 1 if k < 2 else 0
    normal_x = corners[following, 1] - corners[k, 1]
    normal_y = corners[k, 0] - corners[following, 0]
    return normal_x, normal_y, normal_x * (corners[k, 0] - x) + normal_y * (corners[k, 1] - y)


@inline
def trim_to_triangle(
    polygon: Array, count: int, x: float, y: float, corners: Array, spare: Array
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
def _depth(corners: Array, x: float, y: float) -> float:
    """The distance from a point to the nearest side, to within √2; negative outside."""
    depth = np.inf
    for k in range(3):
        normal_x, normal_y, offset = _side(corners, k, x, y)
        depth = smaller(depth, offset / (abs(normal_x) + abs(normal_y)))
    return depth


@kernel
def _look_up(triangles: Triangles, points: Array, density: Array, depth: Array) -> None:
    leaves = len(triangles.boxes) // 2
    best = 0
    for i in range(len(points)):
        x, y = points[i, 0], points[i, 1]
        deepest = _depth(triangles.corners[best], x, y)  # the last point's is a good guess
        node = 1
        while deepest <= 0:
            if _meets(triangles.boxes[node], Rectangle(x, y, x, y)):
                if node < leaves:
                    node *= 2
                    continue
                here = _depth(triangles.corners[node - leaves], x, y)
                if here > deepest:
                    best, deepest = node - leaves, here
            node = next_subtree(node)
            if node == 1:
                break
        density[i], depth[i] = value_at(density_of(triangles, best, x, y), 0.0, 0.0), deepest
