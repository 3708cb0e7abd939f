"""Pieces: the parts of cells that lie in one plane, and cutting a polygon into them.

+-----------+------+        A tile is a facet, or part of one. Its pieces are found by a
|   tile   /  j    |        walk: each is the tile cut by all other candidates, and its sides
|   i     +--------+        name the next. The sides already known cut first, so that few
+--------/---------+        of the rest need a second look.
"""

from typing import NamedTuple, Self

import numpy as np

from otsampling._jit import inline, subroutine
from otsampling._types import Indices, Records
from otsampling.geometry.polygon import CORNER, UNLABELLED, copy, crosses, cut, extent, put

PIECE = np.dtype([("site", "i4"), ("node", "i4"), ("start", "i8"), ("count", "i8")])
"""A polygon in a facet's plane, whose sides are labelled with the sites beyond them. With no
corners, it is all the facets under a node."""
VISIT = np.dtype([("queued", "?"), ("hints", "i2"), ("cut", "i4")], align=True)
"""Of a candidate: how many hints it has, and the last piece that it has cut."""
MOST_HINTS = 9
"""Each neighbour that comes earlier in the walk gives three."""

_UNCOVERED = 1e-11  # of a tile's area: any more that is missing is not round-off


class Output(NamedTuple):
    """Where one task writes. It goes on counting what does not fit."""

    pieces: Records
    corners: Records
    used: Indices
    """Pieces and corners so far."""
    first_corner: int
    """The place of ``corners`` in the array of all tasks."""


class Walk(NamedTuple):
    """Working space for one thread."""

    polygon: Records
    spare: Records
    queue: Indices
    visits: Records
    hints: Indices

    @classmethod
    def sized(cls, count: int, corners: int) -> Self:
        """Room for this many candidates, and polygons of this many corners."""
        polygon, spare = np.empty((2, corners), CORNER)
        queue, hints = np.empty(count + 1, np.int32), np.empty((count, MOST_HINTS), np.int32)
        return cls(polygon, spare, queue, np.empty(count, VISIT), hints)


@inline
def emit(out: Output, site: int, node: int, count: int) -> int:
    """Append a piece, and return the place for its corners."""
    index, start = out.used[0], out.used[1]
    out.used[0], out.used[1] = index + 1, start + count
    if index < len(out.pieces):
        piece = out.pieces[index]
        piece.site, piece.node, piece.count = site, node, count
        piece.start = out.first_corner + start
    return start


@subroutine
def cut_into_pieces(tile: Records, candidates: Records, node: int, walk: Walk, out: Output) -> None:
    """Share a tile out among its candidates, the first of which owns its middle."""
    for k in range(len(candidates)):
        visit = walk.visits[k]
        visit.queued, visit.hints, visit.cut = False, 0, -1
    area = _twice_area(tile, len(tile))
    done, queued, missing = 0, _enqueue(walk, 0, 0), area
    while done < queued:
        own = walk.queue[done]
        count = _piece(tile, candidates, own, walk)
        if count >= 3:
            missing -= _twice_area(walk.polygon, count)
            queued = _spread(walk, own, count, queued)
            _write(walk.polygon, count, candidates, own, node, out)
        done += 1
        if done == queued and missing > _UNCOVERED * area:  # a tie has cut the walk short
            for k in range(len(candidates)):
                queued = _enqueue(walk, k, queued)


@inline
def _enqueue(walk: Walk, index: int, queued: int) -> int:
    visit = walk.visits[np.uint64(index)]
    walk.queue[np.uint64(queued)] = index
    queued += not visit.queued
    visit.queued = True
    return queued


@inline
def _spread(walk: Walk, own: int, count: int, queued: int) -> int:
    """Queue a piece's neighbours, and tell each about the three pieces that it touches here."""
    polygon = walk.polygon
    before, here = polygon[count - 2].label, polygon[count - 1].label
    for k in range(count):
        after = polygon[k].label
        if here != UNLABELLED:
            queued = _enqueue(walk, here, queued)
            visit, hints = walk.visits[np.uint64(here)], walk.hints[np.uint64(here)]
            if visit.hints + 3 <= MOST_HINTS:
                at = np.uint64(visit.hints)
                hints[at], hints[at + np.uint64(1)], hints[at + np.uint64(2)] = own, before, after
                visit.hints += 3
        before, here = here, after
    return queued


@inline
def _bisector(own: np.record, other: np.record) -> tuple[float, float, float]:
    """The normal and offset of the border between two candidates.

    It is shifted, by more than round-off, into the cell of the earlier site. A border along a side
    of the mesh therefore lies in exactly one of the two facets.
    """
    tie = own.slack + other.slack
    offset = other.level - own.level + (tie if own.site > other.site else -tie)
    return own.x - other.x, own.y - other.y, offset


@inline
def _piece(tile: Records, candidates: Records, own: int, walk: Walk) -> int:
    """Write a candidate's part of a tile to ``walk.polygon``, and return its corner count."""
    count, visits, site = len(tile), walk.visits, candidates[np.uint64(own)]
    copy(tile, count, walk.polygon)
    visits[own].cut = own
    for k in range(visits[own].hints):
        other = walk.hints[own, k]
        if other != UNLABELLED and visits[np.uint64(other)].cut != own and count:
            count = _cut_by(candidates, own, other, count, walk)
    box = extent(walk.polygon, count)
    for other in range(len(candidates)):
        x, y, offset = _bisector(site, candidates[other])
        farthest = x * (box.right if x > 0 else box.left) + y * (box.top if y > 0 else box.bottom)
        if (farthest > offset) & (visits[other].cut != own) & (count > 0):
            count = _cut_by(candidates, own, other, count, walk)
            box = extent(walk.polygon, count)
    return count


@inline
def _cut_by(candidates: Records, own: int, other: int, count: int, walk: Walk) -> int:
    walk.visits[np.uint64(other)].cut = own
    x, y, offset = _bisector(candidates[np.uint64(own)], candidates[np.uint64(other)])
    if 2 * count > len(walk.spare) or not crosses(walk.polygon, count, x, y, offset):
        return count
    count = cut(walk.polygon, count, x, y, offset, other, walk.spare)
    copy(walk.spare, count, walk.polygon)
    return count


@inline
def _twice_area(polygon: Records, count: int) -> float:
    apex, area = polygon[0], 0.0
    for k in range(2, count):
        a, b = polygon[np.uint64(k - 1)], polygon[np.uint64(k)]
        area += (a.x - apex.x) * (b.y - apex.y) - (a.y - apex.y) * (b.x - apex.x)
    return area


@inline
def _write(
    polygon: Records, count: int, candidates: Records, own: int, node: int, out: Output
) -> None:
    start = emit(out, candidates[own].site, node, count)
    if start + count <= len(out.corners):
        for k in range(count):
            label = polygon[k].label
            site = candidates[np.uint64(max(label, 0))].site
            put(out.corners, start + k, polygon[k].x, polygon[k].y, label if label < 0 else site)
