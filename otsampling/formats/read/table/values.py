"""The numbers of a table. No row is left out but an empty one, a comment or the header again."""

import re
from collections import Counter, deque
from contextlib import suppress

import numpy as np

from otsampling._types import Floats
from otsampling.formats.read.source import Lines
from otsampling.formats.read.table.columns import Columns
from otsampling.formats.read.table.layout import SPACES, Layout, rows
from otsampling.formats.read.table.numerals import is_number, may_group, read_numbers

_TOTAL = r"(grand |sub)?total[se]?|summ?[ae]?|gesamt|mean|average|avg|median|mittelwert|moyenne"
# Alone, one of these may be a name, such as Max, or SD for South Dakota.
_SPREAD = r"s\.?[de]|sem|cv|min(imum)?|max(imum)?|n|count|range|var(iance)?|\d+%|st(d|\.|andard).*"
_SUMMARY = re.compile(rf"(?i)\W*(?:(?P<total>{_TOTAL})|{_SPREAD})[\s:.*]*(\(.*)?")
_SUMMARY_ROWS = 8  # as many as pandas' describe() writes


def read_values(layout: Layout, columns: Columns, decimal: str | None) -> tuple[Floats, Floats]:
    """The wanted columns of all rows, and a label for the set of each row."""
    lines, header, wanted, delimiter = layout.lines, layout.header, columns.wanted, layout.delimiter
    width = len(header or layout.typical.cells)
    sample = [cell for row in layout.numbers for cell in row]
    in_doubt = delimiter == ";" or (may_group(sample, delimiter) and "." in "".join(lines))
    if decimal == "." or (decimal is None and not in_doubt):
        with suppress(ValueError):  # NumPy is faster, if there is nothing but numbers
            separator = None if delimiter == SPACES else delimiter
            table = np.loadtxt(lines[layout.start :], delimiter=separator, comments=None, ndmin=2)
            if table.shape[1] == width and np.isfinite(values := table[:, wanted]).all():
                return values, 0 * values[:, 0] if columns.set is None else table.T[columns.set]

    # Only a header shows which cells are missing from a short row, and spaces hide even that.
    fewest = max(*wanted, columns.set or 0) + 1 if header and delimiter != SPACES else width
    cells, numbers, labels, block, last = [], [], [], 0, deque[list[str]](maxlen=_SUMMARY_ROWS)
    for line, row, is_comment in rows(lines, layout.start, delimiter):
        if is_comment:
            block += lines[line - 1].strip() == "#"  # as UTK separates sets
            fits = 0 not in layout.typical.numeric and fewest <= len(row) <= width
            if fits and all(is_number(row[column]) for column in wanted):
                raise ValueError(f"line {line}: a point or a comment? Quote its label or delete it")
        elif row != header or layout.start == layout.data[0].line:  # headings that are numbers
            if not fewest <= len(row) <= width:
                raise Lines([lines[line - 1]], [line]).fault(0, f"{width} columns")
            cells += [row[column] for column in wanted]
            numbers.append(line)
            labels.append(block if columns.set is None else row[columns.set].strip())
            last.append(row)
    ends = dict(zip(numbers[-_SUMMARY_ROWS:], last, strict=True))
    if "power_weight" not in header and (line := _summary_line(layout, ends, min(wanted))):
        raise Lines([lines[line - 1]], [line]).fault(0, "a point, not a summary of the others")
    numbered = Lines(cells, np.repeat(numbers, len(wanted)).tolist())
    return read_numbers(numbered, decimal, delimiter).reshape(len(labels), -1), np.array(labels)


def _summary_line(layout: Layout, ends: dict[int, list[str]], first_axis: int) -> int:
    """The line of a total or mean in the first or last row, or of two statistics at the end."""
    known = {row.line: row.cells for row in layout.data if row.line > layout.start} | ends
    counts = Counter(cell for row in known.values() for cell in row)
    found = {
        line: bool(match["total"])
        for line in [min(known), *ends]
        for i, cell in enumerate(known[line])
        if (match := _SUMMARY.fullmatch(cell)) and (match["total"] or i < first_axis)
        if counts[cell] == 1 or (line == max(ends) and i < first_axis)  # or else it is a category
    }
    return min(found) if len(found) > 1 or found.get(min(known)) or found.get(max(ends)) else 0
