"""Numbers as spreadsheets show them: with either decimal mark, and with thousands grouped."""

import re
from collections.abc import Sequence
from functools import partial

import numpy as np

from otsampling._types import Array
from otsampling.formats.source import Lines, quoted

_SPACERS = " '’\u00a0\u202f\u2009"  # these group thousands, whichever the decimal mark is


def _grammar(mark: str, group: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{group}{_SPACERS}]\d{{3}})+"
    digits = rf"(?:{grouped}|\d+)(?:[{mark}]\d+|\.)?|[{mark}]\d+"
    return re.compile(rf"\s*[-+−]?(?:{digits})(?:[eE][-+−]?\d+)?\s*")


_GRAMMARS = {".": _grammar(".", ","), ",": _grammar(",", ".")}


def is_number(cell: str) -> bool:
    """Whether a cell is a number under either decimal mark."""
    return any(grammar.fullmatch(cell) for grammar in _GRAMMARS.values())


def read_numbers(cells: Lines, decimal: str | None, delimiter: str) -> Array:
    """The finite values of cells, under the decimal mark given or else the one that they show."""
    mark = decimal or _settled_mark(cells.texts) or _likely_mark(cells, delimiter)
    expected = "a number" if mark == "." else "a number with a decimal comma"
    return cells.parse(partial(_convert, mark=mark), expected)


def _likely_mark(cells: Lines, delimiter: str) -> str:
    """The mark where every cell reads both ways, like 1,234.

    Semicolons imply decimal commas, and so put 1.200 in doubt where it stands beside 950.
    """
    if delimiter == ";" and any("," in cell and is_number(cell) for cell in cells.texts):
        return ","
    points_in_doubt = delimiter == ";" and not all("." in cell for cell in cells.texts)
    for line, cell in zip(cells.numbers, cells.texts, strict=True):
        if ("," in cell or (points_in_doubt and "." in cell)) and is_number(cell):
            raise ValueError(
                f"line {line}: the {'comma' if ',' in cell else 'point'} in {quoted(cell)} could "
                "mark decimals or thousands; set decimal to ',' or '.'"
            )
    return "."


def _settled_mark(texts: Sequence[str]) -> str | None:
    """The mark of the first cell that is a number under only one."""
    for cell in texts:
        if "," in cell or "." in cell:
            marks = [mark for mark, grammar in _GRAMMARS.items() if grammar.fullmatch(cell)]
            if len(marks) == 1:
                return marks[0]
    return None


def _convert(texts: Sequence[str], mark: str) -> Array:
    groups = _SPACERS + ("," if mark == "." else ".")
    text = "\0".join(map(str.strip, texts))
    if "_" in text or any(character in text for character in groups):
        if not all(map(_GRAMMARS[mark].fullmatch, texts)):
            raise ValueError
        text = text.translate(str.maketrans("", "", groups))
    values = np.array(text.replace(mark, ".").replace("−", "-").split("\0"), dtype=np.float64)
    if len(values) != len(texts) or not np.isfinite(values).all():
        raise ValueError
    return values
