"""A table's delimiter and header, which its first rows settle and all later rows must fit."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, takewhile
from typing import NamedTuple

from otsampling.formats.read.table.columns import named_axes
from otsampling.formats.read.table.numerals import is_number

SPACES = " "  # the delimiter that stands for any run of spaces and tabs
_SAMPLE_ROWS = 200  # enough for the data to outnumber the lines of any title
# A spreadsheet's "#N/A", a column headed "#" and a row labelled "#2 Well" are no comments.
_LABEL = r"N/A|[A-Z/0]+[!?]|#*[,;|\t]|\d++(?!\.)[^,;|\t]*[,;|\t](?! [a-z])"
_COMMENT = re.compile(rf"\s*(?:%+|//+|#(?!{_LABEL})#*)")
# A remark after a number. Its length is bounded, or a line of many # would take quadratic time.
_REMARK = re.compile(r'(?<=\d)\s+#(?:\s[^"]{0,200}|[^",;\t]{0,200})$')
_FRACTION = re.compile(r"\W*\d+[.,\ufffd]\d")  # a number, though it may have a unit or a bad byte
_ROW_NAME = re.compile(r'"\d+"[^"]+')  # R quotes the numbers of its rows, and no others
_FAULTY = re.compile(r"(?i)\W*(nan|inf|n/?a|null)\W*|#[A-Z/0]+[!?]|\W*\d[\W\d]*|[-–?.]+")


class Row(NamedTuple):
    line: int
    cells: list[str]
    is_comment: bool
    numeric: tuple[int, ...]


def rows(lines: list[str], start: int, delimiter: str) -> Iterator[tuple[int, list[str], bool]]:
    """For each row that is not empty: its line number, its cells, and whether it is a comment."""
    line, is_comment = start + 1, False

    def prepared() -> Iterator[str]:
        nonlocal is_comment
        for text in islice(lines, start, None):
            if start + reader.line_num < line:  # not within a quoted cell
                if mark := _COMMENT.match(text):
                    text, is_comment = text[mark.end() :].replace('"', ""), True
                elif "#" in text:
                    text = _REMARK.sub("", text)
            yield text.replace("\t", " ").strip().rstrip(",;") if delimiter == SPACES else text

    reader = csv.reader(prepared(), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            last = start + reader.line_num
            if last > line and "".join(lines[line - 1 : last]).count('"') % 2:
                raise csv.Error("a quotation mark is never closed")
            while cells and not cells[-1].strip():
                cells.pop()
            if cells or is_comment:
                yield line, cells, is_comment
            line, is_comment = last + 1, False
    except csv.Error as error:
        raise ValueError(f"line {line}: {error}") from None


class Layout:
    """A table as one delimiter splits it. ``typical`` is the first row of the commonest shape."""

    def __init__(self, lines: list[str], delimiter: str, decimal: str | None) -> None:
        self.lines, self.delimiter = lines, delimiter
        sample = list(self._sample())
        self.data = [row for row in sample if row.numeric]
        shapes = Counter((row.numeric, len(row.cells)) for row in self.data)
        self.typical = typical = max(
            self.data or [Row(len(lines), [""], False, ())],
            key=lambda row: (shapes[row.numeric, len(row.cells)], len(row.numeric)),
        )
        width = len(typical.cells)
        above = [row for row in sample if row.line < typical.line]
        titles = [row for row in takewhile(self._is_title, above) if not row.is_comment]
        named = list(filter(self._names_axes, map(self._headings, above)))
        wide = [row for row in map(self._headings, titles) if len(row.cells) >= width]
        heads = named or [row for row in wide if delimiter != SPACES or len(row.cells) == width]
        self.header = heads[-1].cells if heads else []
        self.width = len(self.header) or width
        self.start = max((row.line for row in heads or titles), default=0)
        alike = [row.cells for row in self.data if row.numeric == typical.numeric]
        self.numbers = [[cells[i].strip(" ,;") for i in typical.numeric] for cells in alike]
        is_split = width > 1 or (decimal == "," and "," in typical.cells[0])
        is_plain = is_split and all(map(is_number, typical.cells))
        share = 3 if is_plain else min(len(typical.numeric), 2)
        self.rank = bool(named) and len(self.header) >= width, share, len(self.header) > 1, is_split

    def _sample(self) -> Iterator[Row]:
        room = _SAMPLE_ROWS
        with suppress(ValueError):
            for line, cells, is_comment in rows(self.lines, 0, self.delimiter):
                numeric = [i for i, c in enumerate(cells) if _FRACTION.match(c) or is_number(c)]
                numeric = numeric[1:] if _ROW_NAME.fullmatch(self.lines[line - 1]) else numeric
                yield Row(line, cells, is_comment, () if is_comment else tuple(numeric))
                if (room := room - (not is_comment) - len(cells) // 100) <= 0:
                    return

    def _is_title(self, row: Row) -> bool:
        """Whether a row cannot be data, even faulty. "Survey 2024" cannot, above fractions."""
        below = self.typical
        if row.is_comment or set(below.numeric) <= set(row.numeric):
            return row.is_comment
        found = [i for i in below.numeric if i < len(row.cells)]
        found = [i for i in found if i in row.numeric or _FAULTY.fullmatch(row.cells[i])]
        if self.delimiter == SPACES and found and row.cells[0][:1].isalpha():
            if len(row.cells) > len(below.cells):
                return sum(bool(_FRACTION.match(cell)) for cell in row.cells) < len(below.numeric)
            return all(row.cells[i].isdecimal() > below.cells[i].isdecimal() for i in found)
        return not found

    def _headings(self, row: Row) -> Row:
        """A row without units between spaces, and with a heading for the row names of R."""
        cells, text, below = row.cells, self.lines[row.line - 1], self.lines[self.typical.line - 1]
        if (self.delimiter == SPACES and '"' not in text) or (row.is_comment and len(cells) == 1):
            cells = re.sub(r"^\w+: |[(\[][^()\[\]]*[)\]]", " ", " ".join(cells)).split()
        has_row_names = text[:1] == below[:1] == '"' and len(cells) == len(self.typical.cells) - 1
        return row._replace(cells=[""] * has_row_names + cells)

    def _names_axes(self, row: Row) -> bool:
        """Whether a row heads the axes. Prose with x and y does only if y comes first."""
        axes, width = [axis[0] for axis in named_axes(row.cells)], len(self.typical.cells)
        surplus = len(row.cells) - width
        if (row.is_comment and surplus) or (self.delimiter == SPACES and surplus > 0):
            return axes != sorted(axes) and surplus <= width
        return len(axes) > 1 or any(axis in self.typical.numeric for axis in axes)


def find_layout(text: str, delimiter: str | None, decimal: str | None, head: bool | None) -> Layout:
    """The layout that names the axes, or else splits into most numbers. Rarer delimiters win."""
    if delimiter is not None and not re.fullmatch(r'[^\w"\r\n.+-]', str(delimiter)):
        raise ValueError(f"delimiter must be one character, such as ';'; got {delimiter!r}")
    lines = text.split("\n")
    layouts = [Layout(lines, each, decimal) for each in delimiter or "\t;|," + SPACES]
    best, spaced = max(layouts, key=lambda layout: layout.rank), layouts[-1]
    if len(best.data) <= bool(head and not best.header):
        list(islice(rows(lines, 0, best.delimiter), _SAMPLE_ROWS))  # raises at a bad quotation
        raise ValueError("there are no rows of numbers here; if it is a table, set delimiter")
    if spaced.rank == best.rank and not best.rank[0]:
        has_commas = decimal == "," or all("," in cell for cell in spaced.typical.cells)
        if (best.delimiter == "," and has_commas) or len(spaced.numbers) > len(best.numbers):
            best = spaced
        elif len(spaced.numbers) == len(best.numbers) and spaced.numbers != best.numbers:
            raise ValueError(f"{best.delimiter!r} or spaces could separate cells; set delimiter")
    first, *others = best.data
    counted = list(map(str, range(len(first.cells))))  # how pandas heads columns without names
    if head is None and not best.header and others:
        head = first.cells == ["", *counted[:-1]]
        is_csv = best.delimiter != SPACES and len(counted) > 1
        if first.cells == counted and (is_csv or not "".join(others[0].cells).isdecimal()):
            raise ValueError(f"line {first.line} could be a point or headings; set header")
    if head and not best.header:
        best.header, best.start = first.cells, first.line
    return best
