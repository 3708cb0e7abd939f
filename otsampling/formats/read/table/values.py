"""The numbers of a table. No row is left out but an empty one, a comment or the header again."""

import re
from collections import deque
from contextlib import suppress

import numpy as np

from otsampling._types import Floats
from otsampling.formats.read.source import Lines
from otsampling.formats.read.table.columns import Columns
from otsampling.formats.read.table.layout import SPACES, Layout, rows
from otsampling.formats.read.table.numerals import is_number, may_group, read_numbers

# Such a label may be a name, as the brand Total is, so the numbers decide.
_WORDS = r"(sub)?total[se]?|summ?[ae]?|\w*ergebnis|gesamt|mean|average|avg|mittelwert|moyenne"
_SUMMARY = re.compile(rf"(?i)\b({_WORDS}|median|min(imum)?|max(imum)?)\b")
_LAST = 8  # rows may be a summary: as many as pandas' describe() writes
_ROUNDING = 0.02  # of a column's range: a spreadsheet saves numbers as it shows them
_SOUTH_OR_WEST = re.compile(r"(?i)(?<![a-z/])(deg)?(s|w|south|west)\W*$")


def read_values(layout: Layout, columns: Columns, decimal: str | None) -> tuple[Floats, Floats]:
    """The wanted columns of all rows, and a label for the set of each row."""
    values, labels = _plain(layout, columns, decimal) or _by_rows(layout, columns, decimal)
    for axis, column in enumerate(columns.wanted[:2] if columns.in_degrees else ()):
        if _SOUTH_OR_WEST.search(layout.header[column]) and values[:, axis].max() > 0:
            values[:, axis] *= -1
    return values, labels


def _plain(layout: Layout, columns: Columns, decimal: str | None) -> tuple[Floats, Floats] | None:
    """NumPy is faster, if there is nothing but points."""
    lines, delimiter = layout.lines, layout.delimiter
    sample = [cell for row in layout.numbers for cell in row]
    in_doubt = delimiter == ";" or (may_group(sample, delimiter) and "." in "".join(lines))
    if decimal == "." or (decimal is None and not in_doubt):
        with suppress(ValueError, IndexError):
            separator = None if delimiter == SPACES else delimiter
            table = np.loadtxt(lines[layout.start :], delimiter=separator, comments=None, ndmin=2)
            values = table[:, columns.wanted]
            if table.shape[1] == layout.width and np.isfinite(values).all() and not _sums(values):
                return values, 0 * values[:, 0] if columns.set is None else table.T[columns.set]
    return None


def _by_rows(layout: Layout, columns: Columns, decimal: str | None) -> tuple[Floats, Floats]:
    lines, header, wanted, width = layout.lines, layout.header, columns.wanted, layout.width
    # Only a header shows which cells are missing from a short row, and spaces hide even that.
    fewest = max(*wanted, columns.set or 0) + 1 if header and layout.delimiter != SPACES else width
    cells, numbers, labels, block, last = [], [], [], 0, deque[tuple[int, list[str]]]([], _LAST)
    for line, row, is_comment in rows(lines, layout.start, layout.delimiter):
        if is_comment:
            block += lines[line - 1].strip() == "#"  # as UTK separates sets
            fits = 0 not in layout.typical.numeric and fewest <= len(row) <= width
            if fits and all(is_number(row[column]) for column in wanted):
                raise ValueError(f"line {line}: a point or a comment? Quote its label or delete it")
        elif row != header or layout.start == layout.data[0].line:  # headings that are numbers
            if not fewest <= len(row) <= width:
                raise Lines([lines[line - 1]], [line]).fault(0, f"{width} columns")
            for column in columns.lettered:
                if "".join(row[column + 1 : column + 2]).strip() in ("S", "W"):
                    row[column] = "-" + row[column].strip(" +-−")
            cells += [row[column] for column in wanted]
            numbers.append(line)
            labels.append(block if columns.set is None else row[columns.set].strip())
            last.append((line, row))
    numbered = Lines(cells, np.repeat(numbers, len(wanted)).tolist())
    values = read_numbers(numbered, decimal, layout.delimiter).reshape(len(labels), -1)
    ends = {row.line: row.cells for row in layout.data if row.line > layout.start} | dict(last)
    points = values[:, : columns.dimension]
    if "power_weight" not in header and (line := _summary_line(points, numbers, ends)):
        raise ValueError(f"line {line} sums up other rows; delete it, or move it if it is a point")
    return values, np.array(labels)


def _sums(values: Floats) -> bool:
    """Whether the last row is the sum of the others, and too far from them to be so by chance."""
    is_sum = len(values) > 2 and np.allclose(values[-1], values[:-1].sum(axis=0), 1e-3, 0)
    return is_sum and bool((np.abs(values[-1]) > 2 * np.abs(values[:-1]).max(axis=0)).any())


def _summary_line(values: Floats, numbers: list[int], ends: dict[int, list[str]]) -> int:
    """The first row near either end with such a label or none, and a statistic of other rows."""
    labels = {line: "" for line, cells in ends.items() if not cells[0]}  # as AutoSum leaves it
    labels |= {line: cell for line in ends for cell in ends[line] if _SUMMARY.search(cell)}
    for line in sorted(labels)[:1] + sorted(labels)[-_LAST:]:
        row = int(np.searchsorted(numbers, line))
        if len(others := values[:row] if row else values[1:]) < 2:
            continue
        statistics = [others.sum(axis=0)]
        if list(labels.values()).count(labels[line]) == 1:  # or else it is a category
            statistics += [each(others, axis=0) for each in (np.mean, np.median, np.min, np.max)]
            statistics += [others.sum(axis=0) / 2]  # a grand total, below subtotals
        margin = _ROUNDING * np.ptp(np.vstack([others, values[row]]), axis=0)
        if margin.any() and (np.abs(values[row] - statistics) <= margin).all(axis=1).any():
            return line
    return numbers[-1] if _sums(values) else 0
