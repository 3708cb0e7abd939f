"""Counts per pixel against densities per area, which differ where pixels differ in true area."""

import numpy as np
import pyproj
from scipy import ndimage

from otsampling._types import Floats
from otsampling.formats.read.geotiff.band import Grid
from otsampling.maps.system import System

_NODES = 129  # along each axis, between which the pixels' areas are interpolated
_MATERIAL = 0.01  # the share of the points that the choice must move, for it to be asked for


def per_area(values: Floats, grid: Grid, per: str | None) -> Floats:
    """The values as a density per unit of true area."""
    if per == "area" or grid.crs is None:
        return values
    nodes = [np.linspace(0.5, size - 0.5, min(size, _NODES)) for size in grid.shape]
    areas = _pixel_areas(grid, *nodes)
    if per == "pixel":
        return values / ndimage.zoom(
            areas, np.divide(grid.shape, areas.shape), order=1, mode="nearest"
        )
    counts = values
    for axis, along in enumerate(nodes):
        counts = np.add.reduceat(counts, along.astype(np.intp), axis)
    masses = counts * areas
    if np.abs(counts / counts.sum() - masses / masses.sum()).sum() / 2 > _MATERIAL:
        raise ValueError(
            "its pixels differ in area; set per to 'pixel' if they hold counts, such as people, or "
            "to 'area' if they hold a density, a measurement or a mask"
        )
    return values


def _pixel_areas(grid: Grid, rows: Floats, columns: Floats) -> Floats:
    """Up to a factor. A pixel that is off the Earth has the area of the nearest one on it."""
    system = System(grid.crs, "")
    centres = np.reshape(np.meshgrid(columns, rows), (2, -1)).T
    longitude, latitude = system.to_degrees(grid.places(centres)).T
    if system.in_degrees:
        # Between two parallels, dA = d(sin φ) dλ / (1 − e² sin² φ)².
        half = (abs(grid.transform.d) + abs(grid.transform.e)) / 2
        south, north = np.sin(np.radians(np.clip([latitude - half, latitude + half], -90, 90)))
        areas = (north - south) / (1 - system.on_earth.get_geod().es * south * north) ** 2
    else:
        areas = 1 / pyproj.Proj(grid.crs).get_factors(longitude, latitude).areal_scale
    areas = areas.reshape(len(rows), len(columns))
    is_off = ~(np.isfinite(areas) & (areas > 0))
    nearest = ndimage.distance_transform_edt(is_off, return_distances=False, return_indices=True)
    return np.ones_like(areas) if is_off.all() else areas[tuple(nearest)]
