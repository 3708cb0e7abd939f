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
            remedy = "read_points(path, sets=True) reads them all"
            raise ValueError(f"{self.path}: it holds {count + 1} point sets, not one; {remedy}")
        return self.points

    def by_set(self, rows: Floats) -> Floats:
        """Values of the rows, with a first axis for the sets."""
        sizes = np.bincount(self.set_of)
        if sizes.min() != sizes.max():
            found = f"its sets have from {sizes.min()} to {sizes.max()} points"
            raise ValueError(f"{self.path}: {found}; put each size in a file of its own")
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

    Parameters
    ----------
    path : str or path
    columns : sequence of str or int, optional
        By heading or position from 0. By default, those headed as axes, or else all of numbers.
    mass : str, int or True, optional
        Return masses too: from this column or, if True, from "mass" (without headings, the last).
    sets : bool
        Read sets of equal size, told apart by a column "set", lines of only ``#``, or an NPY axis.
    decimal, delimiter, encoding : str, optional
        Such as ",", ";" and "cp1252", for a file that leaves them open. " " stands for spaces.
    header : bool, optional
        Whether the first row holds headings, where these are numbers.

    Returns
    -------
    ndarray
        Points of shape (n, d), or (count, n, d) with ``sets``. With ``mass``, also their masses.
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
    masses = values[:, -1].copy() if len(chosen.wanted) > chosen.dimension else None
    return PointTable(path, values[:, : chosen.dimension].copy(), masses, set_of, chosen)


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
