"""One band of a GeoTIFF, through rasterio: its values, its place and its no-data mask."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyproj

from otsampling import _checks
from otsampling._types import Floats
from otsampling.formats.read.source import decode, decoding, extra
from otsampling.maps.longitudes import TURN

_DRIVERS = {".png": "PNG", ".bmp": "BMP", ".gif": "GIF", ".webp": "WEBP"}
_DRIVERS |= dict.fromkeys((".jpg", ".jpeg", ".jpe", ".jfif"), "JPEG")
_DRIVERS |= dict.fromkeys((".pgm", ".ppm", ".pnm"), "PNM")


@dataclass(frozen=True)
class Grid:
    """Where the pixels of a raster lie, as seen from a map."""

    transform: Any
    """The affine map from (column, row) to the raster's coordinates."""
    shape: tuple[int, int]
    crs: pyproj.CRS | None
    from_map: pyproj.Transformer | None = None

    def places(self, pixels: Floats) -> Floats:
        """The raster's coordinates of (n, 2) columns and rows."""
        return _apply(self.transform, pixels)

    def pixels(self, points: Floats) -> Floats:
        """The fractional column and row of points of the map."""
        x, y = self.from_map.transform(*points.T) if self.from_map else points.T
        with np.errstate(invalid="ignore"):
            if self.crs and self.crs.is_geographic:
                middle = self.places(np.array([self.shape[::-1]]) / 2)[0, 0]
                x = x - TURN * np.round((x - middle) / TURN)
            return _apply(~self.transform, np.column_stack([x, y]))


def library() -> Any:
    """rasterio, which comes with the extra."""
    return extra("rasterio", "maps", "GeoTIFF files")


@contextmanager
def opened(file: Path) -> Iterator[Any]:
    """The dataset. Only its extension's driver is tried, since some others follow links."""
    rasterio = library()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
        with decoding("a GeoTIFF"):
            driver = _DRIVERS.get(file.suffix.lower(), "GTiff")
            dataset = rasterio.open(file.absolute(), driver=driver)
    with dataset:
        transform = dataset.transform
        if (transform.is_identity and not dataset.crs) or not abs(transform.determinant) > 0:
            raise ValueError("its pixels lie on no regular grid; rectify it, as gdalwarp does")
        yield dataset


def named_crs(dataset: Any, file: Path) -> str | None:
    """The system that a dataset or the .prj file beside it names, as well-known text."""
    if dataset.crs:
        return dataset.crs.to_wkt(version="WKT2_2019")
    beside = [file.with_suffix(end) for end in (".prj", ".PRJ")]
    return next((decode(each.read_bytes()) for each in beside if each.is_file()), None)


def read_values(dataset: Any, layer: str | None, window: Any = None) -> Floats:
    """A band, or a window of it, as a density: 0 where there is no data, and at most 1."""
    band = _band(dataset, layer)
    pixels = window.width * window.height if window else dataset.width * dataset.height
    if pixels > _checks.MAX_PIXELS:
        raise ValueError(
            f"{pixels:,} pixels are past the limit of {_checks.MAX_PIXELS:,}; crop or coarsen it"
        )
    if "complex" in dataset.dtypes[band - 1]:
        raise ValueError("its values are complex; a density must be real")
    with decoding("a GeoTIFF"):
        stored = dataset.read(band, window=window, masked=True)
    values = stored.data.astype(np.float64)
    values *= dataset.scales[band - 1]
    values += dataset.offsets[band - 1]
    values[np.ma.getmaskarray(stored) | np.isnan(values)] = 0
    lowest, highest = values.min(), values.max()
    if lowest < 0 or highest == np.inf:
        raise ValueError(
            f"it holds the value {lowest if lowest < 0 else highest:g}, which is no density; if "
            "that marks missing data, declare it as the no-data value"
        )
    if highest == 0:
        raise ValueError("its pixels are all 0 or no-data here, so no point can be placed")
    values /= highest
    return values


def _band(dataset: Any, layer: str | None) -> int:
    """The band of this number or description, or else the only one that is not a mask."""
    names = {
        band: dataset.descriptions[band - 1] or str(band)
        for band in dataset.indexes
        if dataset.colorinterp[band - 1].name != "alpha"
    }
    chosen = [
        band for band, name in names.items() if layer is None or str(layer) in (name, str(band))
    ]
    if len(chosen) != 1:
        raise ValueError(
            f"choose a band with layer: {', '.join(names.values())}; as the density of another "
            "map, a GeoTIFF must have just one"
        )
    return chosen[0]


def _apply(transform: Any, points: Floats) -> Floats:
    matrix = np.reshape(transform[:6], (2, 3))
    return points[:, :1] * matrix[:, 0] + points[:, 1:] * matrix[:, 1] + matrix[:, 2]
