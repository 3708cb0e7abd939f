"""Bringing a site's goal into a planar support: to the barycenter of its cell, or of a part."""

import numpy as np

from otsampling._types import Floats, Indices, Mask
from otsampling.power.kinds import Projection
from otsampling.power.plane.integrals import integrate_windows
from otsampling.power.plane.tessellation import PlaneTessellation

_MOST_HALVINGS = 100  # by then a window is smaller than float64 resolves


class PlaneProjection(Projection[PlaneTessellation]):
    """A goal outside the support is replaced by its cell's barycenter. If that is outside too, by
    the barycenter of the cell's heavier half, or of that half's, and so on."""

    def project(self, goals: Floats) -> Floats:
        sites, rows = self.diagram.sites, np.flatnonzero(~self._supports(goals))
        if not len(rows):
            return goals
        goals = goals.copy()
        goals[rows] = sites[rows]
        rows = rows[self.cells.mass[rows] > 0]
        windows = np.tile([-np.inf, -np.inf, np.inf, np.inf], (len(rows), 1))
        mass, moment = self.cells.mass[rows], self.cells.moment[rows]
        for _ in range(_MOST_HALVINGS):
            centers = moment / mass[:, None]
            goals[rows] = sites[rows] + centers
            still = ~self._supports(goals[rows])
            if not still.any():
                break
            rows = rows[still]
            windows, mass, moment = self._heavier_half(rows, windows[still], centers[still])
            kept = mass > 0
            rows, windows, mass, moment = rows[kept], windows[kept], mass[kept], moment[kept]
        return goals

    def _supports(self, points: Floats) -> Mask:
        return self.diagram.target.contains(self.diagram.target.frame.outward(points))

    def _heavier_half(
        self, chosen: Indices, windows: Floats, centers: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """Cut each window through its barycenter, across the axis along which its mass spreads."""
        rows = np.arange(len(chosen))
        halves = np.repeat(windows[:, None], 4, axis=1)
        halves[:, np.arange(4), np.arange(4)] = np.tile(centers, 2)
        tree, rings, measure = self.diagram.tree, self.diagram.rings, self.diagram.target.measure
        parts = integrate_windows(tree, rings, measure, chosen.repeat(4), halves.reshape(-1, 4))
        mass, moment = parts.mass.reshape(-1, 4), parts.moment.reshape(-1, 4, 2)
        axis = np.abs(moment[:, [0, 1], [0, 1]] - mass[:, :2] * centers).argmax(axis=1)
        half = axis + 2 * (mass[rows, axis + 2] > mass[rows, axis])
        return halves[rows, half], mass[rows, half], moment[rows, half]
