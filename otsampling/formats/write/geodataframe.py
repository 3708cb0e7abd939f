"""The rows of a map as a GeoDataFrame."""

from typing import Any

from otsampling import _checks
from otsampling.formats.read.source import extra
from otsampling.formats.write.csv import unused_name
from otsampling.formats.write.geojson import is_wgs84, map_rows
from otsampling.render.samples import as_samples


def geodataframe(result: Any, cells: bool) -> Any:
    """One row for each site, with its cell or its point."""
    _checks.choice("cells", cells, (False, True))
    samples = as_samples(result)
    if samples.dimension != 2:
        raise ValueError("to_geodataframe needs a planar target or a map; use points and masses")
    geopandas = extra("geopandas", "geopandas", "GeoDataFrames")
    import pandas as pd

    rows = map_rows(samples, cells)
    table = pd.DataFrame(rows.columns)
    for name in dict.fromkeys(name for record in rows.attributes for name in record):
        values = pd.Series([record.get(name) for record in rows.attributes], dtype=object)
        # pandas' own arrays keep whole numbers exact beside nulls.
        column = pd.array(values.to_numpy()) if values.hasnans else values.infer_objects().array
        table[name] = column.take(rows.feature)
    geometry = unused_name("geometry", table)
    table[geometry] = rows.layers["cell" if cells else "point"]
    crs = None if isinstance(rows.crs, str) else "EPSG:4326" if is_wgs84(rows.crs) else rows.crs
    return geopandas.GeoDataFrame(table, geometry=geometry, crs=crs)
