"""Kernels of an aggregation multigrid for graph Laplacians.

A graph is a list of edges with ``first < second``, sorted by ``first``. In that order one flat
loop over the edges is a Gauss–Seidel sweep, with no inner loop whose length must be predicted.

All levels lie end to end in the same arrays. Each node joins an aggregate, its ``parent`` on the
next level, until every component is one node:

    nodes   | level 0            | level 1 | 2 |
    parent    ------------------>  ------->
"""

from typing import NamedTuple

import numpy as np

from otsampling._jit import inline, kernel, subroutine
from otsampling._types import Array
from otsampling.geometry.polygon import larger

MOST_LEVELS = 32
"""Aggregates have two nodes or more, so this many levels reduce any graph to nothing."""
_STRONG = 0.3  # a node joins a neighbour only over an edge of this share of its strongest
_OVERCORRECTION = 1.6  # flat aggregates underestimate smooth errors; below 2 the cycle is definite


class Hierarchy(NamedTuple):
    """Level l has the nodes from ``node_start[l]`` and the edges from ``edge_start[l]``."""

    node_start: Array
    edge_start: Array
    first: Array
    second: Array
    conductance: Array
    inverse_degree: Array
    """One over a node's total conductance; 0 if it has none."""
    parent: Array
    """A node without edges has the last node of the arrays, which is on no level."""


class Vectors(NamedTuple):
    """One value for each node of every level."""

    load: Array
    potential: Array
    flow: Array


@kernel
def coarsen(graph: Hierarchy, strongest: Array, index: Array, bucket: Array) -> int:
    """Build every level from level 0 and return their number, or 0 if the edges do not fit."""
    for level in range(MOST_LEVELS):
        _measure_nodes(graph, level, strongest, index)
        if graph.edge_start[level] == graph.edge_start[level + 1]:
            return level
        _aggregate(graph, level, strongest, index)
        if not _merge_edges(graph, level, strongest, index, bucket):
            return -1
    return MOST_LEVELS


@inline
def _nodes(graph: Hierarchy, level: int) -> range:
    return range(np.uint64(graph.node_start[level]), np.uint64(graph.node_start[level + 1]))


@inline
def _edges(graph: Hierarchy, level: int) -> range:
    return range(np.uint64(graph.edge_start[level]), np.uint64(graph.edge_start[level + 1]))


@inline
def _measure_nodes(graph: Hierarchy, level: int, strongest: Array, partner: Array) -> None:
    """Find each node's degree, and its strongest edge with the node at the other end."""
    degree = graph.inverse_degree
    for node in _nodes(graph, level):
        degree[node], strongest[node], graph.parent[node] = 0.0, 0.0, len(graph.parent) - 1
    for edge in _edges(graph, level):
        i, j, conductance = graph.first[edge], graph.second[edge], graph.conductance[edge]
        degree[i] += conductance
        degree[j] += conductance
        partner[i] += (j - partner[i]) * (conductance > strongest[i])
        partner[j] += (i - partner[j]) * (conductance > strongest[j])
        strongest[i] = larger(strongest[i], conductance)
        strongest[j] = larger(strongest[j], conductance)
    for node in _nodes(graph, level):
        degree[node] = 1 / degree[node] if degree[node] > 0 else 0.0


@inline
def _aggregate(graph: Hierarchy, level: int, strongest: Array, partner: Array) -> None:
    """Each free node in turn takes the free neighbours that are strongly tied to it. A node that
    is left over joins its partner."""
    parent, free = graph.parent, len(graph.parent) - 1
    following, seed = graph.node_start[level + 1], free
    for edge in _edges(graph, level):
        i, j = graph.first[edge], graph.second[edge]
        if (parent[j] == free) & (graph.conductance[edge] >= _STRONG * strongest[j]):
            if parent[i] == free:
                parent[i], seed = following, i
                following += 1
            if i == seed:
                parent[j] = parent[i]
    for node in _nodes(graph, level):
        if parent[node] == free and strongest[node] > 0:
            other = partner[node]
            if parent[other] == free:
                parent[other] = following
                following += 1
            parent[node] = parent[other]
    graph.node_start[level + 2] = following


@inline
def _merge_edges(graph: Hierarchy, level: int, spare: Array, end: Array, bucket: Array) -> bool:
    """Make the next level's edges: those between aggregates, summed over each pair."""
    for node in _nodes(graph, level + 1):
        end[node] = 0
    for edge in _edges(graph, level):
        a, b = graph.parent[graph.first[edge]], graph.parent[graph.second[edge]]
        end[min(a, b)] += 1
    filled = 0
    for node in _nodes(graph, level + 1):
        end[node], filled = filled, filled + end[node]
        graph.parent[node] = 0
    for edge in _edges(graph, level):
        low = min(graph.parent[graph.first[edge]], graph.parent[graph.second[edge]])
        bucket[np.uint64(end[low])] = edge
        end[low] += 1

    latest = graph.parent  # of an aggregate's edges; its parent is not needed yet
    made, start = graph.edge_start[level + 1], 0
    for low in _nodes(graph, level + 1):
        if made + end[low] - start > len(graph.first):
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


@subroutine
def _descend(graph: Hierarchy, level: int, vectors: Vectors) -> None:
    """Sweep forward from zero, and make what is left of the load the next level's."""
    load, potential, flow = vectors
    for node in _nodes(graph, level):
        potential[node], flow[node] = load[node] * graph.inverse_degree[node], 0.0
    for edge in _edges(graph, level):
        i, j = graph.first[edge], graph.second[edge]
        potential[j] += graph.conductance[edge] * graph.inverse_degree[j] * potential[i]
    for node in _nodes(graph, level + 1):
        load[node] = 0.0
    for edge in _edges(graph, level):
        i, j = graph.first[edge], graph.second[edge]
        load[graph.parent[i]] += graph.conductance[edge] * potential[j]
