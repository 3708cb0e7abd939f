"""The derivative of the masses with respect to the weights, and solving with it."""

from functools import cached_property

import numpy as np

from otsampling._types import Floats
from otsampling.power.tessellation import Edges
from otsampling.solvers.linear.hierarchy import build_hierarchy, label_components
from otsampling.solvers.linear.multigrid import Vectors, iterate

_NEGLIGIBLE = 1e-9  # of the least mass: a conductance that no weights can drive a cell through
_ROUND_OFF = 1e-13  # of the load: iterating on a smaller residual only adds a huge constant to x
_SETTLED = 0.03  # of the energy: an iteration that adds less leaves little more
_MOST_ITERATIONS = 100  # each gains half a digit, so by then only round-off is left


class Laplacian:
    """``(L x)ᵢ = Σⱼ conductanceᵢⱼ (xᵢ − xⱼ)``, for cells that want the given masses."""

    def __init__(self, edges: Edges, wanted: Floats) -> None:
        self._graph = build_hierarchy(edges, len(wanted), _NEGLIGIBLE * float(wanted.min()))
        self._wanted = wanted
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

    def solve(self, load: Floats, tolerance: float, energy: float = np.inf) -> Floats:
        """An x such that L x is the load, less its `imbalance`, to within a share of each mass.

        Small errors of one sign add up along a thin support. So it also goes on while an iteration
        adds more than ``energy`` to load · x / 2.
        """
        count = len(load)
        vectors = Vectors(*np.zeros((4, len(self._graph.parent))))
        np.subtract(load, self.imbalance(load), out=vectors.load[:count])
        solution, scale, previous, total = np.zeros(count), 1 / self._wanted, np.inf, 0.0
        floor = _ROUND_OFF * float(np.abs(load * scale).max())
        for _ in range(_MOST_ITERATIONS):
            previous, error, added = iterate(self._graph, vectors, previous, scale, solution)
            total += added
            settled = error <= tolerance and added <= max(energy, _SETTLED * total)
            if settled or error <= floor:
                break
        return solution
