"""Georeferenced rasters as densities, per unit of true area: alone, or over another map."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyproj
import shapely

from otsampling._types import Floats, Mask
from otsampling.formats.read.geotiff import band
from otsampling.formats.read.geotiff.band import Grid
from otsampling.formats.read.geotiff.counts import per_area
from otsampling.formats.read.geotiff.detection import RasterFile
from otsampling.formats.read.source import reading
from otsampling.maps.equal_area import EqualArea, projection_for
from otsampling.maps.projection import OwnPlane
from otsampling.maps.redraw import redrawn
from otsampling.maps.system import System, choose_system, horizontal
from otsampling.targets.base import Target
from otsampling.targets.frame import Projection
from otsampling.targets.region import Region

_PROBES = 64  # steps across a map, at which its window in a raster is sought
_BISECTIONS = 16  # which end a few hundred metres inside the edge of a world map
_UNIT_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])


class RasterRegion(Region):
    """A region under a raster that was redrawn in its plane. Redrawing blurs the edge of the data,
    so the original pixels decide which points belong."""

    def __init__(
        self,
        outline: shapely.Geometry,
        projection: Projection,
        grid: Grid,
        values: Floats,
        *,
        extend: bool,
    ) -> None:
        density = redrawn(values, grid.pixels, outline, projection, extend=extend)
        super().__init__(outline, density, projection=projection)
        self._grid, self._positive = grid, values > 0

    def contains(self, points: Floats) -> Mask:
        pixels = np.floor(self._grid.pixels(points))
        inside = super().contains(points) & ((pixels >= 0) & (pixels < self._grid.shape[::-1])).all(
            1
        )
        column, row = pixels[inside].astype(np.intp).T
        inside[inside] = self._positive[row, column]
        return inside


def read_raster(file: Path, crs: Any, layer: str | None, per: str | None) -> Target:
    """The extent of a GeoTIFF, in its own coordinates, with its values as the density."""
    with band.opened(file) as dataset:
        grid = Grid(dataset.transform, dataset.shape, None)
        corner_pixels = 0.5 + _UNIT_SQUARE * np.subtract(grid.shape[::-1], 1)
        system = choose_system(crs, band.named_crs(dataset, file), grid.places(corner_pixels))
        values = band.read_values(dataset, layer)
    grid = replace(grid, crs=system.crs if system.is_on_earth else None)
    outline = _extent(grid, values, system)
    projection = projection_for(outline, system)
    if not isinstance(projection, OwnPlane):
        values = per_area(values, grid, per)
    across, shear, _, tilt, down, _ = grid.transform[:6]
    if isinstance(projection, OwnPlane) and shear == tilt == 0 and outline == _footprint(grid):
        upright = values[:: 1 if down < 0 else -1, :: 1 if across > 0 else -1]
        return Region(outline, upright, projection=projection)
    return RasterRegion(outline, projection, grid, values, extend=True)


def under_raster(
    outline: shapely.Geometry, projection: OwnPlane | EqualArea, raster: RasterFile
) -> Target:
    """A map with the density of the raster under it. If either has no place on the Earth, they
    are taken to have the same coordinates."""
    system, (file, per, ink) = projection.system, raster
    with reading(file), band.opened(file) as dataset:
        grid = Grid(dataset.transform, dataset.shape, system.crs if system.is_on_earth else None)
        named = band.named_crs(dataset, file)
        own = System(horizontal(named) if named else None, "")
        if system.is_on_earth and own.is_on_earth:
            from_map = pyproj.Transformer.from_crs(system.crs, own.crs, always_xy=True)
            grid = replace(grid, crs=own.crs, from_map=from_map)
        if ink is not None and ink.shape != grid.shape:
            raise ValueError("its EXIF rotation contradicts its world file; remove one of them")
        window = _window(grid, outline)
        values = band.read_values(dataset, None, window) if ink is None else ink[window.toslices()]
        grid = replace(grid, transform=dataset.window_transform(window), shape=values.shape)
        values = per_area(values, grid, per if ink is None else "area")
    return RasterRegion(outline, projection, grid, values, extend=False)


def _footprint(grid: Grid) -> shapely.Polygon:
    return shapely.Polygon(grid.places(_UNIT_SQUARE * grid.shape[::-1]))


def _extent(grid: Grid, values: Floats, system: System) -> shapely.Geometry:
    """The raster's footprint. Where that leaves the Earth, as the corners of a world map do, the
    convex hull of its data."""
    footprint = _footprint(grid)
    if system.in_degrees:
        west, _, east, _ = footprint.bounds
        return footprint & shapely.box(west, -90, east, 90)
    border = shapely.get_coordinates(footprint.segmentize(footprint.length / (4 * _PROBES)))
    if not system.is_on_earth or _is_on_earth(border, footprint, system).all():
        return footprint
    positive = values > 0
    rows = np.flatnonzero(positive.any(axis=1))
    first, last = positive[rows].argmax(axis=1), grid.shape[1] - positive[rows, ::-1].argmax(axis=1)
    ends = [np.column_stack([x, y]) for x in (first, last) for y in (rows, rows + 1)]
    data = shapely.multipoints(grid.places(np.vstack(ends))).convex_hull
    hull = data & _earth(border, footprint, system)
    if not hull.area > 0:
        raise ValueError(f"its data are not on the Earth in {system.on_earth.name}; set crs")
    return hull


def _earth(border: Floats, footprint: shapely.Polygon, system: System) -> shapely.Geometry:
    """The part of a footprint that is on the Earth: its border is drawn in toward the middle."""
    probes = _probes(footprint)
    probes = probes[_is_on_earth(probes, footprint, system)]
    if not len(probes):
        return shapely.Polygon()
    inner, outer = np.broadcast_to(probes.mean(axis=0), border.shape), border
    for _ in range(_BISECTIONS):
        middle = (inner + outer) / 2
        is_on = _is_on_earth(middle, footprint, system)[:, None]
        inner, outer = np.where(is_on, middle, inner), np.where(is_on, outer, middle)
    return shapely.multipoints(inner).convex_hull


def _is_on_earth(points: Floats, footprint: shapely.Polygon, system: System) -> Mask:
    """Past the edge of the world, some projections repeat places that the raster has already."""
    with np.errstate(invalid="ignore"):
        again = system.from_degrees(system.to_degrees(points))
        has_moved = np.hypot(*(again - points).T) > footprint.length / _PROBES**2
    is_repeat = has_moved & shapely.contains_xy(footprint, again)
    return np.isfinite(again).all(axis=1) & ~is_repeat


def _probes(outline: shapely.Geometry) -> Floats:
    """A grid over a bounding box."""
    axes = np.linspace(outline.bounds[:2], outline.bounds[2:], _PROBES + 1).T
    return np.reshape(np.meshgrid(*axes), (2, -1)).T


def _window(grid: Grid, outline: shapely.Geometry) -> Any:
    """The pixels under an outline's bounding box, with a margin for what the probes step over."""
    pixels = grid.pixels(_probes(outline))
    pixels = pixels[np.isfinite(pixels).all(axis=1)]
    if len(pixels):
        margin = 1 + 2 * np.ptp(pixels, axis=0) / _PROBES
        limits = np.array([pixels.min(axis=0) - margin, pixels.max(axis=0) + margin + 1])
        start, stop = limits.clip(0, grid.shape[::-1]).astype(int)
        if (start < stop).all():
            return band.library().windows.Window(*start.tolist(), *(stop - start).tolist())
    raise ValueError("it does not overlap the map; check the coordinate systems of both")
