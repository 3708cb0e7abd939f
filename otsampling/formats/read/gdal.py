"""Shapefiles and GeoPackages in, through GDAL.

GDAL picks a driver by a file's contents, and some drivers follow links. So it is shown only files
that begin as these two formats do.
"""

import math
import shutil
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from otsampling.formats.read.source import decoding, extra
from otsampling.maps.features import Layer
from otsampling.maps.projection import UNDEFINED_CARTESIAN

SHAPEFILE_PARTS = (".shx", ".dbf", ".prj", ".cpg")
GEOPACKAGE_START = b"SQLite format 3\0"
_SHAPEFILE_START = (9994).to_bytes(4, "big")
_SHAPEFILE_LENGTH = slice(24, 28)  # in 16-bit words
_COMPANIONS = (*SHAPEFILE_PARTS, *map(str.upper, SHAPEFILE_PARTS), ".gpkg-wal")
_EXACT_FLOATS = 2**53  # whole numbers from here up are rounded in float64


def read_shapefile(file: Path) -> Layer:
    """A shapefile, with the files of its name beside it."""
    with _opened("a shapefile", file, _SHAPEFILE_START) as path:
        # GDAL would give the missing features no geometry, and say nothing.
        if 2 * int.from_bytes(header(file)[_SHAPEFILE_LENGTH], "big") > file.stat().st_size:
            raise ValueError("it is shorter than its header says")
        if not _has_part(file, ".shx"):
            raise ValueError("its .shx file must lie beside it")
        if not _has_part(file, ".cpg"):
            with suppress(UnicodeDecodeError):  # text in a code page is almost never valid UTF-8
                return _read(path, None, encoding="UTF-8")
        return _read(path, None)


def read_geopackage(file: Path, layer: str | None) -> Layer:
    """The layer of this name, or else the only one that can hold polygons."""
    with _opened("a GeoPackage", file, GEOPACKAGE_START) as path:
        layers = dict(library().list_layers(path).tolist())
    names = [
        name for name, kind in layers.items() if kind and "Point" not in kind and "Line" not in kind
    ]
    if not names:
        raise ValueError("no layer holds polygons; points and lines enclose no area to sample")
    if layer not in names and (layer is not None or len(names) > 1):
        raise ValueError(f"choose the polygons with layer: {', '.join(names)}")
    name = layer or names[0]
    with _opened("a GeoPackage", file, GEOPACKAGE_START) as path:
        found = _read(path, library().read_info(path, layer=name)["fid_column"], layer=name)
    # Version 0.1.0 named no system for planar cells, and named one for all others.
    is_ours = name == "cells" and all({"site", "mass"} <= set(row) for row in found.attributes[:1])
    return found._replace(crs=UNDEFINED_CARTESIAN) if is_ours and not found.crs else found


def library() -> Any:
    """pyogrio, which comes with the extra."""
    return extra("pyogrio", "maps", "Shapefiles and GeoPackage files")


@contextmanager
def plain_path(file: Path) -> Iterator[Path]:
    """The file, or a copy if pyogrio would cut its path like a URL, at ``!`` or ``;``."""
    file, as_gdal_path = file.absolute(), library().util.vsi_path
    if as_gdal_path(str(file)) == str(file):
        yield file
        return
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "map").with_suffix(file.suffix)
        if as_gdal_path(str(copy)) != str(copy):
            raise OSError(f"GDAL cannot use the folder {folder}; set TMPDIR to a plainer name")
        for suffix in (file.suffix, *_COMPANIONS):
            with suppress(FileNotFoundError):
                shutil.copyfile(file.with_suffix(suffix), copy.with_suffix(suffix))
        yield copy


def header(file: Path) -> bytes:
    """The first bytes of a file, which tell its format."""
    with file.open("rb") as stream:
        return stream.read(_SHAPEFILE_LENGTH.stop)


@contextmanager
def _opened(kind: str, file: Path, start: bytes) -> Iterator[Path]:
    with plain_path(file) as path, decoding(kind), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about ring order, measures and such, which we handle
        if not header(file).startswith(start):
            raise ValueError
        yield path


def _has_part(file: Path, suffix: str) -> bool:
    return any(file.with_suffix(each).exists() for each in (suffix, suffix.upper()))


def _read(path: Path, key: str | None, **options: Any) -> Layer:
    """A layer, with its primary key as the attribute named ``key``."""
    read = partial(library().raw.read, path, **options)
    about, ids, shapes, fields = read(force_2d=True, datetime_as_string=True, return_fids=True)
    columns = {key: ids.tolist()} if key else {}
    for name, field, dtype in zip(about["fields"], fields, about["dtypes"], strict=True):
        columns[str(name)] = values = _values(field, dtype)
        if field.dtype == np.float64 and (np.abs(field) >= _EXACT_FLOATS).any():
            # Whole numbers come as such once the nulls are left out. ADJUST_TYPE, which does the
            # same for a shapefile's 19 digits, would crash on a file that failed the first reading.
            rows = np.flatnonzero(~np.isnan(field))
            (exact,) = read(columns=[name], fids=ids[rows], read_geometry=False, ADJUST_TYPE="YES")[
                3
            ]
            for row, value in zip(rows, exact.tolist(), strict=True):
                values[row] = value
    attributes = [{name: columns[name][row] for name in columns} for row in range(len(shapes))]
    geometries = shapely.from_wkb(shapes, on_invalid="fix")
    for row in np.flatnonzero(shapely.is_missing(geometries) & shapes.astype(bool))[:1]:
        raise ValueError(f"the shape of feature {row} cannot be read; convert it to polygons")
    is_unnamed = '["undefined geographic' in (about["crs"] or "")[:40].lower()  # srs_id 0
    return Layer(geometries, attributes, None if is_unnamed else about["crs"])


def _values(field: np.ndarray, dtype: str) -> list[Any]:
    """Python's own values. Whole numbers and truth values come as floats where any is null."""
    if field.dtype.kind != "f":
        return field.tolist()
    convert = {"i": int, "b": bool}.get(np.dtype(dtype).kind, float)
    return [None if math.isnan(value) else convert(value) for value in field.tolist()]
