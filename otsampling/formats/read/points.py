"""Point sets from tables of text and from NPY files."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from otsampling import _checks
from otsampling._types import Floats, Indices
from otsampling.formats.atomic import PathLike
from otsampling.formats.read.source import decoding, reading, text_of
from otsampling.formats.read.table.columns import Column, Columns, choose_columns
from otsampling.formats.read.table.layout import find_layout
from otsampling.formats.read.table.values import read_values


class PointTable(NamedTuple):
    """The rows of a file of points, each with the number of its set, from 0."""

    path: PathLike
    points: Floats
    masses: Floats | None
    set_of: Indices
    columns: Columns

    def single(self) -> Floats:
        """The points of a file that holds one set."""
        if count := int(self.set_of.max()):
            raise ValueError(
                f"{self.path}: the file holds {count + 1} point sets where one is wanted; "
                "read_points(path, sets=True) reads them all"
            )
        return self.points

    def by_set(self, rows: Floats) -> Floats:
        """Values of the rows, with a first axis for the sets."""
        sizes = np.bincount(self.set_of)
        if sizes.min() != sizes.max():
            raise ValueError(
                f"{self.path}: its sets have from {sizes.min()} to {sizes.max()} points; "
                "put sets of different sizes in files of their own"
            )
        return rows[np.argsort(self.set_of, kind="stable")].reshape(len(sizes), -1, *rows.shape[1:])


def read_points(
    path: PathLike,
    *,
    columns: Sequence[Column] | None = None,
    mass: Column | None = None,
    sets: bool = False,
    decimal: str | None = None,
    delimiter: str | None = None,
    encoding: str | None = None,
    header: bool | None = None,
) -> Floats | tuple[Floats, Floats]:
    """Read points from a table of text or an NPY file.

    Titles, comments and empty rows are skipped, and a bad row is named by its line number.

    Parameters
    ----------
    path : str or path
    columns : sequence of str or int, optional
        The coordinates, by heading or by position from 0. By default they are the columns
        headed x, y and z (or longitude and latitude, or x0, x1, …), or else all that hold numbers.
    mass : str, int or True, optional
        Return masses too: from this column or, if True, from the one headed "mass", which
        without headings is the last.
    sets : bool
        Read several sets of equal size. A column headed "set" tells them apart, or a line with
        only ``#`` between them, or the first of three axes of an NPY array.
    decimal, delimiter, encoding : str, optional
        Such as ",", ";" and "cp1252", for a file that leaves them open. " " stands for spaces.
    header : bool, optional
        Whether the first row holds headings, where these are numbers.

    Returns
    -------
    points : ndarray
        Of shape (n, d), or (count, n, d) with ``sets``.
    masses : ndarray
        Only with ``mass``. Of shape (n,), or (count, n).
    """
    mass = False if mass is None else mass
    form = {"decimal": decimal, "delimiter": delimiter, "encoding": encoding, "header": header}
    table = read_table(path, None, columns=columns, mass=mass, sets=sets, **form)
    points = table.by_set(table.points) if sets else table.single()
    if table.masses is None:
        return points
    return points, table.by_set(table.masses) if sets else table.masses


def read_table(path: PathLike, dimension: int | None = None, **options: Any) -> PointTable:
    """With the options of `read_points`, but a column headed "mass" is taken unasked."""
    columns, mass, decimal, header = map(options.get, ("columns", "mass", "decimal", "header"))
    _checks.choice("decimal", decimal, (None, ".", ","))
    _checks.choice("header", header, (None, True, False))
    with reading(path) as file:
        if file.suffix.lower() == ".npy":
            array, set_of = _array(file)
            width = array.shape[1]
            chosen = choose_columns((), [""] * width, range(width), columns, mass, dimension)
            values = array[:, chosen.wanted]
        else:
            with text_of(file, options.get("encoding")) as text:
                layout = find_layout(text, options.get("delimiter"), decimal, header)
                _, cells, _, numeric = layout.typical
                chosen = choose_columns(layout.header, cells, numeric, columns, mass, dimension)
                if columns is not None and not options.get("sets") and chosen.set not in numeric:
                    chosen = chosen._replace(set=None)  # a text column that was not asked for
                values, labels = read_values(layout, chosen, decimal)
            _checks.within_limit("the number of points", len(values), _checks.MAX_POINTS)
            _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
            set_of = np.argsort(np.argsort(first))[inverse]
    points = np.ascontiguousarray(values[:, : chosen.dimension])
    masses = values[:, -1].copy() if len(chosen.wanted) > chosen.dimension else None
    return PointTable(path, points, masses, set_of, chosen)


def _array(file: Path) -> tuple[Floats, Indices]:
    """The rows of an NPY file, and the set of each."""
    with decoding("an NPY file of numbers"):
        stored = np.lib.format.open_memmap(file, mode="r")  # so that sizes are checked first
    if not (1 <= stored.ndim <= 3 and stored.size):
        raise ValueError(f"points must have shape (n, d) or (count, n, d); got {stored.shape}")
    shape = stored.shape if stored.ndim > 1 else (*stored.shape, 1)
    _checks.within_limit("the number of points", stored.size // shape[-1], _checks.MAX_POINTS)
    rows = _checks.numbers("points", stored).reshape(-1, shape[-1])
    return rows, np.arange(len(rows)) // shape[-2]
