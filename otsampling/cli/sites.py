"""A table of points, brought into the coordinates of a target."""

from pathlib import Path
from typing import Any

import numpy as np

from otsampling import _checks
from otsampling.cli.options import Table
from otsampling.formats.read.points import PointTable
from otsampling.samplers.start import stratified_points
from otsampling.targets.base import Target

_MAPS = ".gpkg", ".shp", ".geojson", ".json", ".topojson", ".fgb", ".kml", ".kmz", ".gml", ".wkt"


def read_sites(table: Table, path: Path, target: Target) -> tuple[PointTable, str | None]:
    """`on_map` for a file. On a flat mesh, points lose the axis that the mesh lost."""
    if path.suffix.lower() in _MAPS:
        raise ValueError(
            f"{path}: it is a map, not a table of points; export its points as CSV, as with "
            "ogr2ogr -lco GEOMETRY=AS_XY points.csv FILE"
        )
    if not target.embedding or target.embedding.axis == 2:
        return on_map(table.read(path, target.dimension), target)
    sites = table.read(path, None)
    if sites.points.shape[1] == 3:
        sites = sites._replace(points=np.delete(sites.points, target.embedding.axis, axis=1))
    return sites, None


def around_fixed(table: PointTable, n: int, target: Target, seed: int) -> dict[str, Any]:
    """The options of `sample` that keep a table's sites and add others, of their mean mass."""
    sites = table.single()
    _checks.within_limit("n", n, _checks.MAX_POINTS)
    if n <= len(sites):
        raise ValueError(f"-n counts the {len(sites):,} sites of --fixed too, so it must be larger")
    if sites.shape[1] != target.dimension:
        raise ValueError(f"{table.path}: give the {target.dimension} coordinates with --columns")
    added = stratified_points(target, _checks.masses(None, n - len(sites)), _checks.generator(seed))
    masses = None if table.masses is None else np.pad(table.masses, (0, len(added)), mode="mean")
    return {"init": np.vstack([sites, added]), "fixed": np.arange(n) < len(sites), "masses": masses}


def on_map(table: PointTable, target: Target) -> tuple[PointTable, str | None]:
    """The table in the target's coordinates, and a note for the summary if it was converted."""
    system = getattr(target.frame.projection, "system", None)
    if system is None or not system.is_on_earth or system.in_degrees or table.points.shape[1] != 2:
        return table, None
    could_be_degrees = (np.abs(table.points) <= (360, 90)).all(axis=1)
    if not could_be_degrees.any():
        return table, None
    import pyproj

    transformer = pyproj.Transformer.from_crs("OGC:CRS84", system.crs, always_xy=True)
    points = np.column_stack(transformer.transform(*table.points.T))
    if not table.columns.in_degrees:
        swapped = np.column_stack(transformer.transform(*table.points.T[::-1]))
        lower, upper = np.reshape(target.bounds, (2, 2))
        as_given, *converted = (
            ((lower <= each) & (each <= upper)).all(axis=1).any()
            for each in (table.points, points, swapped)
        )
        if could_be_degrees.all() and any(converted) and not as_given:
            raise ValueError(
                f"{table.path}: the points lie on the map only as degrees, but it is in "
                f"{system.crs.name}; head the columns lon and lat, and pick lon first"
            )
        return table, None
    if not (placed := could_be_degrees & np.isfinite(points).all(axis=1)).all():
        longitude, latitude = table.points[placed.argmin()]
        raise ValueError(
            f"{table.path}: longitude {longitude:g}, latitude {latitude:g} has no place in "
            f"{system.crs.name}; mend or delete that row"
        )
    return table._replace(points=points), "longitudes and latitudes converted from WGS 84"
