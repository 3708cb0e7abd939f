"""The cells nearest to each cell, found by breadth-first search across borders.

The search keeps to one sheet of a folded surface, and costs less than a search tree.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from otsampling._jit import inline, kernel
from otsampling._types import Floats, Indices
from otsampling.power.tessellation import Edges

_CANDIDATES = 1.5  # cells visited for each one kept, since the search does not spread in a circle


class Graph(NamedTuple):
    """Which cells share a border, in compressed rows, and where they are."""

    starts: Indices
    adjacent: Indices
    centre: Floats
    """(n, d)."""
    period: Floats
    """(d,) or zeros."""


def graph_of(edges: Edges, sites: Indices, count: int, centre: Floats, period: Floats) -> Graph:
    """The graph among the cells of the given sites, out of ``count``."""
    cell = np.full(count, -1, np.int32)
    cell[sites] = np.arange(len(sites))
    first, second = cell[edges.first], cell[edges.second]
    kept = (first >= 0) & (second >= 0)
    pairs = (np.ones(kept.sum(), bool), (first[kept], second[kept]))
    matrix = sparse.csr_array(pairs, shape=(len(sites), len(sites)))
    matrix += matrix.T
    return Graph(matrix.indptr.astype(np.int32), matrix.indices.astype(np.int32), centre, period)


def nearest(graph: Graph, start: int, stop: int, count: int) -> tuple[Indices, Floats]:
    """The ``count`` cells around each of a run of cells, and the last one's squared distance."""
    total = len(graph.centre)
    visited = np.empty((stop - start, min(int(_CANDIDATES * count) + 1, total)), np.int32)
    distances = np.empty(visited.shape, np.float32)
    _search(graph, start, np.zeros(total, np.int32), visited, distances)
    # Positive floats order as their bits do, so one integer sort carries the cells along.
    keys = distances[:, 1:].view(np.int32).astype(np.int64) << 32 | visited[:, 1:]
    keys.sort(axis=1)
    farthest = (keys[:, count - 1] >> 32).astype(np.int32).view(np.float32)
    return keys[:, :count].astype(np.int32), farthest


@inline
def shortest(offset: float, period: float) -> float:
    """An offset to the nearest periodic image."""
    return offset - period * np.rint(offset / period) if period else offset


@kernel
def _search(
    graph: Graph, start: int, seen_by: Indices, visited: Indices, distances: Floats
) -> None:
    """Fill each row breadth first, starting with its own cell."""
    for row in range(len(visited)):
        cell, queue = start + row, visited[row]
        stamp = cell + 1
        seen_by[cell], queue[0] = stamp, cell
        head, tail, step = 0, 1, 0
        while tail < len(queue):
            if head == tail:  # a component with too few cells takes those next in spatial order
                step = -step if step > 0 else 1 - step
                tail = _visit((cell + step) % len(seen_by), stamp, seen_by, queue, tail)
                continue
            for place in range(graph.starts[queue[head]], graph.starts[queue[head] + 1]):
                tail = _visit(graph.adjacent[place], stamp, seen_by, queue, tail)
                if tail == len(queue):
                    break
            head += 1
        for place, other in enumerate(queue):
            squared = 0.0
            for c, period in enumerate(graph.period):
                squared += shortest(graph.centre[other, c] - graph.centre[cell, c], period) ** 2
            distances[row, place] = squared


@inline
def _visit(cell: int, stamp: int, seen_by: Indices, queue: Indices, tail: int) -> int:
    """Append a cell unless it has been seen, with no branch to mispredict."""
    queue[tail] = cell
    tail += seen_by[cell] != stamp
    seen_by[cell] = stamp
    return tail
