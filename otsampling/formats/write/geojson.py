"""GeoJSON and GeoPackage out: points and valid cells, in the coordinate system of the input."""

import shutil
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import orjson
import shapely

from otsampling._types import Array
from otsampling.formats.write.digits import ROWS_AT_ONCE, texts
from otsampling.maps import gdal, geopackage
from otsampling.maps.projection import UNDEFINED_CARTESIAN
from otsampling.geometry.outlines import mended
from otsampling.render.samples import Subject

_GEOPACKAGE_VERSION = "1.2"  # GDAL before 3.7, as in many a QGIS, warns about later ones


class Rows(NamedTuple):
    """One row for each site."""

    layers: dict[str, Array]
    """The geometries of each kind: "point", and perhaps "cell"."""
    columns: dict[str, Array]
    feature: Array
    """Which of the attributes belong to each row."""
    attributes: Sequence[Mapping[str, Any]]
    crs: Any
    """A pyproj CRS, `UNDEFINED_CARTESIAN`, or None for bare points, whose system is unknown."""


def write_geojson(subject: Subject, path: Path, *, cells: bool) -> None:
    """One collection, in which the property ``kind`` tells the cells from the points."""
    rows = _rows(subject, cells)
    head: dict[str, Any] = {"type": "FeatureCollection"}
    if name := _crs_name(rows.crs):
        head["crs"] = {"type": "name", "properties": {"name": name}}
    with path.open("wb") as stream:
        stream.write(orjson.dumps(head)[:-1] + b',"features":[')
        for number, batch in enumerate(_feature_batches(rows)):
            stream.write((b",\n" if number else b"\n") + b",\n".join(batch))
        stream.write(b"\n]}\n")


def write_geopackage(subject: Subject, path: Path, *, cells: bool) -> None:
    """The layers ``points`` and ``cells``, beside any others that the file holds."""
    rows = _rows(subject, cells)
    fields = {name: np.ma.asarray(column) for name, column in rows.columns.items()}
    for name in dict.fromkeys(name for record in rows.attributes for name in record):
        values = _field([record.get(name) for record in rows.attributes])
        fields[_unused(name, fields)] = values[rows.feature]
    with gdal.plain_path(path) as plain:
        with geopackage.keeping_other_layers(plain):
            for kind in rows.layers:
                _write_layer(plain, kind, rows, fields)
        if plain != path.absolute():
            shutil.copyfile(plain, path)


def _write_layer(path: Path, kind: str, rows: Rows, fields: dict[str, np.ma.MaskedArray]) -> None:
    pyogrio = gdal.library()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "'crs' was not provided")
        try:
            pyogrio.raw.write(
                str(path),
                shapely.to_wkb(rows.layers[kind]),
                [field.data for field in fields.values()],
                list(fields),
                field_mask=[np.ma.getmaskarray(field) for field in fields.values()],
                layer=f"{kind}s",
                driver="GPKG",
                geometry_type="Point" if kind == "point" else "MultiPolygon",
                promote_to_multi=kind == "cell",
                crs=_crs_definition(rows.crs),
                dataset_options={"VERSION": _GEOPACKAGE_VERSION},
                layer_options={
                    "FID": _unused("fid", fields),
                    "GEOMETRY_NAME": _unused("geom", fields),
                },
            )
        except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
            raise OSError(str(error)) from error


def _rows(subject: Subject, cells: bool) -> Rows:
    points = np.concatenate(subject.sets)
    layers, columns = {"point": shapely.points(points)}, {"site": np.arange(len(points))}
    if subject.results:
        columns["mass"] = np.concatenate([result.masses for result in subject.results])
        if cells:
            shapes = mended(np.concatenate([result.cells for result in subject.results]))
            layers = {"cell": shapely.orient_polygons(shapes)} | layers  # drawn under the points
    theirs = {name for record in subject.attributes for name in record}
    projection = subject.targets[0].frame.projection if subject.targets else None
    crs = getattr(getattr(projection, "system", None), "crs", None)
    return Rows(
        layers,
        {_unused(name, theirs): column for name, column in columns.items()},
        np.repeat(np.arange(len(subject.sets)), [len(points) for points in subject.sets]),
        subject.attributes or [{}],
        crs or (UNDEFINED_CARTESIAN if subject.targets else None),
    )


def _unused(name: str, taken: Iterable[str]) -> str:
    """A name that differs from those taken by more than case, as SQLite needs."""
    folded = {other.casefold() for other in taken}
    while name.casefold() in folded:
        name += "_"
    return name


def _is_wgs84(crs: Any) -> bool:
    return bool(crs.equals("OGC:CRS84", ignore_axis_order=True))


def _crs_definition(crs: Any) -> str | None:
    """How GDAL is told a system."""
    if crs is None or isinstance(crs, str):
        return crs
    return "EPSG:4326" if _is_wgs84(crs) else str(crs.to_wkt())


def _crs_name(crs: Any) -> str | None:
    """How GeoJSON names a system that is not its default one."""
    if crs is None or isinstance(crs, str):
        return crs
    if _is_wgs84(crs):
        return None
    authority = crs.to_authority(min_confidence=90)
    return "urn:ogc:def:crs:{}::{}".format(*authority) if authority else str(crs.to_wkt())


def _feature_batches(rows: Rows) -> Iterator[list[bytes]]:
    kind_name = _unused("kind", {name for record in rows.attributes for name in record})
    numbers = "".join(f',"{name}":%b' for name in rows.columns)
    records = [
        b"," + orjson.dumps(_plain(record))[1:] if record else b"}" for record in rows.attributes
    ]
    for kind, geometries in rows.layers.items():
        template = (
            f'{{"type":"Feature","properties":{{"{kind_name}":"{kind}"{numbers}%b,"geometry":%b}}'
        ).encode()
        for start in range(0, len(geometries), ROWS_AT_ONCE):
            batch = slice(start, start + ROWS_AT_ONCE)
            values = [texts(column[batch]) for column in rows.columns.values()]
            theirs = [records[feature] for feature in rows.feature[batch].tolist()]
            shapes = _geometry_texts(geometries[batch])
            yield [template % row for row in zip(*values, theirs, shapes, strict=True)]


def _geometry_texts(geometries: Array) -> list[bytes]:
    """Several times as fast as `shapely.to_geojson`, to which the rare shapes are left."""
    coordinates = shapely.get_coordinates(geometries)
    sizes = shapely.get_num_coordinates(geometries)
    pairs = orjson.dumps(coordinates, option=orjson.OPT_SERIALIZE_NUMPY)[2:-2].split(b"],[")
    if isinstance(geometries[0], shapely.Point):
        return [b'{"type":"Point","coordinates":[%b]}' % pair for pair in pairs]
    result = [
        b'{"type":"Polygon","coordinates":[[[%b]]]}' % b"],[".join(pairs[start:stop])
        for start, stop in pairwise([0, *np.cumsum(sizes).tolist()])
    ]
    is_one_ring = shapely.get_num_coordinates(shapely.get_exterior_ring(geometries)) == sizes
    for index in np.flatnonzero(~is_one_ring | (sizes == 0)):
        result[index] = shapely.to_geojson(geometries[index]).encode() if sizes[index] else b"null"
    return result


def _plain(value: Any) -> Any:
    """A value that JSON can hold. What it cannot, such as bytes or a huge number, becomes text."""
    if isinstance(value, Mapping):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | np.ndarray):
        return [_plain(item) for item in list(value)]
    if isinstance(value, np.generic):
        return _plain(value.item())
    if value is None or isinstance(value, float) or (isinstance(value, int) and abs(value) < 2**63):
        return value
    return value.hex() if isinstance(value, bytes) else str(value).encode(errors="replace").decode()


def _field(values: list[Any]) -> np.ma.MaskedArray:
    """A column of the narrowest type that holds all values; nulls are masked."""
    values = _plain(values)
    kinds = {type(value) for value in values if value is not None}
    missing = [value is None for value in values]
    if kinds in ({bool}, {int}, {float}, {int, float}):
        dtype = float if float in kinds else kinds.pop()
        return np.ma.array([value or 0 for value in values], dtype=dtype, mask=missing)
    words = [value if isinstance(value, str) else orjson.dumps(value).decode() for value in values]
    return np.ma.array(words, dtype=object, mask=missing)
