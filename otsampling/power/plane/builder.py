"""All the cells of a planar diagram, reusing the rings of an earlier one where they still hold.

Between two iterations most cells keep their neighbours, and rebuilding a cell from its ring is ten
times cheaper than searching for it. A rebuilt polygon that is still convex contains the true cell.
If every side also has the same two ends from both of its cells, the polygons tile the box, so they
are the true cells. Hence: rebuild; search the cells that fail; search those that then disagree
with a searched cell; repeat until none does. A first diagram starts from guessed rings instead.

A chunk of cells on which `search` spends too much starts again with the bounds of `lifted`.
"""

from functools import partial
from typing import NamedTuple, Self

import numpy as np

from otsampling._jit import inline, kernel
from otsampling._threads import Workers
from otsampling._types import Indices, Mask, Records
from otsampling.geometry.polygon import CORNER, copy
from otsampling.power.plane.corner_search import search_corners
from otsampling.power.plane.guess import MOST_SIDES, Nearby, gather, guess_ring
from otsampling.power.plane.lifted import BOUND, fit_bounds
from otsampling.power.plane.rings import (
    LONGEST_SCAN,
    WALL,
    Rings,
    agrees,
    is_cell,
    neighbor,
    rebuild,
    ring_of,
)
from otsampling.power.plane.search import MANY_SIDES, Workspace, search
from otsampling.power.plane.site_tree import SiteTree, leaf_of, leaf_sites
from otsampling.power.tessellation import chunk_starts

_ROOM_PER_CELL = 8  # cells average six corners; the rest is for those that grow when searched
_FIRST_ROOM_PER_CELL = 6.5  # few guesses need a search
_FIRST_WORKSPACE = 256  # corners; grown when a cell needs more
_CREDIT_PER_CELL = 16  # tests; they take about as long as fitting the lifted bounds does

_PENDING, _REBUILT, _SEARCHED, _CONFIRMED = range(4)
"""A cell's state. A searched cell is confirmed once all its neighbours agree with it."""


class _Progress(NamedTuple):
    state: Indices
    suspect: Mask
    """Cells that a searched cell disagrees with."""
    chunk_start: Indices
    """The first site of each chunk, then the number of sites."""
    free: Indices
    """Each chunk writes corners to a stretch of its own, from ``free`` up to ``limit``."""
    limit: Indices
    credit: Indices
    """What each chunk's searches may still spend; once negative, it stays so."""
    may_overwrite: bool
    """Whether a rebuilt ring may be replaced where it stands; a guess is still needed after."""


class DiagramBuilder:
    """Makes the `rings` of one diagram."""

    def __init__(self, tree: SiteTree, workers: Workers, earlier: Self | None = None) -> None:
        count = len(tree.sites)
        starts = chunk_starts(count)
        room = _ROOM_PER_CELL if earlier else _FIRST_ROOM_PER_CELL
        ends = (room * starts).astype(np.int64) + _FIRST_WORKSPACE * np.arange(len(starts))
        corners = np.empty(ends[-1], CORNER)
        self.rings = Rings(corners, np.zeros(count, np.int64), np.zeros(count, np.int32))
        self._workers = workers
        self._chunks = range(len(starts) - 1)
        state = np.zeros(count, np.uint8)
        suspect = earlier._unreliable() if earlier else np.zeros(count, np.bool_)
        free, limit = ends[:-1].copy(), ends[1:].copy()
        credit = _CREDIT_PER_CELL * np.maximum(np.diff(starts), _FIRST_WORKSPACE)
        self._progress = _Progress(state, suspect, starts, free, limit, credit, bool(earlier))
        self._bounds = np.empty(0, BOUND)

        before = earlier.rings if earlier else self._first_draft(tree)
        self._fill(tree, before)
        while self._find_suspects(before):
            self._fill(tree, before)
        del self._bounds

    def _first_draft(self, tree: SiteTree) -> Rings:
        """Guess the cells, search where that fails, and mark the guesses that do not fit."""
        rings, progress = self.rings, self._progress
        self._workers.map(lambda c: _guess(tree, rings, progress, c, Nearby.empty()), self._chunks)
        self._fill(tree, self.rings)
        self._workers.map(partial(_check_guesses, self.rings, progress), self._chunks)
        return Rings(self.rings.corners, self.rings.start.copy(), self.rings.size.copy())

    def _fill(self, tree: SiteTree, before: Rings) -> None:
        """Make the cells that are pending or suspect, growing the buffers as needed."""
        waiting, size = list(self._chunks), _FIRST_WORKSPACE
        while True:
            fill, credit = partial(self._fill_chunk, tree, before, size), self._progress.credit
            had_credit = credit >= 0
            if not len(self._bounds) and not had_credit.all():
                self._bounds = fit_bounds(tree, self._workers)
            done = self._workers.map(fill, waiting)
            waiting = [chunk for chunk, finished in zip(waiting, done, strict=True) if not finished]
            if not waiting:
                return
            if full := [chunk for chunk in waiting if had_credit[chunk] == (credit[chunk] >= 0)]:
                size *= 4
                self._grow(full, size)

    def _fill_chunk(self, tree: SiteTree, before: Rings, size: int, chunk: int) -> bool:
        space = Workspace.sized(size, self._progress.credit[chunk : chunk + 1])
        bounds = self._bounds if space.credit[0] < 0 else self._bounds[:0]
        return _fill(tree, bounds, before, self.rings, self._progress, chunk, space)

    def _grow(self, chunks: list[int], corners: int) -> None:
        room = corners + _ROOM_PER_CELL * int(self._progress.chunk_start[1])
        old = self.rings.corners
        self._progress.free[chunks] = len(old) + room * np.arange(len(chunks))
        self._progress.limit[chunks] = self._progress.free[chunks] + room
        grown = np.empty(len(old) + room * len(chunks), CORNER)
        grown[: len(old)] = old
        self.rings = self.rings._replace(corners=grown)

    def _find_suspects(self, before: Rings) -> bool:
        """Compare searched cells with their neighbours; return whether a rebuilt one disagrees."""
        self._progress.suspect[:] = False
        compare = partial(_compare, before, self.rings, self._progress)
        return any(self._workers.map(compare, self._chunks))

    def _unreliable(self) -> Mask:
        """The cells whose rings the next diagram cannot build on.

        Where four cells meet at a point, exact cells still disagree about sides of no length.
        """
        unreliable = self._progress.suspect | (self._progress.state == _SEARCHED)
        # If sites that were hidden take the whole box, no ring shows it; any one search does.
        unreliable[self.rings.size.argmax()] = True
        return unreliable


@kernel
def _guess(tree: SiteTree, rings: Rings, progress: _Progress, chunk: int, nearby: Nearby) -> None:
    """Keep those guesses at a chunk's cells that are convex and clear of the walls."""
    free, leaf, count = progress.free[chunk], 0, 0
    for site in range(progress.chunk_start[chunk], progress.chunk_start[chunk + 1]):
        if not leaf or site == leaf_sites(tree, leaf)[1]:
            leaf = leaf_of(tree, site)
            count = gather(tree, leaf, nearby)
        out = rings.corners[free : progress.limit[chunk]]
        if len(out) < MOST_SIDES:
            break
        sides = guess_ring(nearby, count, site - leaf_sites(tree, leaf)[0], out)
        if sides and is_cell(tree, site, out[:sides]):
            rings.start[site], rings.size[site], progress.state[site] = free, sides, _REBUILT
            free += sides
    progress.free[chunk] = free


@kernel
def _check_guesses(rings: Rings, progress: _Progress, chunk: int) -> None:
    for site in range(progress.chunk_start[chunk], progress.chunk_start[chunk + 1]):
        if progress.state[site] == _REBUILT:
            ring, fits = ring_of(rings, site), True
            for k in range(len(ring)):
                fits &= agrees(rings, site, ring[k - 2].label, ring[k - 1].label, ring[k].label)
            progress.suspect[site] = not fits


@kernel
def _fill(
    tree: SiteTree,
    bounds: Records,
    before: Rings,
    rings: Rings,
    progress: _Progress,
    chunk: int,
    space: Workspace,
) -> bool:
    """Make one chunk's cells; return False if it runs out of room or credit."""
    free, limit, finished = progress.free[chunk], progress.limit[chunk], True
    for site in range(progress.chunk_start[chunk], progress.chunk_start[chunk + 1]):
        state, suspect = progress.state[site], progress.suspect[site]
        if state != _PENDING and not (state == _REBUILT and suspect):
            continue
        ring, out = ring_of(before, site), rings.corners[free:limit]
        count = len(ring)
        if not suspect and 0 < count <= len(out) and rebuild(tree, site, ring, out):
            progress.state[site] = _REBUILT
        else:
            if not count and len(bounds) and site > progress.chunk_start[chunk]:
                ring = ring_of(rings, site - 1)  # its far neighbours are near this cell's
            count = search(tree, bounds, site, ring, space)
            if len(bounds) and count > MANY_SIDES:
                count = search_corners(tree, bounds, site, count, space)
            if count < 0 or count > len(out):
                finished = False
                break
            progress.state[site] = _SEARCHED
            if count <= rings.size[site] and progress.may_overwrite:
                rings.size[site] = count
                copy(space.polygon, count, ring_of(rings, site))
                continue
            copy(space.polygon, count, out)
        rings.start[site], rings.size[site] = free, count
        free += count
    progress.free[chunk] = free
    return finished


@kernel
def _compare(before: Rings, rings: Rings, progress: _Progress, chunk: int) -> bool:
    """Mark the cells that disagree with a chunk's searched cells; True if one was rebuilt."""
    must_search = False
    for site in range(progress.chunk_start[chunk], progress.chunk_start[chunk + 1]):
        if progress.state[site] != _SEARCHED:
            continue
        ring, old = ring_of(rings, site), ring_of(before, site)
        confirmed = True
        for k in range(len(ring)):
            previous, label, following = ring[k - 2].label, ring[k - 1].label, ring[k].label
            if neighbor(label) < WALL and not agrees(rings, site, previous, label, following):
                confirmed = False
                must_search |= _suspect(progress, neighbor(label))
        for k in range(len(old)):
            other = neighbor(old[k].label)
            if other < WALL and progress.state[other] == _REBUILT and not _has(ring, old[k].label):
                must_search |= _suspect(progress, other)
        if confirmed:
            progress.state[site] = _CONFIRMED
    return must_search


@inline
def _suspect(progress: _Progress, site: int) -> bool:
    progress.suspect[site] = True
    return progress.state[site] == _REBUILT


@inline
def _has(ring: Records, label: int) -> bool:
    """Whether a ring is known to have a side. A long one is not looked through."""
    found = False
    for k in range(len(ring) if len(ring) <= LONGEST_SCAN else 0):
        found |= ring[k].label == label
    return found
