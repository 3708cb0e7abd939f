"""An attribute of a map's features as amounts: of points, or of a density's mass."""

import math
from contextlib import suppress
from typing import Any

import numpy as np
import shapely

from otsampling import _checks
from otsampling._quoting import quoted
from otsampling._types import Floats, Geometries
from otsampling.geometry.outlines import merge
from otsampling.maps.features import Features
from otsampling.maps.longitudes import TURN
from otsampling.targets.base import Target
from otsampling.targets.region import Region, VertexDensity
from otsampling.targets.triangulate import triangulate_each

_POLYGONAL = shapely.GeometryType.POLYGON, shapely.GeometryType.MULTIPOLYGON
_OVERLAP = 1e-9  # of a map's area: features that overlap by less do so through round-off


def attribute_target(features: Features, name: str) -> Target:
    """Each feature's amount, spread evenly over its true area. Where features overlap, they add."""
    shapes = feature_outlines(features)
    amounts = np.nan_to_num(feature_amounts(features, name, shapes))
    outline = merge(shapes)
    projection = features.projection(outline)
    overlap = shapely.area(shapes).sum() > (1 + _OVERLAP) * outline.area
    shapes, amounts = projection.forward_shapes(shapes[amounts > 0]), amounts[amounts > 0]
    values = amounts / amounts.max() / shapely.area(shapes)
    if overlap:
        shapes, values = _overlaid(shapes, values)
    corners, owner = triangulate_each(shapes)
    density = VertexDensity(corners, values[owner, None].repeat(3, axis=1))
    return Region(outline, density, projection=projection)


def _overlaid(shapes: Geometries, values: Floats) -> tuple[Geometries, Floats]:
    """The faces into which all borders cut the plane, with the sum of the values over each."""
    borders = shapely.get_parts(shapely.union_all(shapely.boundary(shapes)))
    faces = shapely.get_parts(shapely.polygonize(borders))
    shape, face = shapely.STRtree(shapely.point_on_surface(faces)).query(shapes, "contains")
    sums = np.bincount(face, values[shape], len(faces)).astype(np.float64)
    return faces[sums > 0], sums[sums > 0]


def feature_outlines(features: Features) -> Geometries:
    """The valid polygons of each feature, which may be empty."""
    outlines = np.full(len(features.geometries), shapely.Polygon())
    whole = float(np.nansum(shapely.area(features.geometries)))
    west, _, east, _ = shapely.bounds(features.geometries).T
    plain = np.isin(shapely.get_type_id(features.geometries), _POLYGONAL)
    plain &= shapely.is_valid(features.geometries)
    plain &= (east - west <= TURN / 2) | (not features.system.in_degrees)
    outlines[plain] = shapely.force_2d(features.geometries[plain])
    others = ~plain & (shapely.get_dimensions(features.geometries) == 2)
    for index in np.flatnonzero(others).tolist():
        try:
            if not features.geometries[index].is_empty:
                outlines[index] = features.outline([index], whole)
        except ValueError as error:
            raise ValueError(f"{_name(features, index)}: {error}") from None
    return outlines


def feature_amounts(features: Features, counts: str | int, outlines: Geometries) -> Floats:
    """Each feature's count, or NaN where it is null."""
    has_area = shapely.area(outlines) > 0
    if not has_area.any() and not isinstance(counts, str):
        raise ValueError("no polygon here has an area to sample")
    if not isinstance(counts, str):
        return has_area * float(_checks.integer("counts", counts, 1, _checks.MAX_POINTS))
    values = features.column(counts)
    amounts = np.array([_amount(value, counts, features, i) for i, value in enumerate(values)])
    for index in np.flatnonzero((amounts > 0) & ~has_area)[:1].tolist():
        raise ValueError(
            f"{_name(features, index)} has {counts} = {values[index]!r}, but no area to hold "
            "points; give it a polygon, clear its count, or leave it out with where"
        )
    if not (amounts > 0).any():
        raise ValueError(f"no feature gets a point: {counts} is null or 0 in all of them")
    return amounts


def _amount(value: Any, column: str, features: Features, index: int) -> float:
    if value is None or (isinstance(value, str) and not value.strip()):
        return math.nan
    with suppress(TypeError, ValueError, OverflowError):
        if not (float(value) < 0 or math.isinf(float(value))):
            return float(value)
    raise ValueError(
        f"{_name(features, index)} has {column} = {value!r}, which is no count; give it a number, "
        "0 or more, make it null, or leave it out with where"
    )


def _name(features: Features, index: int) -> str:
    """A feature by its position among those selected, and by its name if it has one."""
    record = features.attributes[index]
    names = [value for key, value in record.items() if key.casefold() == "name"]
    return f"feature {index}" + (f" ({quoted(str(names[0]))})" if names else "")
