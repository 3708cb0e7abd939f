"""The derivative of the masses with respect to the weights, and solving with it."""

from functools import cached_property

import numpy as np

from otsampling._types import Floats
from otsampling.power.tessellation import Edges
from otsampling.solvers.linear.hierarchy import build_hierarchy, label_components
from otsampling.solvers.linear.multigrid import Vectors, iterate

_MOST_ITERATIONS = 100  # each gains half a digit, so by then only round-off is left


class Laplacian:
    """``(L x)ᵢ = Σⱼ conductanceᵢⱼ (xᵢ − xⱼ)``, for cells that want the given masses."""

    def __init__(self, edges: Edges, wanted: Floats) -> None:
        self._graph, self._wanted, self.edges = build_hierarchy(edges, len(wanted)), wanted, edges
        labels = np.empty(len(self._graph.parent), np.intp)
        self.components = label_components(self._graph, labels)
        self.component = labels[: len(wanted)]

    @cached_property
    def degree(self) -> Floats:
        """The diagonal: each cell's total conductance."""
        inverse = self._graph.inverse_degree[: len(self._wanted)]
        return np.divide(1, inverse, out=np.zeros(len(inverse)), where=inverse > 0)

    def imbalance(self, load: Floats) -> Floats:
        """The part of a load outside the range of L: each component's total, shared out."""
        if self.components == 1:
            return self._wanted * load.sum()
        totals = np.bincount(self.component, load) / np.bincount(self.component, self._wanted)
        return self._wanted * totals[self.component]

    def solve(self, load: Floats, tolerance: float) -> Floats:
        """An x such that L x is the load, less its `imbalance`, to within a share of each mass."""
        count = len(load)
        vectors = Vectors(*np.zeros((4, len(self._graph.parent))))
        np.subtract(load, self.imbalance(load), out=vectors.load[:count])
        solution, scale, previous = np.zeros(count), 1 / self._wanted, np.inf
        for _ in range(_MOST_ITERATIONS):
            previous, error = iterate(self._graph, vectors, previous, scale, solution)
            if error <= tolerance:
                break
        return solution
