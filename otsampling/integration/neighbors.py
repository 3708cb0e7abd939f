"""The cells nearest to each cell, found by walking across borders.

Walking keeps to one sheet of a folded surface, and costs less than a search tree.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from otsampling._jit import inline, kernel
from otsampling._types import Array
from otsampling.power.cells import Edges

_WIDEST = 64  # borders crossed from one cell; a hub may have n − 1, and all its neighbours visit it


class Graph(NamedTuple):
    """Which cells share a border, in compressed rows, and where they are."""

    starts: Array
    adjacent: Array
    centre: Array
    """(n, d)."""
    period: Array
    """(d,) or zeros."""


def graph_of(edges: Edges, sites: Array, count: int, centre: Array, period: Array) -> Graph:
    """The graph among the cells of the given sites, out of ``count``."""
    cell = np.full(count, -1, np.int32)
    cell[sites] = np.arange(len(sites))
    first, second = cell[edges.first], cell[edges.second]
    kept = (first >= 0) & (second >= 0)
    pairs = (np.ones(kept.sum(), bool), (first[kept], second[kept]))
    matrix = sparse.csr_array(pairs, shape=(len(sites), len(sites)))
    matrix += matrix.T
    return Graph(matrix.indptr.astype(np.int32), matrix.indices.astype(np.int32), centre, period)


def nearest(graph: Graph, start: int, stop: int, count: int) -> tuple[Array, Array]:
    """The ``count`` cells around each of a run of cells, and their squared distances, ascending."""
    found = np.zeros((stop - start, count), np.int32)
    distances = np.full((stop - start, count), np.inf)
    queue = np.empty(count * (_WIDEST + 2), np.int32)
    _search(graph, start, found, distances, np.zeros(len(graph.centre), np.int32), queue)
    return found, distances


@inline
def shortest(offset: float, period: float) -> float:
    """An offset to the nearest periodic image."""
    return offset - period * np.rint(offset / period) if period else offset


@kernel
def _search(
    graph: Graph, start: int, found: Array, distances: Array, seen_by: Array, queue: Array
) -> None:
    """Breadth first, walking on only from cells that are among the nearest so far."""
    total = len(graph.centre)
    for row in range(len(found)):
        cell = start + row
        best, farthest = found[row], distances[row]
        seen_by[cell], queue[0] = cell + 1, cell
        head, tail, step = 0, 1, 0
        while head < min(tail, len(best)) or farthest[-1] == np.inf:
            if head < tail:
                first = graph.starts[queue[head]]
                others = graph.adjacent[first : min(graph.starts[queue[head] + 1], first + _WIDEST)]
                head += 1
            else:  # an island with too few cells borrows from those next in spatial order
                step += 1
                queue[-1] = (cell + (step + 1) // 2 * (1 if step % 2 else -1)) % total
                others = queue[-1:]
            for other in others:
                if seen_by[other] != cell + 1:
                    seen_by[other] = cell + 1
                    if _insert(best, farthest, other, _distance(graph, cell, other)):
                        queue[tail] = other
                        tail += 1


@inline
def _distance(graph: Graph, cell: int, other: int) -> float:
    total = 0.0
    for c in range(len(graph.period)):
        total += shortest(graph.centre[other, c] - graph.centre[cell, c], graph.period[c]) ** 2
    return total


@inline
def _insert(best: Array, distances: Array, cell: int, distance: float) -> bool:
    """Put a cell in a sorted list, if it is nearer than the last."""
    place = len(best) - 1
    if distance >= distances[place]:
        return False
    while place and distances[place - 1] > distance:
        best[place], distances[place] = best[place - 1], distances[place - 1]
        place -= 1
    best[place], distances[place] = cell, distance
    return True
