"""How a table of text is laid out: its delimiter, its headings and the rows that hold data.

The first lines settle the layout, and every later row must fit it. Titles may stand above the
data; a row among the data is never dropped unless it is empty, a comment or the header again.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import compress, count, islice, takewhile
from typing import NamedTuple

import numpy as np

from otsampling import _checks
from otsampling._types import Array
from otsampling.formats.source import Lines
from otsampling.formats.table.columns import Columns, named_axes
from otsampling.formats.table.numerals import is_number, read_numbers

_SPACES = " "
_DELIMITERS = ("\t", ";", "|", ",", _SPACES)  # in order of preference, where two fit equally
# A spreadsheet's "#N/A", a row labelled "#3" and a first column headed "#" are no comments.
_COMMENT = re.compile(r"\s*(?:%|//|#(?!N/A|[A-Z/0]+[!?]|\d*[,;]|\d+\t|#+[,;\t]))")
_SET_SEPARATOR = "#"  # as UTK writes it, alone on a line
_SAMPLE_ROWS = 200  # enough for the data to outnumber the lines of any title
_SAMPLE_CELLS = 20_000  # or fewer rows, if they are long, as when a table is transposed
# A remark after a number. Its length is bounded, or a line of many # would take quadratic time.
_REMARK = re.compile(r'(?<=\d)\s+#(?:\s[^"]{0,200}|[^",;\t]{0,200})$')
_UNIT = re.compile(r"[(\[].*[)\]]")
_FRACTION = re.compile(r"\W*\d+[.,]\d")
_TOTAL = re.compile(r"\W*(?:grand )?(?:totals?|sum|mean|average)\W*", re.IGNORECASE)
_WORD = re.compile(r"(?<![\w.])[^\W\d]")


class Row(NamedTuple):
    """The cells of a line, without empty ones at the end."""

    line: int
    cells: list[str]
    is_comment: bool
    numeric: tuple[int, ...]
    """The columns that hold numbers; none in a comment."""


class TextTable:
    """A table whose layout has been found.

    Attributes
    ----------
    header : list of str or None
    numeric : list of int
        The columns that hold numbers.
    """

    def __init__(self, text: str) -> None:
        self._lines = text.split("\n")
        samples = {delimiter: self._sample(delimiter) for delimiter in _DELIMITERS}
        self._delimiter = max(samples, key=lambda delimiter: _fit(samples[delimiter], delimiter))
        sample = samples[self._delimiter]
        data = [row for row in sample if row.numeric]
        if not data:
            for _ in islice(_rows(self._lines, 0, ","), _SAMPLE_ROWS):
                pass  # a row that cannot be split is the likelier cause, and raises its own error
            raise ValueError("there are no rows of numbers here; points must be a table or NPY")
        typical = _typical(data)
        header = _named_header(sample, self._delimiter)
        if header and header.line < typical.line:
            above = [row for row in sample if row.line <= header.line]
        else:
            above = list(takewhile(lambda row: not _is_data(row, typical), sample))
            header = _other_header(above, typical, self._delimiter)
        self.header = header.cells if header else None
        self._start = above[-1].line if above else 0
        self._width = len(header.cells if header else typical.cells)
        self.numeric = _numeric_columns([row for row in data if row.line > self._start], typical)

    def read(self, columns: Columns, decimal: str | None) -> tuple[Array, Array]:
        """The wanted columns of all rows, and the set of each row."""
        if max(columns.wanted) >= self._width:
            raise ValueError(f"the table has only {self._width} columns, counted from 0")
        has_points = decimal == "." or (decimal is None and self._delimiter != ";")
        if has_points and (table := self._plain_numbers()) is not None:
            values = table[:, columns.wanted]
            labels = np.zeros(len(table)) if columns.set is None else table[:, columns.set]
        else:
            values, labels = self._row_by_row(columns, decimal)
        _checks.within_limit("the number of points", len(values), _checks.MAX_POINTS)
        _, first, set_of = np.unique(labels, return_index=True, return_inverse=True)
        return values, np.argsort(np.argsort(first))[set_of]

    def _plain_numbers(self) -> Array | None:
        """The whole table at NumPy's speed, if it is nothing but numbers with decimal points."""
        delimiter = None if self._delimiter == _SPACES else self._delimiter
        body = self._lines[self._start :]
        with suppress(ValueError):
            table = np.loadtxt(body, delimiter=delimiter, comments=None, ndmin=2)
            if table.shape[1] == self._width and np.isfinite(table).all():
                return table
        return None

    def _row_by_row(self, columns: Columns, decimal: str | None) -> tuple[Array, Array]:
        wanted, cells, lines, labels, block = columns.wanted, [], [], [], 0
        needed = max(*wanted, columns.set or 0) + 1
        # Only a header shows which cells are missing from a short row, and spaces hide even that.
        fewest = needed if self.header and self._delimiter != _SPACES else self._width
        for line, row, is_comment in _rows(self._lines, self._start, self._delimiter):
            if is_comment:
                block += self._lines[line - 1].strip() == _SET_SEPARATOR
            elif row != self.header:
                if not fewest <= len(row) <= self._width:
                    raise self._fault(line, f"{self._width} columns")
                cells += [row[column] for column in wanted]
                lines.append(line)
                labels.append(block if columns.set is None else row[columns.set].strip())
                last_row = row
        if not lines:
            raise ValueError("there are no rows of numbers here")
        if _TOTAL.fullmatch(last_row[0]):
            raise self._fault(lines[-1], "a point, not a summary of the others")
        numbered = Lines(cells, np.repeat(lines, len(wanted)).tolist())
        values = read_numbers(numbered, decimal, self._delimiter)
        return values.reshape(len(lines), -1), np.array(labels, dtype=object)

    def _fault(self, line: int, expected: str) -> ValueError:
        return Lines([self._lines[line - 1]], [line]).fault(0, expected)

    def _sample(self, delimiter: str) -> list[Row]:
        """The first rows, as far as they can be split at this delimiter."""
        sample, rows_left, cells_left = [], _SAMPLE_ROWS, _SAMPLE_CELLS
        with suppress(ValueError):
            for line, cells, is_comment in _rows(self._lines, 0, delimiter):
                numeric = () if is_comment else tuple(compress(count(), map(is_number, cells)))
                sample.append(Row(line, cells, is_comment, numeric))
                rows_left, cells_left = rows_left - (not is_comment), cells_left - len(numeric)
                if min(rows_left, cells_left) <= 0:
                    break
        return sample


def _rows(lines: list[str], start: int, delimiter: str) -> Iterator[tuple[int, list[str], bool]]:
    """For each row that is not empty: its line number, its cells, and whether it is a comment."""
    body: Iterable[str] = islice(lines, start, None)
    if delimiter == _SPACES:
        body = (line.replace("\t", " ").strip().rstrip(",;") for line in body)
    reader = csv.reader(map(_without_remark, body), delimiter=delimiter, skipinitialspace=True)
    line = start + 1
    try:
        for cells in reader:
            last = start + reader.line_num
            if last > line and "".join(lines[line - 1 : last]).count('"') % 2:
                raise csv.Error("a quotation mark is never closed")
            while cells and not cells[-1].strip():
                cells.pop()
            is_comment = _COMMENT.match(lines[line - 1]) is not None
            if cells or is_comment:
                yield line, cells, is_comment
            line = last + 1
    except csv.Error as error:
        raise ValueError(f"line {line}: {error}") from None


def _without_remark(line: str) -> str:
    """A comment line without its mark, as it may hold headings; another without a remark."""
    if _COMMENT.match(line):
        return line.lstrip("#%/ ").replace('"', "")
    return _REMARK.sub("", line) if "#" in line else line


def _fit(sample: list[Row], delimiter: str) -> tuple[bool, int, int]:
    """How well a delimiter splits the rows: into known headings, many numbers, few other cells."""
    data = [row for row in sample if row.numeric]
    if not data:
        return False, 0, 0
    header, typical = _named_header(sample, delimiter), _typical(data)
    numbers = sum(len(row.numeric) for row in data if row.numeric == typical.numeric)
    is_headed = header is not None and len(header.cells) >= len(typical.cells)
    return is_headed, numbers, len(typical.numeric) - len(typical.cells)


def _typical(data: list[Row]) -> Row:
    """The first row of the commonest shape; among equally common ones, that with most numbers."""
    shapes = Counter((row.numeric, len(row.cells)) for row in data)
    return max(data, key=lambda row: (shapes[row.numeric, len(row.cells)], len(row.numeric)))


def _named_header(sample: list[Row], delimiter: str) -> Row | None:
    """The last row that names the axes before the first with numbers under those names."""
    header, axes = None, set[int]()
    for row in sample:
        if header and axes <= set(row.numeric):
            # Prose that mentions x and y is no header: it has other words than there are columns.
            surplus = len(header.cells) - len(row.cells)
            if not (surplus if header.is_comment else surplus > 0 and delimiter == _SPACES):
                return header
        if delimiter == _SPACES:
            row = row._replace(cells=[cell for cell in row.cells if not _UNIT.fullmatch(cell)])
        if found := named_axes(row.cells):
            header, axes = row, set(found)
    return None


def _is_data(row: Row, typical: Row) -> bool:
    """Whether a row above the first typical one is data, perhaps faulty, rather than a title."""
    if row.is_comment:
        return False
    if not any(map(str.isdigit, "".join(row.cells))):
        return any(cell.strip().lower() in ("nan", "inf", "-inf") for cell in row.cells)
    if set(typical.numeric) <= set(row.numeric) or not _WORD.search(" ".join(row.cells)):
        return True
    if len(row.cells) != len(typical.cells):
        return False
    # "Survey 2024" is a title above fractions, but "n/a 0.25" is a faulty row.
    return any(
        typical.cells[column].strip().isdecimal() or not row.cells[column].strip().isdecimal()
        for column in set(typical.numeric) & set(row.numeric)
    )


def _other_header(above: list[Row], typical: Row, delimiter: str) -> Row | None:
    """Headings that name no axis: the last row above the data, if it is as wide."""
    rows = [row for row in above if not row.is_comment]
    surplus = len(rows[-1].cells) - len(typical.cells) if rows else -1
    return rows[-1] if surplus == 0 or (surplus > 0 and delimiter != _SPACES) else None


def _numeric_columns(data: list[Row], typical: Row) -> list[int]:
    """Those of a typical row, and any that mostly hold a number, or something close to one.

    A gap or a stray character in such a column is then an error, and no reason to leave it out.
    """
    filled = Counter(
        column
        for row in data
        for column in {*row.numeric, *compress(count(), map(_FRACTION.match, row.cells))}
    )
    return sorted({*typical.numeric, *(key for key in filled if 2 * filled[key] >= len(data))})
