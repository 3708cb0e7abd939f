"""The features of a map file that the user asked for."""

import shutil
import tempfile
import zipfile
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Any

from otsampling.formats.read import gdal, geojson
from otsampling.maps.features import Features
from otsampling.maps.layer import Layer
from otsampling.formats.read.source import check_size, decoding


def read_map(
    file: Path,
    crs: Any,
    where: Mapping[str, Any] | None,
    layer: str | None,
    antimeridian: str | None,
) -> Features:
    """Read GeoJSON, a shapefile, a GeoPackage, or a zip file that holds one of them."""
    return Features.of(_read_layer(file, layer), crs, antimeridian).select(where)


def _read_layer(file: Path, layer: str | None) -> Layer:
    match file.suffix.lower():
        case ".zip":
            return _read_zipped(file, layer)
        case ".gpkg":
            return gdal.read_geopackage(file, layer)
        case ".shp" | ".geojson" | ".json" if layer not in (None, file.stem):
            raise ValueError("this file is a single layer; select its features with where")
        case ".shp":
            return gdal.read_shapefile(file)
        case ".geojson" | ".json":
            return geojson.read_layer(file)
    raise ValueError("a map must be a .geojson, .json, .shp, .zip or .gpkg file")


def _read_zipped(file: Path, layer: str | None) -> Layer:
    """Unpack one map, and nothing else, under a name of our own."""
    with decoding("a zip file"):
        archive = zipfile.ZipFile(file)
    with archive, tempfile.TemporaryDirectory() as folder:
        members = {PurePosixPath(info.filename): info for info in archive.infolist()}
        main = _choose_member(list(members), layer)
        parts = {
            name.suffix.lower(): info
            for name, info in members.items()
            if name == main
            or (
                (name.parent, name.stem) == (main.parent, main.stem)
                and name.suffix.lower() in gdal.SHAPEFILE_PARTS
            )
        }
        check_size(sum(info.file_size for info in parts.values()))
        for suffix, info in parts.items():
            with (
                decoding("a zip file"),
                archive.open(info) as packed,
                Path(folder, f"map{suffix}").open("wb") as unpacked,
            ):
                shutil.copyfileobj(packed, unpacked)
        inner_layer = None if layer in (main.stem, str(main)) else layer
        return _read_layer(Path(folder, f"map{main.suffix.lower()}"), inner_layer)


def _choose_member(names: list[PurePosixPath], layer: str | None) -> PurePosixPath:
    maps = [
        name
        for name in names
        if name.suffix.lower() in (".shp", ".gpkg", ".geojson")
        and not name.name.startswith("._")  # macOS adds one such file for each real one
    ]
    if not maps:
        raise ValueError("there is no shapefile, GeoPackage or GeoJSON in this zip file")
    chosen = maps if len(maps) == 1 else [name for name in maps if layer in (name.stem, str(name))]
    if len(chosen) != 1:
        raise ValueError(f"choose a map with layer: {', '.join(map(str, maps))}")
    return chosen[0]
