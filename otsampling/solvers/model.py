"""A concave model of the dual near one diagram, and its maximum."""

from typing import TYPE_CHECKING

import numpy as np

from otsampling._types import Floats
from otsampling.solvers.draws import Draws
from otsampling.solvers.dual import Dual, dot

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
        if len(dual.empty):  # nothing tells how such a cell would grow, so it stays empty
            load = load.copy()
            load[dual.empty] = 0
        self.dual, self.load = dual, load
        self.crossings: Crossings | None = None
        if not (draws and self._with_crossings(draws, tolerance)):
            self.laplacian, self.change = dual.laplacian, dual.laplacian.solve(load, tolerance)
            self.gain = dot(load, self.change) / 2
        if len(dual.empty):
            self.change[dual.empty] = np.delete(self.change, dual.empty).min()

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

    @property
    def crosses(self) -> bool:
        """Whether the change carries some border to the mass behind a gap."""
        if self.crossings is None:
            return False
        return bool(np.any(self.conductance > _ACTIVE * self.crossings.records["conductance"]))
