"""A concave model of the dual near one diagram, and its maximum."""

from typing import TYPE_CHECKING

import numpy as np

from otsampling._types import Floats
from otsampling.solvers.draws import Draws
from otsampling.solvers.dual import Dual, dot, squares
from otsampling.solvers.refill import splitting

if TYPE_CHECKING:
    from otsampling.solvers.crossings import Crossings

_ACTIVE = 0.5  # of its full conductance: a crossing with more has reached its mass


class Model:
    """``load · x − x · L x / 2`` for a weight change x. With draws, it has crossings too.

    Attributes
    ----------
    change : (n,) ndarray
        The x of the maximum.
    gain : float
        The model's value there. If the load is the gradient, that estimates W₂² − D.
    laplacian : Laplacian
        Minus the model's Hessian there.
    crossings : Crossings or None
        Those that the change reaches, which carry ``flow`` and have the ``conductance``.
    """

    def __init__(
        self, dual: Dual, load: Floats, tolerance: float, draws: Draws | None = None
    ) -> None:
        empty = dual.empty
        if len(empty):  # an empty cell is one with the cell that it will split
            host = splitting(dual, dual.tessellation.sites.take(empty, axis=0))[1]
            load = load + np.bincount(host, load[empty], len(load))
            load[empty] = 0
        self.dual, self.load = dual, load
        self.crossings: Crossings | None = None
        if not (draws and self._with_crossings(draws, tolerance)):
            self.laplacian = dual.laplacian
            self.change = self.laplacian.solve(load, tolerance, dual.resolution)
            self.gain = dot(load, self.change) / 2
        if len(empty):
            self.change[empty] = self.change[host]

    def _with_crossings(self, draws: Draws, tolerance: float) -> bool:
        from otsampling.solvers.crossings import find_crossings
        from otsampling.solvers.interior_point import maximize

        found = find_crossings(self.dual, draws)
        if not (len(found.records) and self.load.any()):
            return False
        self.change, self.gain, self.laplacian, state = maximize(
            self.dual, found, self.load, tolerance
        )
        self.crossings, self.flow, self.conductance = found, state["flow"], state["conductance"]
        return True

    def costliest_flow(self) -> float:
        """The most mass × |pᵢ − pⱼ|² that the change sends over one border. Were the mass beside
        that border to run out, the gain would be wrong by about as much."""
        first, second, conductance, midpoint = self.dual.edges
        flow = conductance * (self.change.take(first) - self.change.take(second))
        return float(np.abs(flow * squares(midpoint[:, 0] - midpoint[:, 1])).max(initial=0))

    @property
    def crosses(self) -> bool:
        """Whether the change carries some border to the mass behind a gap."""
        if self.crossings is None:
            return False
        return bool(np.any(self.conductance > _ACTIVE * self.crossings.records["conductance"]))
