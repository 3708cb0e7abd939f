"""GeoPackage out: the rows of GeoJSON, in an SQLite database that may hold other layers too."""

import shutil
import sqlite3
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import shapely

from otsampling.formats.atomic import PathLike
from otsampling.formats.read import gdal
from otsampling.formats.write.csv import unused_name
from otsampling.formats.write.geojson import Rows, is_wgs84, map_rows, plain_value
from otsampling.render.samples import Samples
from otsampling.render.style import Style

_LAYERS = ("cells", "points")
_GEOPACKAGE_VERSION = "1.2"  # GDAL before 3.7, as in many a QGIS, warns about later ones


def write(samples: Samples, path: Path, style: Style) -> None:
    """The layers ``points`` and ``cells``, beside any others that the file holds."""
    rows = map_rows(samples, style.cells)
    fields = {name: np.ma.asarray(column) for name, column in rows.columns.items()}
    for name in dict.fromkeys(name for record in rows.attributes for name in record):
        values = _field([record.get(name) for record in rows.attributes])
        fields[unused_name(name, fields)] = values[rows.feature]
    with gdal.plain_path(path) as plain:
        with _keeping_other_layers(plain):
            for kind in rows.layers:
                _write_layer(plain, kind, rows, fields)
        if plain != path.absolute():
            shutil.copyfile(plain, path)


def _write_layer(path: Path, kind: str, rows: Rows, fields: dict[str, np.ma.MaskedArray]) -> None:
    pyogrio, crs = gdal.library(), rows.crs
    key, geometry = unused_name("fid", fields), unused_name("geom", fields)
    if not (crs is None or isinstance(crs, str)):
        crs = "EPSG:4326" if is_wgs84(crs) else crs.to_wkt()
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
                crs=crs,
                dataset_options={"VERSION": _GEOPACKAGE_VERSION},
                layer_options={
                    "FID": key,
                    "GEOMETRY_NAME": geometry,
                    "DESCRIPTION": _description({key, geometry, *fields}),
                },
            )
        except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
            raise OSError(str(error)) from error


def _field(values: list[Any]) -> np.ma.MaskedArray:
    """A column of the narrowest type that holds all values; nulls are masked."""
    values = plain_value(values)
    kinds = {type(value) for value in values if value is not None}
    missing = [value is None for value in values]
    if kinds in ({bool}, {int}, {float}, {int, float}):
        dtype = float if float in kinds else kinds.pop()
        return np.ma.array([value or 0 for value in values], dtype=dtype, mask=missing)
    words = [value if isinstance(value, str) else orjson.dumps(value).decode() for value in values]
    return np.ma.array(words, dtype=object, mask=missing)


def check_destination(path: PathLike) -> None:
    """Refuse a file in which saving would replace a layer that we did not write."""
    gdal.library()
    file = Path(path).expanduser().absolute()
    if not _is_database(file):
        return
    try:
        with closing(sqlite3.connect(f"{file.as_uri()}?immutable=1", uri=True)) as database:
            foreign = [name for name in _LAYERS if not _is_replaceable(database, name)]
    except sqlite3.Error as error:
        raise ValueError(f"cannot write {path}: {error}; choose another name") from None
    if foreign:
        raise ValueError(
            f"cannot write {path}: it holds another program's layer {foreign[0]!r}, or ours with "
            "other columns; rename that layer, or choose another file"
        )


def _description(columns: set[str]) -> str:
    """Marks a layer as ours, for as long as it has the columns that we wrote."""
    return f"Written by otsampling, with the columns {', '.join(sorted(columns))}"


def _is_replaceable(database: sqlite3.Connection, layer: str) -> bool:
    if not (columns := _columns(database, layer)):
        return True
    marks = database.execute("SELECT description FROM gpkg_contents WHERE table_name = ?", [layer])
    if (mark := marks.fetchone()) is None:
        return False
    if mark[0] == _description(columns):
        return True
    # Version 0.1.0 left no mark. Without attributes, its layers hold only sites counted from 0.
    if columns - {"mass"} != {"fid", "geom", "site"}:
        return False
    return not database.execute(f"SELECT 1 FROM {layer} WHERE site IS NOT fid - 1").fetchone()


@contextmanager
def _keeping_other_layers(draft: Path) -> Iterator[None]:
    """Drop our former layers from a draft, and see that the block loses no other table."""
    try:
        others = _drop_our_layers(draft) if _is_database(draft) else set()
        if not others:
            draft.unlink(missing_ok=True)
        yield
        with closing(sqlite3.connect(draft)) as database:
            if not others <= _tables(database):  # pyogrio starts afresh if it cannot update a file
                raise OSError("its other layers cannot be kept; choose another name")
    except sqlite3.Error as error:
        raise OSError(str(error)) from error


def _drop_our_layers(draft: Path) -> set[str]:
    """Returns the tables that are left."""
    with closing(sqlite3.connect(draft)) as database, database:
        for name in _LAYERS:
            for column in _columns(database, name):
                if column.rstrip("_") == "geom":
                    database.execute(f"DROP TABLE IF EXISTS rtree_{name}_{column}")
            database.execute(f"DROP TABLE IF EXISTS {name}")
        for table in _tables(database):
            if table.startswith("gpkg_") and "table_name" in _columns(database, table):
                quoted = table.replace('"', '""')
                database.execute(
                    f'DELETE FROM "{quoted}" WHERE lower(table_name) IN (?, ?)', _LAYERS
                )
        return _tables(database)


def _is_database(file: Path) -> bool:
    return file.is_file() and gdal.header(file).startswith(gdal.GEOPACKAGE_START)


def _tables(database: sqlite3.Connection) -> set[str]:
    return {
        name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type='table'")
    }


def _columns(database: sqlite3.Connection, table: str) -> set[str]:
    return {name for (name,) in database.execute("SELECT name FROM pragma_table_info(?)", [table])}
