"""Vertices and faces from rows of numbers."""

import re
from collections.abc import Sequence
from functools import partial
from itertools import compress, pairwise
from typing import NamedTuple, TypeAlias

import numpy as np

from otsampling import _checks
from otsampling._types import Floats, Indices
from otsampling.formats.read.source import Lines

Faces: TypeAlias = Indices | list[list[int]]
Mesh: TypeAlias = tuple[Floats, Faces]


class Ragged(NamedTuple):
    """Rows of any length, laid end to end."""

    values: np.ndarray
    sizes: Indices

    @property
    def starts(self) -> Indices:
        """Where each row begins."""
        return np.cumsum(self.sizes) - self.sizes

    def row_of(self, position: int) -> int:
        """The row that holds the value at a position."""
        return int(np.searchsorted(np.cumsum(self.sizes), position, side="right"))


def gather(values: np.ndarray, starts: Indices, sizes: Indices, step: int = 1) -> Ragged:
    """Rows picked from anywhere in a flat array."""
    within = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return Ragged(values[np.repeat(starts, sizes) + step * within], sizes)


def filled_lines(text: str, first: int = 1) -> Lines:
    """The lines that hold more than a comment, stripped."""
    texts = list(map(str.strip, re.sub(r"#.*", "", text).split("\n")))
    numbers = range(first, first + len(texts))
    return Lines(list(filter(None, texts)), list(compress(numbers, texts)))


def section(lines: Lines, start: int, count: int, name: str) -> Lines:
    """The records that a header promised."""
    check_count(name, count)
    if start + count > len(lines.texts):
        found = len(lines.texts) - start
        raise ValueError(f"the file is cut short: it ends after {found:,} of {count:,} {name}")
    return lines.part(start, start + count)


def check_end(lines: Lines, end: int) -> None:
    """Refuse records past those that a header promised."""
    if len(lines.texts) > end:
        raise lines.fault(end, "no more vertices and faces than the header gives")


def check_padding(rest: bytes) -> None:
    """`check_end` for the bytes that follow the records of a binary file."""
    if rest.strip(b"\0 \t\r\n\x1a"):
        raise ValueError(
            f"the file holds {len(rest):,} bytes more than its header lists, so faces may be "
            "missing from its count; export it again"
        )


def check_count(name: str, count: int) -> None:
    """Refuse a mesh without vertices or faces, or with too many."""
    if count <= 0:
        raise ValueError(f"there are no {name} here, so there is no area to sample")
    _checks.within_limit(f"the number of {name}", count, _checks.MAX_VERTICES)


def coordinates(lines: Lines, columns: Sequence[int]) -> Floats:
    """The numbers in some columns of every line."""
    check_count("vertices", len(lines.texts))
    load = partial(np.loadtxt, usecols=columns, ndmin=2, comments=None)
    expected = f"{len(columns)} coordinates"
    vertices = lines.parse(load, expected)
    if not (finite := np.isfinite(vertices).all(axis=1)).all():
        raise lines.fault(int(finite.argmin()), "finite coordinates")
    return vertices


def rows(texts: Sequence[str], dtype: type) -> Ragged:
    """All the numbers of lines that are not blank."""
    try:
        table: np.ndarray = np.loadtxt(texts, dtype=dtype, ndmin=2, comments=None)
    except ValueError:
        sizes = np.array([len(text.split()) for text in texts])
        return Ragged(np.array(" ".join(texts).split(), dtype=dtype), sizes)
    return Ragged(table.ravel(), np.full(len(table), table.shape[1]))


def counted_lists(lines: Lines, skip: Sequence[bool] = ()) -> Ragged:
    """From each line, a count and that many indices.

    ``skip`` has an entry for each field before them: whether that is a counted list as well.
    """
    table = lines.parse(partial(rows, dtype=np.float64), "a face")
    position, ends = table.starts, np.cumsum(table.sizes)
    for is_list in (*skip, True):
        sizes = table.values[np.minimum(position, ends - 1)] if is_list else np.zeros(len(ends))
        complete = (sizes >= 0) & (sizes == np.floor(sizes)) & (position + sizes < ends)
        if not complete.all():
            raise lines.fault(int(complete.argmin()), "a count and that many vertex numbers")
        position = position + 1 + sizes.astype(np.int64)
    sizes = sizes.astype(np.int64)
    return gather(table.values, position - sizes, sizes)


def faces_of(corners: Ragged, vertex_count: int, lines: Lines | None = None) -> Faces:
    """Checked faces, as a table if all have one size. Points and edges among them are dropped."""
    indices, sizes = corners
    known = (indices >= 0) & (indices < vertex_count) & (indices == np.floor(indices))
    if not known.all():
        row = corners.row_of(int(known.argmin()))
        if lines:
            raise lines.fault(row, f"a face made of the file's {vertex_count:,} vertices")
        raise ValueError(f"face {row} uses a vertex that is not among the file's {vertex_count:,}")
    indices, sizes = indices[np.repeat(sizes > 2, sizes)].astype(np.int64), sizes[sizes > 2]
    check_count("faces", len(sizes))
    if sizes.min() == sizes.max():
        return indices.reshape(len(sizes), -1)
    flat = indices.tolist()
    return [flat[start:stop] for start, stop in pairwise([0, *np.cumsum(sizes).tolist()])]
