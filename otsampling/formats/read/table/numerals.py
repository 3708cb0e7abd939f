"""Numbers as spreadsheets show them: with either decimal mark, and with thousands grouped."""

import re
from collections.abc import Sequence

import numpy as np

from otsampling._quoting import quoted
from otsampling._types import Floats
from otsampling.formats.read.source import Lines

_SPACERS = " '’\u00a0\u202f\u2009"  # these group thousands, whichever the decimal mark is
_GRAMMARS = {
    mark: re.compile(
        rf"\s*[-+−]?(?:(?:[1-9]\d{{0,2}}(?:[{group}{_SPACERS}]\d{{3}})+|\d+)(?:[{mark}]\d+|\.)?"
        rf"|[{mark}]\d+)(?:[eE][-+−]?\d+)?\s*"
    )
    for mark, group in ((".", ","), (",", "."))
}


def is_number(cell: str) -> bool:
    """Whether a cell is a number under either decimal mark."""
    return any(grammar.fullmatch(cell) for grammar in _GRAMMARS.values())


def may_group(cells: Sequence[str], delimiter: str) -> bool:
    """Whether points could group thousands, as in a spreadsheet's 1.200 beside 950."""
    is_possible = delimiter in ";\t" and all(map(_GRAMMARS[","].fullmatch, cells))
    return is_possible and not all("." in cell for cell in cells)


def read_numbers(cells: Lines, decimal: str | None, delimiter: str) -> Floats:
    """The finite values of cells, under the decimal mark given or else the one that they show."""
    mark = decimal or _mark(cells, delimiter)
    expected = "a number" if mark == "." else "a number with a decimal comma"
    return cells.parse(lambda texts: _convert(texts, mark), expected)


def _mark(cells: Lines, delimiter: str) -> str:
    """The mark of the first cell that is a number under only one; semicolons imply a comma."""
    doubts: dict[str, int] = {}
    for i, cell in enumerate(cells.texts):
        if "," in cell or "." in cell:
            marks = [mark for mark, grammar in _GRAMMARS.items() if grammar.fullmatch(cell)]
            if len(marks) == 1:
                return marks[0]
            doubts.setdefault(("comma" if "," in cell else "point") if marks else "", i)
    if delimiter == ";" and "comma" in doubts:
        return ","
    name = "comma" if "comma" in doubts else "point"
    if name not in doubts or (name == "point" and not may_group(cells.texts, delimiter)):
        return "."
    raise ValueError(
        f"line {cells.numbers[doubts[name]]}: the {name} in {quoted(cells.texts[doubts[name]])} "
        "could mark decimals or thousands; set decimal to ',' or '.'"
    )


def _convert(texts: Sequence[str], mark: str) -> Floats:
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
