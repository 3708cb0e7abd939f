"""Point sets from tables of text and from NPY files."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from otsampling import _checks
from otsampling._types import Array
from otsampling.formats.atomic import PathLike
from otsampling.formats.source import decode, decoding, reading
from otsampling.formats.table.columns import Column, choose_columns
from otsampling.formats.table.layout import TextTable


class PointTable(NamedTuple):
    """The rows of a file of points."""

    path: PathLike
    points: Array
    """(n, d)."""
    masses: Array | None
    set_of: Array
    """(n,) the set that each row belongs to, from 0."""
    has_height: bool
    """Whether a z column was left out."""

    def single(self) -> Array:
        """The points of a file that holds one set."""
        if count := int(self.set_of.max()):
            raise ValueError(
                f"{self.path}: the file holds {count + 1} point sets where one is wanted; "
                "read_points(path, sets=True) reads them all"
            )
        return self.points

    def sets(self) -> Array:
        """The points as a (count, n, d) array."""
        return self.by_set(self.points)

    def by_set(self, rows: Array) -> Array:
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
) -> Array | tuple[Array, Array]:
    """Read points from a table of text or an NPY file.

    Cells may be separated by commas, semicolons, tabs or spaces, and may have decimal commas.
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
    decimal : {".", ","}, optional
        The decimal mark, for a file that leaves it open, as when every number looks like 1,234.

    Returns
    -------
    points : ndarray
        Of shape (n, d), or (count, n, d) with ``sets``.
    masses : ndarray
        Only with ``mass``. Of shape (n,), or (count, n).
    """
    table = read_table(path, columns=columns, mass=mass, decimal=decimal)
    points = table.sets() if sets else table.single()
    if mass is None or mass is False or table.masses is None:
        return points
    return points, table.by_set(table.masses) if sets else table.masses


def read_table(
    path: PathLike,
    *,
    columns: Sequence[Column] | None = None,
    mass: Column | None = None,
    decimal: str | None = None,
    dimension: int | None = None,
) -> PointTable:
    """All that `read_points` can give, with the masses of a column headed "mass" unasked.

    Given a ``dimension``, a z column beyond it is left out, and other shapes are refused.
    """
    _checks.choice("decimal", decimal, (None, ".", ","))
    with reading(path) as file:
        if file.suffix.lower() == ".npy":
            array, set_of = _array(file)
            chosen = choose_columns(None, range(array.shape[1]), columns, mass, dimension)
            if max(chosen.wanted) >= array.shape[1]:
                raise ValueError(f"the array has only {array.shape[1]} columns")
            values = array[:, chosen.wanted]
        else:
            table = TextTable(decode(file.read_bytes()))
            chosen = choose_columns(table.header, table.numeric, columns, mass, dimension)
            values, set_of = table.read(chosen, decimal)
        points = np.ascontiguousarray(values[:, : len(chosen.axes)])
        masses = None if chosen.mass is None else values[:, -1].copy()
    return PointTable(path, points, masses, set_of, chosen.has_height)


def _array(file: Path) -> tuple[Array, Array]:
    """The rows of an NPY file, and the set of each."""
    with decoding("an NPY file of numbers"):
        stored = np.lib.format.open_memmap(file, mode="r")  # so that sizes are checked first
    if not (1 <= stored.ndim <= 3 and stored.size):
        raise ValueError(f"points must have shape (n, d) or (count, n, d); got {stored.shape}")
    shape = stored.shape if stored.ndim > 1 else (*stored.shape, 1)
    _checks.within_limit("the number of points", stored.size // shape[-1], _checks.MAX_POINTS)
    rows = _checks.numbers("points", stored).reshape(-1, shape[-1])
    return rows, np.arange(len(rows)) // shape[-2]
