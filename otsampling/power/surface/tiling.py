"""All the pieces of a diagram: down the facets' tree, then into each facet, until few
candidates are left."""

from typing import NamedTuple, Self

import numpy as np

from otsampling._jit import inline, kernel, subroutine, view
from otsampling._threads import Workers
from otsampling._types import Indices, Records
from otsampling.geometry.box_tree import STACK_SIZE, leaf_index
from otsampling.geometry.facets import Facets, lay_flat
from otsampling.geometry.polygon import CORNER, UNLABELLED, copy, cut
from otsampling.power.surface import candidates as pruning
from otsampling.power.surface.candidates import CANDIDATE, WeightedSites, narrow_to_box, owner
from otsampling.power.surface.pieces import PIECE, Output, Walk, cut_into_pieces, emit
from otsampling.power.surface.strips import Strips, lay_strip

_FEW_CANDIDATES = 64  # a tile with more is halved, since every piece looks at every candidate
_MOST_HALVINGS = 40  # where many cells meet at a point, no tile around it is small enough
_HALVINGS_PER_CANDIDATE = 8  # in one facet; it ends the halving where many meet along a line
_TILE_ROOM = 2 * (3 + _MOST_HALVINGS)  # each halving adds a corner, and a cut needs twice the room
_WORK_PER_TASK = 1500  # in sites; a task must outweigh its hand-over
_MOST_LEVELS = 7  # of the tree, above the tasks
_CORNERS_PER_PIECE = 5  # a little more than the mean
_PIECES_PER_STRIP = 5  # likewise
_TIE_BREAK = 1e-30  # gives the line a direction even where all corners have one owner
_PENDING = np.dtype([(name, "i8") for name in ("node", "count", "corners", "depth")])
_Task = tuple[int, Indices]  # a node, and the pool of its candidates


class Tiling(NamedTuple):
    """The pieces of site i are ``pieces[first[i]:first[i + 1]]``."""

    pieces: Records
    first: Indices
    corners: Records
    used: Indices
    """(tasks, 2) the pieces and corners of each task, from which the next diagram sets its room."""
    strips: Strips


class _Space(NamedTuple):
    """Working space for one task."""

    pool: Indices
    nodes: Records
    """A stack of the nodes still to visit."""
    candidates: Records
    tiles: Records
    """A stack of the tiles still to cut, whose corners are in ``outlines``."""
    outlines: Records
    walk: Walk

    @classmethod
    def holding(cls, pool: Indices) -> Self:
        nodes, tiles = np.empty((2, STACK_SIZE), _PENDING)
        outlines = np.empty((_MOST_HALVINGS + 1, _TILE_ROOM), CORNER)
        walk = Walk.sized(len(pool), 4 * len(pool) + _TILE_ROOM)
        return cls(pool.copy(), nodes, np.empty(len(pool), CANDIDATE), tiles, outlines, walk)


@view
def corners_of(tiling: Tiling, piece: np.record) -> Records:
    """A piece's polygon."""
    return tiling.corners[piece.start : piece.start + piece.count]


def tile(facets: Facets, sites: WeightedSites, workers: Workers, earlier: Tiling | None) -> Tiling:
    """The pieces of all cells. An earlier diagram on these facets tells how many to expect."""
    strips = earlier.strips if earlier else Strips.of(facets, len(sites.weights))
    tasks = _tasks(strips.nodes, len(strips.parts) or len(facets.corners), sites, workers)
    if earlier:
        room = earlier.used + earlier.used // 2 + 64
    else:
        each, more = (
            len(facets.corners) / len(tasks),
            _PIECES_PER_STRIP * len(strips.parts) / len(tasks),
        )
        guess = [2 * len(pool) + 6 * (len(pool) * each) ** 0.5 + more + 64 for _, pool in tasks]
        # Room that is never written costs nothing, and too little means a second run.
        room = 2 * np.outer(guess, (1, _CORNERS_PER_PIECE)).astype(np.int64)
    pieces, corners, used = _run(facets, strips, sites, tasks, room, workers)
    if (used > room).any():
        pieces, corners, used = _run(facets, strips, sites, tasks, used, workers)
    found = np.concatenate(pieces)
    tiling = Tiling(
        np.empty_like(found), np.zeros(len(sites.weights) + 2, np.int64), corners, used, strips
    )
    _sort_by_site(found, tiling)
    return tiling._replace(first=tiling.first[:-1])


def _tasks(nodes: Records, leaves: int, sites: WeightedSites, workers: Workers) -> list[_Task]:
    """The nodes of one level of the tree, each with its pool of sites."""

    def child(task: _Task) -> _Task:
        node, pool = task[0], task[1].copy()
        return node, pool[: narrow_to_box(nodes, node, sites, pool, len(pool))]

    count = len(sites.weights)
    work = count + int((count * leaves) ** 0.5)
    levels = min((work // _WORK_PER_TASK).bit_length(), _MOST_LEVELS)
    tasks: list[_Task] = [(1, np.arange(count, dtype=np.uint32))]
    for _ in range(min(levels, (leaves - 1).bit_length())):
        halves = [(2 * node + half, pool) for node, pool in tasks for half in range(2)]
        halves = [task for task in halves if nodes["lower"][task[0], 0] < np.inf]
        tasks = workers.map(child, halves, parallel=count > 50_000)
    return tasks


def _run(
    facets: Facets,
    strips: Strips,
    sites: WeightedSites,
    tasks: list[_Task],
    room: Indices,
    workers: Workers,
) -> tuple[list[Records], Records, Indices]:
    """Each task's pieces, the corners of all, and the room that each task needs."""
    starts = np.r_[0, np.cumsum(room[:, 1])].tolist()
    corners, needed = np.empty(starts[-1], CORNER), np.empty_like(room)

    def run(index: int) -> Records:
        (node, pool), start, used = tasks[index], starts[index], np.zeros(2, np.int64)
        pieces = np.empty(room[index, 0], PIECE)
        out = Output(pieces, corners[start : starts[index + 1]], used, start)
        _tile_subtree(facets, strips, node, sites, _Space.holding(pool), out)
        needed[index] = used
        return out.pieces[: used[0]]

    return workers.map(run, range(len(tasks))), corners, needed


@kernel
def _tile_subtree(
    facets: Facets, strips: Strips, root: int, sites: WeightedSites, space: _Space, out: Output
) -> None:
    stack, size, pool = space.nodes, 1, space.pool
    stack[0].node, stack[0].count = root, len(pool)
    while size:
        size -= 1
        node, count = stack[size].node, stack[size].count
        leaf = leaf_index(strips.nodes, node)
        count = narrow_to_box(strips.nodes, node, sites, pool, count)
        if count == 1 and not len(strips.parts):
            emit(out, pool[0], node, 0)
        elif count and leaf >= 0:
            facet, corners, uncut = leaf, 3, True
            if len(strips.parts):
                part = strips.parts[leaf]
                facet, uncut = part.facet, part.count == 1
                corners = lay_strip(facets, part, space.outlines[0], space.walk.spare)
            else:
                lay_flat(facets, facet, space.outlines[0])
            pruning.project(facets, facet, sites, pool[:count], space.candidates)
            first = space.tiles[0]
            first.count, first.corners, first.depth = count, corners, 0 if uncut else 1
            _tile_facet(len(facets.nodes) // 2 + facet, space, out)
        elif count:
            for child in range(2 * node, 2 * node + 2):
                stack[size].node, stack[size].count = child, count
                size += 1


@subroutine
def _tile_facet(node: int, space: _Space, out: Output) -> None:
    """Cut the one tile on the stack, which is a facet or a strip of it, among its candidates."""
    stack, size, halvings = space.tiles, 1, _HALVINGS_PER_CANDIDATE * space.tiles[0].count
    while size:
        size -= 1
        tile, depth = space.outlines[size, : stack[size].corners], stack[size].depth
        if len(tile) < 3:
            continue
        count = pruning.narrow_to_polygon(tile, space.candidates[: stack[size].count])
        may_halve = halvings > 0 and depth < _MOST_HALVINGS and 2 * len(tile) <= _TILE_ROOM
        if count == 1 and depth == 0:
            emit(out, space.candidates[0].site, node, 0)
        elif count <= _FEW_CANDIDATES or not may_halve:
            cut_into_pieces(tile, space.candidates[:count], node, space.walk, out)
        else:
            x, y, offset = _divide(tile, space.candidates[:count], space.walk.queue)
            whole, corners = space.walk.polygon, len(tile)
            copy(tile, corners, whole)
            for side in range(-1, 2, 2):
                half, outline = stack[size], space.outlines[size]
                line = side * x, side * y, side * offset
                half.corners = cut(whole, corners, line[0], line[1], line[2], UNLABELLED, outline)
                half.count, half.depth = count, depth + 1
                size += 1
            halvings -= 1


@inline
def _divide(tile: Records, candidates: Records, owners: Indices) -> tuple[float, float, float]:
    """A line that halves a tile along its cells' borders, however long and thin those cells are.

    It runs midway between the two corners whose owners differ most, parallel to their bisector.
    """
    corners = min(len(tile), len(owners))
    for k in range(corners):
        owners[k] = owner(candidates, tile[k].x, tile[k].y)
    most, x, y, offset = -np.inf, 0.0, 0.0, 0.0
    for j in range(corners):
        for k in range(j):
            a, b, span_x, span_y = tile[j], tile[k], tile[j].x - tile[k].x, tile[j].y - tile[k].y
            dx = candidates[owners[k]].x - candidates[owners[j]].x
            dy = candidates[owners[k]].y - candidates[owners[j]].y
            dx, dy = dx + _TIE_BREAK * span_x, dy + _TIE_BREAK * span_y
            if dx * span_x + dy * span_y > most:
                most, x, y = dx * span_x + dy * span_y, dx, dy
                offset = 0.5 * (dx * (a.x + b.x) + dy * (a.y + b.y))
    return x, y, offset


@kernel
def _sort_by_site(found: Records, tiling: Tiling) -> None:
    first = tiling.first
    for k in range(len(found)):
        first[found[k].site + 2] += 1
    for site in range(2, len(first)):
        first[site] += first[site - 1]
    for k in range(len(found)):
        tiling.pieces[first[found[k].site + 1]] = found[k]
        first[found[k].site + 1] += 1
