"""GeoJSON out: points and valid cells, in the coordinate system of the input."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import orjson
import shapely

from otsampling._types import Geometries, Indices
from otsampling.formats.write.csv import unused_name
from otsampling.formats.write.digits import ROWS_AT_ONCE, texts
from otsampling.geometry.outlines import mended
from otsampling.maps.projection import UNDEFINED_CARTESIAN
from otsampling.render.samples import Samples
from otsampling.render.style import Style


class Rows(NamedTuple):
    """One row for each site."""

    layers: dict[str, Geometries]
    """The geometries of each kind: "point", and perhaps "cell"."""
    columns: dict[str, np.ndarray]
    feature: Indices
    """Which of the attributes belong to each row."""
    attributes: Sequence[Mapping[str, Any]]
    crs: Any
    """A pyproj CRS, `UNDEFINED_CARTESIAN`, or None for bare points, whose system is unknown."""


def write(samples: Samples, path: Path, style: Style) -> None:
    """One collection, in which the property ``kind`` tells the cells from the points."""
    rows = map_rows(samples, style.cells)
    head: dict[str, Any] = {"type": "FeatureCollection"}
    if name := _crs_name(rows):
        head["crs"] = {"type": "name", "properties": {"name": name}}
    with path.open("wb") as stream:
        stream.write(orjson.dumps(head)[:-1] + b',"features":[')
        for number, batch in enumerate(_feature_batches(rows)):
            stream.write((b",\n" if number else b"\n") + b",\n".join(batch))
        stream.write(b"\n]}\n")


def map_rows(samples: Samples, cells: bool) -> Rows:
    points = np.concatenate(samples.sets)
    layers, columns = {"point": shapely.points(points)}, {"site": np.arange(len(points))}
    if samples.results:
        columns["mass"] = np.concatenate([result.masses for result in samples.results])
        if cells:
            shapes = mended(np.concatenate([result.cells for result in samples.results]))
            layers = {"cell": shapely.orient_polygons(shapes)} | layers  # drawn under the points
    theirs = {name for record in samples.attributes for name in record}
    records = samples.attributes or [{}] * len(samples.sets)
    if samples.classes:
        columns["class"] = np.repeat(np.arange(len(samples.classes)), samples.class_sizes)
    if samples.named:
        key, pairs = unused_name("class_name", theirs), zip(records, samples.class_of, strict=True)
        records = [{key: samples.classes[number], **record} for record, number in pairs]
    projection = samples.targets[0].frame.projection if samples.targets else None
    crs = getattr(getattr(projection, "system", None), "crs", None)
    return Rows(
        layers,
        {unused_name(name, theirs): column for name, column in columns.items()},
        np.repeat(np.arange(len(samples.sets)), [len(points) for points in samples.sets]),
        records,
        crs or (UNDEFINED_CARTESIAN if samples.targets else None),
    )


def is_wgs84(crs: Any) -> bool:
    return bool(crs.equals("OGC:CRS84", ignore_axis_order=True))


def _crs_name(rows: Rows) -> str | None:
    """How GeoJSON names a system that is not its default one, or longitudes past ±180."""
    if (crs := rows.crs) is None or isinstance(crs, str):
        return crs
    if is_wgs84(crs):
        reach = max(np.abs(shapely.total_bounds(each)).max() for each in rows.layers.values())
        return "urn:ogc:def:crs:OGC:1.3:CRS84" if reach > 180 else None
    authority = crs.to_authority(min_confidence=90)
    return "urn:ogc:def:crs:{}::{}".format(*authority) if authority else str(crs.to_wkt())


def _feature_batches(rows: Rows) -> Iterator[list[bytes]]:
    kind_name = unused_name("kind", {name for record in rows.attributes for name in record})
    numbers = "".join(f',"{name}":%b' for name in rows.columns)
    records = [
        b"," + orjson.dumps(plain_value(record))[1:] if record else b"}"
        for record in rows.attributes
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


def _geometry_texts(geometries: Geometries) -> list[bytes]:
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


def plain_value(value: Any) -> Any:
    """A value that JSON can hold. What it cannot, such as bytes or a huge number, becomes text."""
    if isinstance(value, Mapping):
        return {plain_value(key): plain_value(item) for key, item in value.items()}
    if isinstance(value, list | np.ndarray):
        return [plain_value(item) for item in list(value)]
    if isinstance(value, np.generic):
        return plain_value(value.item())
    if value is None or isinstance(value, float) or (isinstance(value, int) and abs(value) < 2**63):
        return value
    return value.hex() if isinstance(value, bytes) else str(value).encode(errors="replace").decode()
