"""Cells as polygons over one array of vertices."""

from typing import NamedTuple, Self

import numpy as np

from otsampling._types import Floats, Indices
from otsampling.geometry.coverage import first_within
from otsampling.geometry.ragged import next_corners


class CellMesh(NamedTuple):
    """Polygon k has the vertices ``corners[offsets[k] : offsets[k + 1]]``.

    In the plane the polygons are the cells, anticlockwise. In a volume they are the cells' faces,
    anticlockwise from outside, so a face between two cells is listed by both. On a surface they
    are triangles that tile the cells, and on an interval, segments. On a periodic box each cell is
    whole and stays with its point, so it may reach past the box.
    """

    vertices: Floats
    """(v, d), each shared by all the polygons that meet there."""
    corners: Indices
    """(c,) rows of `vertices`, polygon after polygon."""
    offsets: Indices
    """(p + 1,) where each polygon starts in `corners`, and where the last one ends."""
    cell: Indices
    """(p,) ascending: the point whose cell each polygon belongs to."""

    @classmethod
    def welded(cls, places: Floats, sizes: Indices, cell: Indices, gap: float = 0.0) -> Self:
        """From the (c, d) corners of polygons, of which those within ``gap`` become one vertex.

        Sides and polygons that then have no extent are left out.
        """
        mesh = cls(places, first_within(places, gap), np.r_[0, np.cumsum(sizes)], cell)
        distinct = mesh.corners != mesh.corners[next_corners(mesh.offsets)]
        polygon = mesh.polygon_of
        left = np.bincount(polygon[distinct], minlength=len(sizes))
        kept = left >= np.minimum(sizes, 3)
        corners = mesh.corners[distinct & kept[polygon]]
        return cls(places, corners, np.r_[0, np.cumsum(left[kept])], cell[kept])._compact()

    @property
    def polygon_of(self) -> Indices:
        """(c,) the polygon that each entry of `corners` belongs to."""
        return np.arange(len(self.cell)).repeat(np.diff(self.offsets))

    def take(self, polygons: Indices) -> Self:
        """These polygons, in this order, over the same vertices."""
        sizes = np.diff(self.offsets)[polygons]
        offsets = np.r_[0, np.cumsum(sizes)]
        places = np.arange(offsets[-1]) + (self.offsets[polygons] - offsets[:-1]).repeat(sizes)
        return type(self)(self.vertices, self.corners[places], offsets, self.cell[polygons])

    def _compact(self) -> Self:
        """Without the vertices that no polygon uses."""
        used = np.bincount(self.corners, minlength=len(self.vertices)) > 0
        return self._replace(
            vertices=self.vertices[used], corners=(np.cumsum(used) - 1)[self.corners]
        )

    def __repr__(self) -> str:
        return f"<CellMesh of {len(self.cell):,} polygons on {len(self.vertices):,} vertices>"
