"""Long slivers cut across into strips a few cells long, in a box tree of their own.

The box of a whole sliver rules out few sites, so each sliver would look at most of them.
"""

from typing import NamedTuple, Self

import numpy as np

from otsampling._jit import inline, kernel, subroutine
from otsampling._types import Floats, Indices, Records
from otsampling.geometry.box_tree import tree_over
from otsampling.geometry.facets import Facets, lay_flat, plane_of
from otsampling.geometry.order import spatial_order
from otsampling.geometry.polygon import CORNER, larger, smaller, trim
from otsampling.geometry.space import point_at

_PART = np.dtype([(name, "i4") for name in ("facet", "index", "count")])
"""Strip ``index`` of the ``count`` that a facet is cut into."""
_SPACINGS = 4.0  # in a strip's length; shorter strips cut more pieces in two
_HEIGHTS = 4.0  # in a strip's length, at least; a facet that is not thin stays whole
_TESTS_PER_FACET = 30  # of a site against a box, that take as long as visiting one facet
_STRIPS_PER_SITE = 16  # bounds the memory, on a surface that is much thinner than its cells
_ROOM = 16  # corners, for two cuts of a triangle


class Strips(NamedTuple):
    """A box tree whose leaves are the ``parts`` or, if there are none, the facets themselves."""

    nodes: Records
    parts: Records

    @classmethod
    def of(cls, facets: Facets, sites: int) -> Self:
        """The tree that suits a diagram of this many sites."""
        sizes, polygons = np.empty((len(facets.corners), 2)), np.empty((2, _ROOM), CORNER)
        _measure(facets, polygons[0], sizes)
        length, height = sizes.T
        spacing = np.sqrt((length * height).sum() / (2 * sites))
        least = max(_SPACINGS * spacing, length.sum() / (_STRIPS_PER_SITE * sites))
        counts = np.ceil(length / np.maximum(least, _HEIGHTS * height)).astype(int)
        saved = np.minimum((length[counts > 1] / spacing) ** 2, sites).sum()
        if saved <= _TESTS_PER_FACET * counts.sum():
            return cls(facets.nodes, np.empty(0, _PART))
        parts, boxes = np.empty(counts.sum(), _PART), np.empty((counts.sum(), 2, 3))
        parts["facet"], parts["count"] = (
            np.arange(len(counts)).repeat(counts),
            counts.repeat(counts),
        )
        parts["index"] = np.arange(len(parts)) - (counts.cumsum() - counts).repeat(counts)
        _bound(facets, parts, polygons[0], polygons[1], boxes)
        order: Indices = spatial_order(boxes[:, 0] + boxes[:, 1])
        return cls(tree_over(boxes.take(order, axis=0)), parts.take(order))


@inline
def _longest_side(triangle: Records) -> tuple[float, float, float]:
    """Its vector e, and e · x at its start; e · x grows by |e|² to its end."""
    x, y, start = 0.0, 0.0, 0.0
    for k in range(3):
        a, b = triangle[k], triangle[(k + 1) % 3]
        if (b.x - a.x) ** 2 + (b.y - a.y) ** 2 > x * x + y * y:
            x, y = b.x - a.x, b.y - a.y
            start = x * a.x + y * a.y
    return x, y, start


@subroutine
def lay_strip(facets: Facets, part: np.record, polygon: Records, spare: Records) -> int:
    """Write a strip's corners, in its facet's plane, and return their number."""
    lay_flat(facets, part.facet, polygon)
    (x, y, start), count = _longest_side(polygon), int(np.int64(3))
    step = (x * x + y * y) / part.count
    if part.index > 0:
        count = trim(polygon, count, -x, -y, -(start + part.index * step), spare)
    if part.index + 1 < part.count:
        count = trim(polygon, count, x, y, start + (part.index + 1) * step, spare)
    return count


@kernel
def _measure(facets: Facets, triangle: Records, sizes: Floats) -> None:
    """Each facet's longest side, and its height above that."""
    for facet in range(len(sizes)):
        lay_flat(facets, facet, triangle)
        x, y, _ = _longest_side(triangle)
        length = np.sqrt(x * x + y * y)
        sizes[facet, 0], sizes[facet, 1] = length, triangle[1].x * triangle[2].y / length


@kernel
def _bound(facets: Facets, parts: Records, polygon: Records, spare: Records, boxes: Floats) -> None:
    for row in range(len(parts)):
        plane, box = plane_of(facets, parts[row].facet), boxes[row]
        for k in range(lay_strip(facets, parts[row], polygon, spare)):
            corner = point_at(plane, polygon[k].x, polygon[k].y)
            for axis in range(3):
                box[0, axis] = smaller(box[0, axis], corner[axis]) if k else corner[axis]
                box[1, axis] = larger(box[1, axis], corner[axis]) if k else corner[axis]
