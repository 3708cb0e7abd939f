"""A picture as flat arrays, which the SVG writer and the Matplotlib painter both draw.

Coordinates have y up. Layers are listed from the bottom, and each becomes a named SVG group.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import shapely

from otsampling._types import Floats, Geometries, Indices
from otsampling.targets.base import Page

Bounds = tuple[float, float, float, float]


class Paths(NamedTuple):
    """Shapes made of runs of vertices. A ring is a run that ends where it starts."""

    vertices: Floats
    """(m, 2)."""
    run_sizes: Indices
    """The number of vertices in each run."""
    shape_sizes: Indices
    """The number of runs in each shape: none if it is empty, several with holes or islands."""

    @classmethod
    def of_runs(cls, runs: Floats) -> Self:
        """One shape for each row of an (s, k, 2) array."""
        count, size, _ = runs.shape
        return cls(runs.reshape(-1, 2), np.full(count, size), np.ones(count, int))

    @classmethod
    def of_polygons(cls, polygons: Geometries) -> Self:
        """One shape for each Shapely polygon or multipolygon. Holes wind against shells."""
        sizes = shapely.get_num_coordinates(polygons)
        # Taking a polygon apart is slow, and nearly all cells are a single ring.
        single = shapely.get_type_id(polygons) == shapely.GeometryType.POLYGON
        single &= (shapely.get_num_interior_rings(polygons) == 0) & (sizes > 0)
        polygons = polygons.copy()
        polygons[~single] = shapely.orient_polygons(polygons[~single])
        parts, owner = shapely.get_parts(polygons[~single], return_index=True)
        rings, part = shapely.get_rings(parts, return_index=True)
        shape_sizes = single.astype(int)
        shape_sizes[~single] = np.bincount(owner[part], minlength=np.count_nonzero(~single))
        run_sizes = np.repeat(sizes, shape_sizes)
        run_sizes[np.repeat(~single, shape_sizes)] = shapely.get_num_coordinates(rings)
        return cls(shapely.get_coordinates(polygons), run_sizes, shape_sizes)

    def starts(self) -> tuple[Indices, Indices]:
        """The first vertex of each run and the first run of each shape, then their totals."""
        return np.r_[0, np.cumsum(self.run_sizes)], np.r_[0, np.cumsum(self.shape_sizes)]


class Shapes(NamedTuple):
    """A layer of polygons or lines."""

    name: str
    paths: Paths
    stroke: str = "none"
    width: float = 0.0
    palette: Sequence[str] = ("none",)
    """The colours that fill the shapes."""
    shades: Indices | None = None
    """Each shape's place in the palette; by default the first."""


class Dots(NamedTuple):
    """A layer of equal discs."""

    name: str
    centers: Floats
    radius: float
    color: str

    def as_strokes(self, length: float) -> Shapes:
        """Lines with round ends, of this length in radii."""
        ends = np.array([[-0.5, 0], [0.5, 0]]) * length * self.radius
        paths = Paths.of_runs(self.centers[:, None] + ends)
        return Shapes(self.name, paths, self.color, 2 * self.radius)


class Scene(NamedTuple):
    """Layers, and the box that they fill."""

    bounds: Bounds
    layers: Sequence[Shapes | Dots]
    page: Page | None = None
    """The canvas to overlay, if the target came from an image or a drawing."""

    @property
    def dot_size(self) -> float:
        """The diameter of a site: the finest thing that a file must resolve."""
        sites = next(layer for layer in self.layers if layer.name == "sites")
        return 2 * sites.radius if isinstance(sites, Dots) else sites.width
