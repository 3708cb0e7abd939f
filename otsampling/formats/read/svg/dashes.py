"""Subpaths cut into dashes."""

import math

import numpy as np

from otsampling import _checks
from otsampling._types import Floats
from otsampling.formats.read.svg.curves import Subpath
from otsampling.formats.read.svg.links import MAX_ELEMENTS
from otsampling.formats.read.svg.space import Space
from otsampling.formats.read.svg.styles import Style


def dashed(paths: list[Subpath], style: Style, space: Space) -> list[Subpath]:
    """The dashes of a shape, or its subpaths if its stroke is solid."""
    if style["stroke-dasharray"] == "none":
        return paths
    words = style["stroke-dasharray"].replace(",", " ").split()
    pattern = np.array([space.length({"stroke-dasharray": w}, "stroke-dasharray") for w in words])
    if (pattern < 0).any() or not pattern[1::2].sum() + len(pattern) % 2 * pattern.sum():
        return paths  # the pattern is not valid, or it has no gaps
    length = sum(np.abs(np.diff(path.points)).sum() for path in paths)
    stated = space.length(style, "pathLength")
    scale = length / stated if stated > 0 and length > 0 else 1
    marks = scale * np.r_[0, np.cumsum(np.tile(pattern, 1 + len(pattern) % 2))]
    count = min(length / marks[-1] * (len(marks) // 2), np.iinfo(int).max)
    _checks.within_limit("the number of dashes", int(count), MAX_ELEMENTS)
    offset = scale * space.length(style, "stroke-dashoffset") % marks[-1]
    return [dash for path in paths for dash in _dashes(path, marks, offset)]


def _dashes(path: Subpath, marks: Floats, offset: float) -> list[Subpath]:
    """Within one period, ``marks`` are where dashes start and stop, and last the period itself."""
    points, corners = path.distinct()
    along = np.r_[0, np.cumsum(np.abs(np.diff(points)))]
    length, period = along[-1], marks[-1]
    if not length:
        return [path] if offset == 0 or np.searchsorted(marks, offset, "right") % 2 else []
    periods = period * np.arange(math.ceil((length + offset) / period)) - offset
    spans = (periods[:, None] + marks[:-1]).reshape(-1, 2)
    spans = spans[(spans[:, 0] < length) & ((spans[:, 1] > 0) | (spans[:, 0] == 0))].clip(0, length)
    ends = np.interp(spans, along, points)
    firsts = np.searchsorted(along, spans[:, 0], "right")
    lasts = np.searchsorted(along, spans[:, 1], "left")
    chords = points[firsts] - points[firsts - 1]
    dashes = [
        Subpath(np.r_[start, points[i:j], stop], np.r_[True, corners[i:j], True], False, heading)
        for (start, stop), i, j, heading in zip(
            ends, firsts, lasts, chords / np.abs(chords), strict=True
        )
    ]
    if path.closed and dashes and spans[0, 0] == 0 and spans[-1, 1] == length:
        if len(dashes) == 1:
            return [path]
        last, first = dashes.pop(), dashes[0]  # one dash, with a join where the loop closes
        dashes[0] = Subpath(np.r_[last.points, first.points], np.r_[last.corners, first.corners])
    return dashes
