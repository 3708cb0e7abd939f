"""Making room for our layers in a GeoPackage, which is an SQLite database that users share."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from otsampling.formats.atomic import PathLike
from otsampling.maps import gdal

_LAYERS = ("cells", "points")


def check_destination(path: PathLike) -> None:
    """Refuse a file in which saving would replace a layer that we did not write."""
    gdal.library()
    file = Path(path).expanduser().absolute()
    if not _is_database(file):
        return
    try:
        with closing(sqlite3.connect(f"{file.as_uri()}?immutable=1", uri=True)) as database:
            columns = {name: _columns(database, name) for name in _LAYERS}
    except sqlite3.Error as error:
        raise ValueError(f"cannot write {path}: {error}; choose another name") from None
    for name, found in columns.items():
        if found and "site" not in found:
            raise ValueError(
                f"cannot write {path}: it holds another program's layer {name!r}; rename that "
                "layer, or choose another file"
            )


@contextmanager
def keeping_other_layers(draft: Path) -> Iterator[None]:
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
