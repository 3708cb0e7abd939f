"""Ever coarser copies of a graph, for multigrid.

A graph is a list of edges with ``first < second``, sorted by ``first``. In that order one flat
loop over the edges is a Gauss–Seidel sweep, with no inner loop whose length must be predicted.

All levels lie end to end in the same arrays. Each node joins an aggregate, its ``parent`` on the
next level, until every component is one node:

    nodes   | level 0            | level 1 | 2 |
    parent    ------------------>  ------->
"""

from typing import NamedTuple

import numpy as np

from otsampling._jit import inline, kernel
from otsampling._memory import carve
from otsampling._types import Floats, Indices
from otsampling.geometry.polygon import larger
from otsampling.power.tessellation import Edges

_MOST_LEVELS = 32  # aggregates have two nodes or more, so this many reduce any graph to nothing
_STRONG = 0.3  # a node joins a neighbour only over an edge of this share of its strongest


class Hierarchy(NamedTuple):
    """Level l has the nodes from ``node_start[l]`` and the edges from ``edge_start[l]``."""

    node_start: Indices
    edge_start: Indices
    first: Indices
    second: Indices
    conductance: Floats
    inverse_degree: Floats
    """One over a node's total conductance; 0 if it has none."""
    parent: Indices
    """A node without edges has the last node of the arrays, which is on no level."""


def build_hierarchy(edges: Edges, count: int, least: float) -> Hierarchy:
    """The hierarchy of a graph of ``count`` nodes, without conductances up to the least."""
    nodes, borders = 2 * count + 2, len(edges.first)
    scratch = carve((nodes, np.float64), (nodes, np.int32), (borders, np.uint32))
    room = 2 * borders + 8
    while True:
        node_start, edge_start = np.zeros((2, _MOST_LEVELS + 2), np.int64)
        node_start[1] = count
        links = (room, np.uint32), (room, np.uint32), (room, np.float64)
        arrays = carve(*links, (nodes, np.float64), (nodes, np.uint32))
        graph = Hierarchy(node_start, edge_start, *arrays)
        levels = _coarsen(edges, least, graph, *scratch)
        if levels:
            return graph._replace(node_start=node_start[: levels + 1])
        room *= 2


@kernel
def _coarsen(
    edges: Edges, least: float, graph: Hierarchy, strongest: Floats, index: Indices, bucket: Indices
) -> int:
    """Build every level and return their number, or 0 if the edges do not fit."""
    (first, second, conductance, _), kept = edges, np.uint64(0)
    for edge in range(len(first)):
        graph.first[kept], graph.second[kept] = first[edge], second[edge]
        graph.conductance[kept] = conductance[edge]
        kept += np.uint64(conductance[edge] > least)
    graph.edge_start[1] = kept
    for level in range(_MOST_LEVELS):
        _measure_nodes(graph, level, strongest, index)
        if graph.edge_start[level] == graph.edge_start[level + 1]:
            return level + 1
        _aggregate(graph, level, strongest, index)
        if not _merge_edges(graph, level, index, bucket):
            break
    return 0


@kernel
def label_components(graph: Hierarchy, label: Indices) -> int:
    """Number the connected components from 0, on every node of every level; return how many."""
    count = 0
    for node in range(graph.node_start[-1] - 1, -1, -1):
        top = graph.parent[node] == len(graph.parent) - 1
        label[node] = count if top else label[graph.parent[node]]
        count += top
    return count


@inline
def nodes_of(graph: Hierarchy, level: int) -> range:
    """The nodes of a level. Unsigned indices spare Numba its test for negative ones."""
    return range(np.uint64(graph.node_start[level]), np.uint64(graph.node_start[level + 1]))


@inline
def edges_of(graph: Hierarchy, level: int) -> range:
    """The edges of a level."""
    return range(np.uint64(graph.edge_start[level]), np.uint64(graph.edge_start[level + 1]))


@inline
def _measure_nodes(graph: Hierarchy, level: int, strongest: Floats, partner: Indices) -> None:
    """Find each node's degree, and its strongest edge with the node at the other end."""
    degree = graph.inverse_degree
    for node in nodes_of(graph, level):
        degree[node], strongest[node], graph.parent[node] = 0.0, 0.0, len(graph.parent) - 1
        partner[node] = 0
    for edge in edges_of(graph, level):
        i, j, conductance = graph.first[edge], graph.second[edge], graph.conductance[edge]
        degree[i] += conductance
        degree[j] += conductance
        partner[i] += (j - partner[i]) * (conductance > strongest[i])
        partner[j] += (i - partner[j]) * (conductance > strongest[j])
        strongest[i] = larger(strongest[i], conductance)
        strongest[j] = larger(strongest[j], conductance)
    for node in nodes_of(graph, level):
        degree[node] = 1 / degree[node] if degree[node] > 0 else 0.0


@inline
def _aggregate(graph: Hierarchy, level: int, strongest: Floats, partner: Indices) -> None:
    """Each free node in turn takes the free neighbours that are strongly tied to it. A node that
    is left over joins its partner."""
    parent, free = graph.parent, len(graph.parent) - 1
    following, seed = graph.node_start[level + 1], free
    for edge in edges_of(graph, level):
        i, j = graph.first[edge], graph.second[edge]
        if (parent[j] == free) & (graph.conductance[edge] >= _STRONG * strongest[j]):
            if parent[i] == free:
                parent[i], seed = following, i
                following += 1
            if i == seed:
                parent[j] = parent[i]
    for node in nodes_of(graph, level):
        if parent[node] == free and strongest[node] > 0:
            other = partner[node]
            if parent[other] == free:
                parent[other] = following
                following += 1
            parent[node] = parent[other]
    graph.node_start[level + 2] = following


@inline
def _merge_edges(graph: Hierarchy, level: int, end: Indices, bucket: Indices) -> bool:
    """Make the next level's edges: those between aggregates, summed over each pair."""
    for node in nodes_of(graph, level + 1):
        end[node] = 0
    for edge in edges_of(graph, level):
        a, b = graph.parent[graph.first[edge]], graph.parent[graph.second[edge]]
        end[min(a, b)] += 1
    filled = 0
    for node in nodes_of(graph, level + 1):
        end[node], filled = filled, filled + end[node]
        graph.parent[node] = 0
    for edge in edges_of(graph, level):
        low = min(graph.parent[graph.first[edge]], graph.parent[graph.second[edge]])
        bucket[np.uint64(end[low])] = edge
        end[low] += 1

    latest = graph.parent  # of an aggregate's edges; its parent is not needed yet
    made, start = graph.edge_start[level + 1], 0
    for low in nodes_of(graph, level + 1):
        if made + end[low] - start >= len(graph.first):
            return False
        first_made = made
        for place in range(start, end[low]):
            edge = bucket[np.uint64(place)]
            high = max(graph.parent[graph.first[edge]], graph.parent[graph.second[edge]])
            new = (latest[high] < first_made) & (high != low)
            slot = np.uint64(made if new | (high == low) else latest[high])
            graph.conductance[np.uint64(made)] = 0.0
            graph.first[slot], graph.second[slot], latest[high] = low, high, slot
            graph.conductance[slot] += graph.conductance[edge]
            made += new
        start = end[low]
    graph.edge_start[level + 2] = made
    return True
