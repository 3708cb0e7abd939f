"""Bringing a site's goal into the support on a line."""

import numpy as np

from otsampling._types import Floats
from otsampling.power.kinds import Projection


class IntervalProjection(Projection):
    """A goal outside the support is replaced by the middle of its cell's heaviest piece."""

    def project(self, goals: Floats) -> Floats:
        target = self.diagram.target
        rows = np.flatnonzero(~target.contains(target.frame.outward(goals)))
        if not len(rows):
            return goals
        owner, corners, density = next(self.diagram.fragments())
        mass = (corners[:, 1, 0] - corners[:, 0, 0]) * density.sum(axis=1)
        by_mass = np.lexsort((mass, owner))
        # An empty cell takes the piece of the one before it.
        heaviest = by_mass[np.maximum(np.searchsorted(owner, rows, side="right") - 1, 0)]
        projected = goals.copy()
        projected[rows] = corners[heaviest].mean(axis=1)
        return projected
