"""Which columns of a table hold the coordinates, the masses and the set."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from otsampling._quoting import quoted

Column = str | int

_DEGREES = r"\b(long?|lng)\b|longitud|\blänge", r"\blat\b|latitud|\bbreite"
_NORTH = r"\by\b|\bnorth|^n$|latitud|\blat(dd)?\b|lat$"
_PLACE = r"(pos|position|point|coord|coordinate|value|utm|cent(er|re|roid))"
# Patterns to search for in the words of the axes' headings, the surest first.
_AXES = (
    ("^x$", "^y$", "^z$"),
    ("^(long?|lng|longitude)$", "^(lat|latitude)$"),
    ("^east$|easting|rechtswert|^utm e$", "^north$|northing|hochwert|^utm n$"),
    _DEGREES,
    tuple(f"^({_PLACE} ?)*{axis}( ?{_PLACE})*$" for axis in "xyz"),
)
_LABEL = r"^(index|idx|no|nr|fid|objectid|row|unnamed 0)$|\bid$"  # these number the rows
# Well-known text or binary, GeoJSON, degrees and minutes, or two coordinates in one cell.
_GEOMETRY = r"(?i)(point|polygon|string)[ zm]*[(\"]|0[01][\da-f]{40}|\d°\d|\.\d++[^\0.]+\d\.\d"


class Columns(NamedTuple):
    wanted: list[int]  # the axes, then any masses
    dimension: int
    set: int | None
    has_height: bool  # a z column was left out
    in_degrees: bool  # the axes are headed as longitude and latitude
    lettered: list[int]  # the axes, if a column of hemispheres follows each


def named_axes(header: Sequence[str]) -> list[list[int]]:
    """For each axis in order, the columns that are headed as it; perhaps there is no axis."""
    for patterns in _AXES:
        found = [_find(header, pattern) for pattern in patterns]
        if found[0] and found[1] and found[0] != found[1]:
            return list(filter(None, found))
    numbered = sorted(_find(header, r"^x \d{1,6}$"), key=lambda i: int(_words(header[i])[1:]))
    found = [[i] for i in numbered] or list(filter(None, [_find(header, "^x$")]))
    return [] if _find(header, r"^y\b") else found


def choose_columns(
    header: Sequence[str],
    cells: Sequence[str],
    numeric: Sequence[int],
    columns: Sequence[Column] | None,
    mass: Column | None,
    dimension: int | None,
) -> Columns:
    """The columns asked for, or else those that the headings or a typical row's cells point to."""
    sets, masses = _find(header, "^set$"), _find(header, "^mass(es)?$")[:1]
    if mass is True and not masses:
        masses = [_position("mass", "mass", header) if header else numeric[-1]]
    elif mass is not None and not isinstance(mass, bool):
        masses = [_position("mass", mass, header)]

    has_height = False
    if columns is not None:
        if isinstance(columns, str) or not hasattr(columns, "__iter__"):
            raise ValueError(f"columns must be a list, such as ['x', 'y']; got {columns!r}")
        axes = [_position("columns", column, header) for column in columns]
    elif named := [axis for axis in named_axes(header) if axis != masses]:
        if any(len(axis) > 1 for axis in named):
            raise ValueError("two columns are headed as the same axis; give columns")
        has_height = (len(named), dimension) == (3, 2) and "z" in _words(header[named[2][0]])
        axes = [axis[0] for axis in named[: len(named) - has_height]]
    else:
        taken = {*masses, *sets, *_find(header, _LABEL), *_find(header[:1], "^$")}
        axes = [column for column in numeric if column not in taken]
        if re.search(_GEOMETRY, "\0".join(cell[:200] for cell in cells)):
            raise ValueError("a cell holds a geometry; split it into x and y, or give columns")
        later = max([0, *axes[1:2], *_find(header, r"\bx\b")[:1]])
        north = _find(header, _NORTH) + [i - 1 for i, c in enumerate(cells) if c in ("N", "S")]
        if any(i in axes and i < later for i in north):
            raise ValueError("the table suggests that y comes first; give columns, x first")
    if len(axes) != (dimension or len(axes) or 2):
        raise ValueError(
            f"the points are in {len(axes)}-D where {dimension or 2}-D is wanted; head the "
            "columns x, y and mass, or pick them with the columns and mass options"
        )
    if max(wanted := axes if mass is False else axes + masses) >= (width := len(header or cells)):
        raise ValueError(f"there are only {width} columns, counted from 0")
    in_degrees = all(i in _find(header, name) for i, name in zip(axes, _DEGREES, strict=False))
    letters = "".join(cell.strip() for i in axes[:2] for cell in cells[i + 1 : i + 2])
    lettered = axes[:2] if re.fullmatch("[EW][NS]|[NS][EW]", letters) else []
    return Columns(wanted, len(axes), next(iter(sets), None), has_height, in_degrees, lettered)


def _find(header: Sequence[str], pattern: str) -> list[int]:
    if "power_weight" in header and "feature" in header:  # a map's attributes follow our columns
        header = header[: header.index("feature")]
    return [i for i, heading in enumerate(header) if re.search(pattern, _words(heading))]


@lru_cache(maxsize=4096)
def _words(heading: str) -> str:
    """A heading as lower-case words, without a unit, as in "X (mm)" or "x_m"."""
    spaced = re.sub(r"[(\[].*|(?<=[a-z])(?=[A-Z])", " ", heading[:80])
    words = " ".join(re.findall(r"[^\W\d_]+|\d+", spaced.casefold()))
    return re.sub(r" (mm|cm|m|km|px|ft|in|deg|kg|g)$", "", words)


def _position(argument: str, column: Column, header: Sequence[str]) -> int:
    for simplify in (str.strip, str.casefold, lambda text: _words(text).replace(" ", "")):
        names = list(map(simplify, header))
        if isinstance(column, str) and names.count(simplify(column)) == 1:
            return names.index(simplify(column))
    if str(column).strip().isdecimal():
        return int(column)
    there = f"the headings are {quoted(', '.join(header))}" if header else "there are no headings"
    raise ValueError(f"{argument} must be one heading or a position; got {column!r}, and {there}")
