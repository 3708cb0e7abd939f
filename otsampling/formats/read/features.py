"""The features of a map file that the user asked for."""

import math
import shutil
import tempfile
import zipfile
from collections.abc import Mapping, Sequence
from numbers import Real
from pathlib import Path, PurePosixPath
from typing import Any, cast

from otsampling import _checks
from otsampling._types import Density, Function, Seed
from otsampling.formats.atomic import PathLike
from otsampling.formats.read import gdal, geojson, objects
from otsampling.formats.read.geotiff.detection import RasterFile
from otsampling.formats.read.source import check_size, decoding
from otsampling.maps.attribute import attribute_target
from otsampling.maps.by_feature import Allocation
from otsampling.maps.features import Features, Layer
from otsampling.targets.base import GeoFrame, Target


def sample_features(
    path: PathLike | GeoFrame,
    counts: str | int | Sequence[str],
    *,
    per_point: float = 1,
    density: Function | None = None,
    crs: Any = None,
    where: Mapping[str, Any] | None = None,
    layer: str | None = None,
    antimeridian: str | None = None,
    rng: Seed = None,
    **options: Any,
) -> Any:
    """Sample the features of a map one by one, keeping their attributes.

    Parameters
    ----------
    path : str, path or GeoDataFrame
        GeoJSON, a shapefile, a GeoPackage, a zip file, or the features themselves.
    counts : str, int or list of str
        The attribute that holds each feature's number of points, or one number for all. A feature
        whose count is null gets none. Several attributes give classes that avoid one another;
        they may also be one text, with commas between them.
    per_point : float
        How much of that attribute one point stands for. Remainders are carried among neighbouring
        features, so that the total is right.
    density : function, optional
        A density within each feature, of the map's coordinates.
    crs, where, layer, antimeridian : optional
        As for `read_target`.
    rng : int or Generator, optional
    **options
        Passed to `sample`, or with several attributes to `sample_classes`.

    Returns
    -------
    FeatureSamples
        For several attributes, a dict with one for each.
    """
    if not (isinstance(per_point, Real) and 0 < float(per_point) < math.inf):
        raise ValueError(f"per_point must be a positive number; got {per_point!r}")
    if not (density is None or callable(density)):
        raise ValueError("density must be a function here: an image has no place on each feature")
    names = list(counts) if isinstance(counts, list | tuple) else None
    if names is not None and not 0 < len({n for n in names if isinstance(n, str)}) == len(names):
        raise ValueError(f"counts must name each attribute once; got {counts!r}")
    generator = _checks.generator(rng)
    with objects.opening(path) as file:
        features = read_map(file, crs, where, layer, antimeridian)
        if isinstance(counts, str) and "," in counts and not _is_attribute(counts, features):
            names = list(dict.fromkeys(name.strip() for name in counts.split(",")))
        allocation = Allocation(features, names or [cast(str, counts)], per_point)
    classes = allocation.sample(density, generator, **options)
    return dict(zip(names, classes, strict=True)) if names else classes[0]


def _is_attribute(name: str, features: Features) -> bool:
    return name.casefold() in {key.casefold() for record in features.attributes for key in record}


def merged(features: Features, density: Density | RasterFile) -> Target:
    """One target for all features. Text names the attribute that is their density."""
    if isinstance(density, str):
        return attribute_target(features, density)
    if getattr(density, "ndim", None) == 1 or len(getattr(density, "columns", ())) == 1:
        raise ValueError("for one value a feature, give density the name of its column, as text")
    outline = features.outline()
    if not isinstance(density, RasterFile):
        return features.target(outline, density)
    from otsampling.formats.read.geotiff.raster import under_raster

    return under_raster(outline, features.projection(outline), density)


def read_map(
    file: Path | GeoFrame,
    crs: Any,
    where: Mapping[str, Any] | None,
    layer: str | None,
    antimeridian: str | None,
) -> Features:
    """Read GeoJSON, a shapefile, a GeoPackage, or a zip file that holds one of them."""
    if not isinstance(file, Path) and (layer is not None or objects.kind_of_object(file) != "map"):
        raise ValueError("give a map file, or else a GeoDataFrame or GeoSeries and no layer")
    found = _read_layer(file, layer) if isinstance(file, Path) else objects.layer_of(file)
    return Features.of(found, crs, antimeridian).select(where)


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
