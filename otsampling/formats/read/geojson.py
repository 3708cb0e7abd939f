"""GeoJSON in: a collection, a feature or a bare geometry, with the older ``crs`` member too."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from otsampling._quoting import quoted
from otsampling.geometry.outlines import check_coordinates
from otsampling.maps.features import Layer
from otsampling.maps.projection import UNDEFINED_CARTESIAN
from otsampling.maps.system import OVERSHOOT

_WITH_AREA = ("Polygon", "MultiPolygon", "GeometryCollection")
_WITHOUT_AREA = ("Point", "MultiPoint", "LineString", "MultiLineString")


def read_layer(file: Path) -> Layer:
    """The polygons and properties of every feature."""
    try:
        document = json.loads(file.read_bytes())
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ValueError(f"line {line} is not UTF-8, as GeoJSON must be; save it so") from None
    except json.JSONDecodeError as error:
        raise ValueError(f"this is not JSON, or it is damaged or cut short ({error})") from None
    match document:
        case {"type": "FeatureCollection", "features": list(features)} | list(features):
            pass
        case {"type": "Topology"}:
            raise ValueError("this is TopoJSON; convert it to GeoJSON")
        case {"type": str()}:
            features = [document]
        case _:
            raise ValueError("this is JSON, but not GeoJSON: it has no type")
    geometries, attributes = [], []
    for number, feature in enumerate(features):
        is_feature = isinstance(feature, dict) and feature.get("type", "Feature") == "Feature"
        try:
            polygons = _polygons(feature.get("geometry") if is_feature else feature)
        except ValueError as error:
            raise ValueError(f"feature {number}: {error}") from None
        geometries.append(polygons[0] if len(polygons) == 1 else shapely.MultiPolygon(polygons))
        attributes.append(_attributes(feature) if is_feature else {})
    crs = _named_crs(document) or _shared_crs(features)
    # Our own results name their system once they pass ±180, except planar ones of version 0.1.0.
    if not crs and attributes and {"kind", "site", "mass"} <= set(attributes[0]):
        reach = np.abs(shapely.get_coordinates(geometries)[:, 0]).max(initial=0)
        crs = UNDEFINED_CARTESIAN if reach > 180 + OVERSHOOT else None
    return Layer(geometries, attributes, crs)


def _attributes(feature: dict[str, Any]) -> dict[str, Any]:
    properties = feature.get("properties")
    identifier = {"id": feature["id"]} if "id" in feature else {}
    return identifier | (properties if isinstance(properties, dict) else {})


def _polygons(geometry: Any) -> list[shapely.Polygon]:
    match geometry:
        case None:
            return []
        case {"type": "Polygon", "coordinates": list(rings)}:
            shell, *holes = [_ring(ring) for ring in rings if ring != []] or [None]
            return [] if shell is None else [shapely.polygons(shell, holes or None)]
        case {"type": "MultiPolygon", "coordinates": list(parts)}:
            members = [{"type": "Polygon", "coordinates": rings} for rings in parts]
        case {"type": "GeometryCollection", "geometries": list(members)}:
            pass
        case {"type": kind} if kind in _WITHOUT_AREA:
            return []
        case {"type": kind} if kind not in _WITH_AREA:
            raise ValueError(
                f"the type {str(kind)[:40]!r} is unknown here; GeoJSON spells its types exactly "
                "as in 'Feature', 'Polygon' and 'MultiPolygon'"
            )
        case _:
            raise ValueError(f"{quoted(str(geometry))} is not a GeoJSON geometry")
    return [polygon for member in members for polygon in _polygons(member)]


def _ring(positions: Any) -> shapely.LinearRing:
    try:
        points = np.array([position[:2] for position in positions], dtype=np.float64)
    except (TypeError, ValueError, KeyError, OverflowError):
        points = np.empty(0)
    if points.shape[1:] != (2,) or len(points) < 3:
        raise ValueError(
            f"a ring must list three or more [x, y] of numbers; got {quoted(str(positions))}"
        )
    check_coordinates(points)
    return shapely.linearrings(points)


def _shared_crs(features: list[Any]) -> Any:
    """The system that the features name themselves, as PostGIS writes it in each geometry."""
    holders: list[Any] = [each for each in features if isinstance(each, dict)]
    holders += [each.get("geometry") for each in holders]
    names = {_named_crs(each) for each in holders if isinstance(each, dict) and "crs" in each}
    if len(names - {None}) > 1:
        raise ValueError("the features name different coordinate systems; transform them to one")
    return max(names - {None}, default=None)


def _named_crs(document: Any) -> Any:
    match document:
        case {"crs": {"properties": {"name": str(name)}} | str(name)}:
            return name
        case {"crs": {"type": "EPSG", "properties": {"code": code}}}:
            return f"EPSG:{code}"
        case {"crs": {"type": kind}}:
            return f"a crs of type {kind}"  # a link, which is never followed: the user must say
    return None
