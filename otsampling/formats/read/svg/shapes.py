"""The fill and the stroke of one shape."""

import numpy as np
import shapely

from otsampling import _checks
from otsampling.formats.read.svg import curves
from otsampling.formats.read.svg.curves import Subpath, pairs
from otsampling.formats.read.svg.dashes import dashed
from otsampling.formats.read.svg.fill import filled
from otsampling.formats.read.svg.links import MAX_ELEMENTS, Links
from otsampling.formats.read.svg.paint import is_painted, painted
from otsampling.formats.read.svg.patches import Patch
from otsampling.formats.read.svg.space import Space, unit_box
from otsampling.formats.read.svg.stroke import pen_of, stroked
from otsampling.formats.read.svg.styles import ROLE, Style
from otsampling.geometry.outlines import check_coordinates, merge


class Shapes:
    """Fills and strokes the shapes of one document, within the limits on its size."""

    def __init__(self, links: Links, screen: Space, page_size: float | None, white: float) -> None:
        self._links, self._screen, self._page_size, self._white = links, screen, page_size, white
        self._vertices = self._elements = 0

    def count(self, elements: int = 0, vertices: int = 0) -> None:
        """Add to the work done. A dash and a marker's contents count as elements."""
        self._elements += elements
        self._vertices += vertices
        _checks.within_limit("the number of elements", self._elements, MAX_ELEMENTS)
        _checks.within_limit("the number of vertices", self._vertices, _checks.MAX_VERTICES)

    def subpaths(self, kind: str, style: Style, space: Space) -> list[Subpath]:
        """The geometry of a shape, in its own coordinates."""
        paths = curves.subpaths(kind, style, space, self._page_size)
        self.count(1, sum(len(path.points) for path in paths))
        for path in paths:
            check_coordinates(space.place(pairs(path.points)))
        return paths

    def paint(self, part: str, paths: list[Subpath], style: Style, space: Space) -> list[Patch]:
        """What a shape's "fill" or "stroke" paints."""
        if not is_painted(style, part):
            return []
        if part == "fill":
            shape = enclosed(paths, style, space)
        else:
            shape = self._stroke(paths, style, space)
        if shape.is_empty:
            return []

        def box() -> Space | None:
            return unit_box([pairs(path.points) for path in paths], space)

        return painted(shape, part, style, (space, box), self._links, self._white)

    def _stroke(self, paths: list[Subpath], style: Style, space: Space) -> shapely.Geometry:
        """A stroke is outlined before it is transformed, unless it keeps its width on screen."""
        pen = pen_of(style, space)
        if pen.radius <= 0:
            return shapely.Polygon()
        if style.get("vector-effect") == "non-scaling-stroke":
            shown = self._screen.inverse().then(space.matrix)
            paths = [p._replace(points=shown.place(pairs(p.points)) @ (1, 1j)) for p in paths]
            space = space._replace(matrix=self._screen.matrix)
        dashes = dashed(paths, style, space)
        self.count(elements=max(len(dashes) - len(paths), 0))
        shape = merge(np.array([stroked(dash, pen) for dash in dashes], dtype=object))
        self.count(vertices=shapely.get_num_coordinates(shape))
        return space.placed(shape)


def enclosed(paths: list[Subpath], style: Style, space: Space) -> shapely.Geometry:
    """The area within a shape's subpaths, by its fill rule or clip rule."""
    rings = [space.place(pairs(path.points)) for path in paths]
    return filled(rings, style["clip-rule" if style[ROLE] == "clip" else "fill-rule"])
