"""Which columns of a table hold the coordinates, the masses and the set."""

import re
from collections.abc import Sequence
from numbers import Integral
from typing import NamedTuple, TypeAlias

from otsampling.formats.source import quoted

Column: TypeAlias = str | int

# Headings of the axes, the surest first.
_AXES = (
    ("x", "y", "z"),
    ("lon|long|lng|longitude", "lat|latitude"),
    ("east|easting", "north|northing"),
    tuple(
        f"(?:pos|position|point|coord|coordinate)?{axis}(?:pos|position|coord|coordinate|value)?"
        for axis in "xyz"
    ),
)
_MASS = "mass|masses"
_SET = "set"
_LABEL = "|id|index|idx|no|nr|fid|row|unnamed0"  # columns that number the rows


class Columns(NamedTuple):
    """Positions in a row."""

    axes: list[int]
    mass: int | None
    set: int | None
    has_height: bool
    """Whether a z column was left out."""

    @property
    def wanted(self) -> list[int]:
        """The columns to read as numbers: the axes, then any masses."""
        return self.axes if self.mass is None else [*self.axes, self.mass]


def named_axes(header: Sequence[str]) -> list[int]:
    """The columns that are headed as coordinates, in the order of the axes; perhaps none."""
    names = [_plain(heading) for heading in header]
    for patterns in _AXES:
        found = [_find(names, pattern) for pattern in patterns]
        if found[0] and found[1]:
            return [position for positions in found for position in positions]
    numbered = [i for i, name in enumerate(names) if re.fullmatch(r"x\d{1,6}", name)]
    if numbered and not any(re.fullmatch(r"y\d*", name) for name in names):
        return sorted(numbered, key=lambda i: int(names[i][1:]))
    return _find(names, "x") if not _find(names, r"y\d+") else []


def choose_columns(
    header: Sequence[str] | None,
    numeric: Sequence[int],
    columns: Sequence[Column] | None,
    mass: Column | None,
    dimension: int | None,
) -> Columns:
    """The columns that the user asked for, or else that the headings or the numbers point to."""
    names = [_plain(heading) for heading in header or ()]
    set_column = next(iter(_find(names, _SET)), None)
    mass_column = next(iter(_find(names, _MASS)), None)
    if mass is True and mass_column is None:
        mass_column = _position("mass", "mass", header) if header else numeric[-1]
    elif mass is not None and not isinstance(mass, bool):
        mass_column = _position("mass", mass, header)

    has_height = False
    if columns is not None:
        if isinstance(columns, str | Integral):
            raise ValueError(f"columns must be a list, such as ['x', 'y']; got {columns!r}")
        axes = [_position("columns", column, header) for column in columns]
    elif axes := [axis for axis in named_axes(header or ()) if axis != mass_column]:
        if len({names[axis] for axis in axes}) < len(axes):
            raise ValueError("two columns have the same heading; give columns by position, from 0")
        if "z" in names[axes[-1]]:
            axes, has_height = axes[:dimension], len(axes[:dimension]) < len(axes)
    else:
        taken = {mass_column, set_column, *_find(names, _LABEL)}
        axes = [column for column in numeric if column not in taken]
    if not axes:
        raise ValueError("no column is left to hold coordinates")
    if dimension is not None and len(axes) != dimension:
        raise ValueError(
            f"the points are in {len(axes)}-D where {dimension}-D is wanted; head the "
            "columns x, y and mass, or pick them with the columns and mass options"
        )
    return Columns(axes, mass_column, set_column, has_height)


def _plain(heading: str) -> str:
    """A heading without case, punctuation or a unit, as in "X (mm)" or "x_m"."""
    unit = r"[(\[].*|(?<=[a-z])[ _/](?:mm|cm|m|km|px|ft|in|deg|kg|g)\s*$"
    return re.sub(r"[\W_]", "", re.sub(unit, "", heading.casefold()))


def _find(names: Sequence[str], pattern: str) -> list[int]:
    return [i for i, name in enumerate(names) if re.fullmatch(pattern, name)]


def _position(argument: str, column: Column, header: Sequence[str] | None) -> int:
    wanted = str(column).strip()
    for simplify in (str.strip, lambda text: text.strip().casefold(), _plain):
        names = [simplify(heading) for heading in header or ()]
        if isinstance(column, str) and names.count(simplify(wanted)) == 1:
            return names.index(simplify(wanted))
    if wanted.isdecimal():
        return int(wanted)
    there = f"the headings are {quoted(', '.join(header))}" if header else "there are no headings"
    raise ValueError(
        f"{argument} must be one heading, or a position from 0; got {column!r}, and {there}"
    )
