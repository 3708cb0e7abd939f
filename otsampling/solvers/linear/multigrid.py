"""Conjugate gradients on a graph Laplacian, preconditioned by a multigrid W-cycle."""

from typing import NamedTuple

import numpy as np

from otsampling._jit import inline, kernel, subroutine
from otsampling._types import Floats
from otsampling.geometry.polygon import larger
from otsampling.solvers.linear.hierarchy import Hierarchy, edges_of, nodes_of

_OVERCORRECTION = 1.6  # flat aggregates underestimate smooth errors; below 2 the cycle is definite


class Vectors(NamedTuple):
    """One value for each node of every level. On level 0, the load is the residual."""

    load: Floats
    potential: Floats
    scratch: Floats
    earlier: Floats
    """What the first of a level's two visits found; on level 0, the search direction."""


@kernel
def iterate(
    graph: Hierarchy, vectors: Vectors, previous: float, scale: Floats, solution: Floats
) -> tuple[float, float, float]:
    """One step of conjugate gradients. Return ``previous`` for the next step, the largest
    residual times its ``scale``, and the energy that the step adds."""
    _cycle(graph, vectors)
    residual, preconditioned, image, direction = vectors
    product = 0.0
    for node in nodes_of(graph, 0):
        product += residual[node] * preconditioned[node]
    for node in nodes_of(graph, 0):
        direction[node] = preconditioned[node] + product / previous * direction[node]
        image[node] = 0.0
    curvature = _subtract_laplacian(graph, 0, direction, image)
    if not (curvature > 0 and product > 0):
        return 0.0, 0.0, 0.0
    step, largest = product / curvature, 0.0
    for node in nodes_of(graph, 0):
        solution[node] += step * direction[node]
        residual[node] += step * image[node]
        largest = larger(largest, abs(residual[node]) * scale[node])
    return product, largest, 0.5 * step * product


@subroutine
def _subtract_laplacian(graph: Hierarchy, level: int, potential: Floats, out: Floats) -> float:
    """Subtract L x from ``out``, and return x · L x."""
    energy = 0.0
    for edge in edges_of(graph, level):
        i, j = graph.first[edge], graph.second[edge]
        drop = potential[i] - potential[j]
        flow = graph.conductance[edge] * drop
        out[i] -= flow
        out[j] += flow
        energy += flow * drop
    return energy


@inline
def _cycle(graph: Hierarchy, vectors: Vectors) -> None:
    """Approximate the potential of level 0's load. Each coarser level is visited twice."""
    coarsest = len(graph.node_start) - 2  # it has no edges
    level, revisited = 0, 0  # bit l is set during the second visit to level l
    while True:
        while level < coarsest:
            _descend(graph, level, vectors)
            level += 1
        for node in nodes_of(graph, level):
            vectors.potential[node] = 0.0
        while True:
            if level == 0:
                return
            level -= 1
            _ascend(graph, level, vectors)
            revisited ^= 1 << level
            if level and revisited >> level & 1:
                for node in nodes_of(graph, level):
                    vectors.earlier[node] = vectors.potential[node]
                _subtract_laplacian(graph, level, vectors.potential, vectors.load)
                break
            if level:
                for node in nodes_of(graph, level):
                    vectors.potential[node] += vectors.earlier[node]


@inline
def _descend(graph: Hierarchy, level: int, vectors: Vectors) -> None:
    """Sweep forward from zero, and make what is left of the load the next level's."""
    load, potential, inverse_degree = vectors.load, vectors.potential, graph.inverse_degree
    for node in nodes_of(graph, level):
        potential[node] = load[node] * inverse_degree[node]
    for edge in edges_of(graph, level):
        i, j = graph.first[edge], graph.second[edge]
        potential[j] += graph.conductance[edge] * inverse_degree[j] * potential[i]
    for node in nodes_of(graph, level + 1):
        load[node] = 0.0
    for edge in edges_of(graph, level):
        i, j = graph.first[edge], graph.second[edge]
        load[graph.parent[i]] += graph.conductance[edge] * potential[j]


@inline
def _ascend(graph: Hierarchy, level: int, vectors: Vectors) -> None:
    """Add the next level's correction, and sweep backward."""
    potential, inflow, inverse_degree = vectors.potential, vectors.scratch, graph.inverse_degree
    for node in nodes_of(graph, level):
        potential[node] += _OVERCORRECTION * potential[graph.parent[node]]
        inflow[node] = vectors.load[node]
    for edge in edges_of(graph, level):
        inflow[graph.second[edge]] += graph.conductance[edge] * potential[graph.first[edge]]
    for node in nodes_of(graph, level):
        potential[node] = inflow[node] * inverse_degree[node]
    for place in range(graph.edge_start[level + 1] - 1, graph.edge_start[level] - 1, -1):
        back = np.uint64(place)
        i, j = graph.first[back], graph.second[back]
        potential[i] += graph.conductance[back] * inverse_degree[i] * potential[j]
