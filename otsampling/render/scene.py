"""A picture as flat arrays, which the SVG writer and the Matplotlib painter both draw.

Coordinates have y up. Layers are listed from the bottom, and each becomes a named SVG group.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import shapely

from otsampling._types import Floats, Geometries, Indices, Mask
from otsampling.render.colors import Colors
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
    label: str | None = None
    """The title of a class's layer."""


class Dots(NamedTuple):
    """A layer of discs."""

    name: str
    centers: Floats
    radius: float | Floats
    """Of all, or of each."""
    color: str
    rows: Mask | None = None
    """In a view of space, whose unit is the working frame's: the points that show."""
    colors: Colors | None = None
    """In place of ``color``, one for each."""
    label: str | None = None
    """The title of a class's layer."""

    def take(self, rows: slice | Indices) -> Self:
        """Some of the discs. Those that share a colour hold it as ``color``."""
        radius = self.radius[rows] if isinstance(self.radius, np.ndarray) else self.radius
        part = self._replace(centers=self.centers[rows], radius=radius)
        if self.colors is None:
            return part
        shades = self.colors.shades[rows]
        if (shades != shades[:1]).any():
            return part._replace(colors=self.colors._replace(shades=shades))
        color = self.colors.palette[shades[0]] if len(shades) else self.color
        return part._replace(color=color, colors=None)

    def palette_and_shades(self) -> tuple[Sequence[str], Indices]:
        return self.colors[:2] if self.colors else ([self.color], np.zeros(len(self.centers), int))

    def as_strokes(self, length: float) -> Shapes:
        """Equal discs of one colour, as lines with round ends, of this length in radii."""
        if self.colors or isinstance(self.radius, np.ndarray):
            raise ValueError('a pen has one radius and one color; use marks="circles", or classes')
        ends = np.array([[-0.5, 0], [0.5, 0]]) * length * self.radius
        paths = Paths.of_runs(self.centers[:, None] + ends)
        return Shapes(self.name, paths, self.color, 2 * self.radius, label=self.label)


class Scene(NamedTuple):
    """Layers, and the box that they fill."""

    bounds: Bounds
    layers: Sequence[Shapes | Dots]
    page: Page | None = None
    """The canvas to overlay, if the target came from an image or a drawing."""
    background: str = "#ffffff"
    blend: str | None = None
    """"multiply" or "screen", where the classes are inks that show through one another."""
    scales: Mapping[str, tuple[Any, float, float]] = {}
    """The `Colors.scale` of the "cells" and of the "points", where colours stand for numbers."""

    @property
    def dot_size(self) -> float:
        """The diameter of a typical site: the finest thing that a file must resolve."""
        sites = [layer for layer in self.layers if layer.name.startswith("sites")]
        sizes = np.hstack([2 * s.radius if isinstance(s, Dots) else s.width for s in sites])
        return (
            float(np.median(sizes[sizes > 0])) if sizes.any() else self.bounds[2] - self.bounds[0]
        )
