"""Shapefiles and GeoPackages in, through GDAL.

GDAL picks a driver by a file's contents, and some drivers follow links. So it is shown only files
that begin as these two formats do.
"""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from otsampling._types import Array
from otsampling.formats.maps.features import Layer
from otsampling.formats.source import decoding, extra

_SHAPEFILE_START = (9994).to_bytes(4, "big")
_SHAPEFILE_LENGTH = slice(24, 28)  # in 16-bit words
_GEOPACKAGE_START = b"SQLite format 3\0"
_UNDEFINED = "Undefined "  # how the names of a GeoPackage's stand-ins for no CRS begin


def read_shapefile(file: Path) -> Layer:
    """A shapefile, with the files of its name beside it."""
    with _library("a shapefile", file, _SHAPEFILE_START) as pyogrio:
        # GDAL would give the missing features no geometry, and say nothing.
        if 2 * int.from_bytes(_header(file)[_SHAPEFILE_LENGTH], "big") > file.stat().st_size:
            raise ValueError("it is shorter than its header says")
        if not any(file.with_suffix(suffix).exists() for suffix in (".shx", ".SHX")):
            raise ValueError("its .shx file must lie beside it")
        return _read(pyogrio, file, None)


def read_geopackage(file: Path, layer: str | None) -> Layer:
    """The layer of this name, or else the only one that can hold polygons."""
    with _library("a GeoPackage", file, _GEOPACKAGE_START) as pyogrio:
        layers = dict(pyogrio.list_layers(file.resolve()).tolist())
    names = [
        name for name, kind in layers.items() if kind and "Point" not in kind and "Line" not in kind
    ]
    if not names:
        raise ValueError("no layer holds polygons; points and lines enclose no area to sample")
    if layer not in names and (layer is not None or len(names) > 1):
        raise ValueError(f"choose the polygons with layer: {', '.join(names)}")
    with _library("a GeoPackage", file, _GEOPACKAGE_START) as pyogrio:
        return _read(pyogrio, file, layer or names[0])


@contextmanager
def _library(kind: str, file: Path, start: bytes) -> Iterator[Any]:
    pyogrio = extra("pyogrio", "maps", "Shapefiles and GeoPackage files")
    with decoding(kind), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about ring order, measures and such, which we handle
        if not _header(file).startswith(start):
            raise ValueError
        yield pyogrio


def _header(file: Path) -> bytes:
    with file.open("rb") as stream:
        return stream.read(_SHAPEFILE_LENGTH.stop)


def _read(pyogrio: Any, file: Path, layer: str | None) -> Layer:
    about, _, shapes, fields = pyogrio.raw.read(
        file.resolve(), layer=layer, force_2d=True, datetime_as_string=True
    )
    columns = {
        str(name): _values(field, dtype)
        for name, field, dtype in zip(about["fields"], fields, about["dtypes"], strict=True)
    }
    attributes = [{name: columns[name][row] for name in columns} for row in range(len(shapes))]
    crs = None if f'["{_UNDEFINED}' in (about["crs"] or "")[:30] else about["crs"]
    return Layer(shapely.from_wkb(shapes, on_invalid="fix"), attributes, crs)


def _values(field: Array, dtype: str) -> list[Any]:
    """Python's own values. Whole numbers and truth values come as floats where any is null."""
    if field.dtype.kind != "f":
        return field.tolist()
    convert = {"i": int, "b": bool}.get(np.dtype(dtype).kind, float)
    return [None if math.isnan(value) else convert(value) for value in field.tolist()]
