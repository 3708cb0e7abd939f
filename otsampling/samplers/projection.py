"""Keeping the moving sites in the support."""

import numpy as np

from otsampling._types import Floats, Indices, Mask
from otsampling.geometry.torus import shortest
from otsampling.power.kinds import implementation
from otsampling.solvers.draws import Draws
from otsampling.solvers.dual import Dual, squares

_NEARER = 0.8  # of the squared distance: a site changes place only for a clear gain


class Support:
    """Where the sites of one diagram may go."""

    def __init__(self, dual: Dual, draws: Draws) -> None:
        self._dual, self._draws, self._diagram = dual, draws, dual.tessellation
        self.projection = implementation(draws.target, "projection")(self._diagram)

    def allowed(self, goals: Floats, barycenters: Floats) -> Floats:
        """Each site's goal if that is in the support, else the barycenter of its cell.

        If that is outside too, as for a cell that spans a gap, it is the draw of the cell that is
        nearest to the barycenter. A site therefore crosses a gap once most of its mass lies beyond.
        """
        goals = self.projection.project(goals)
        rows = np.flatnonzero(~self.projection.contains(goals))
        if not len(rows):
            return goals
        goals = goals.copy()
        goals[rows] = self.projection.project(barycenters)[rows]
        rows = rows[~self.projection.contains(goals[rows])]
        if len(rows):
            self._take_nearest(rows, goals)
        return goals

    def _take_nearest(self, rows: Indices, goals: Floats) -> None:
        diagram, count = self._diagram, len(goals)
        barycenters, least = goals.copy(), np.full(count, np.inf)

        def offer(owner: Indices, points: Floats, share: float = 1.0) -> None:
            apart = shortest(points - barycenters.take(owner, axis=0), diagram.target.period)
            distance = share * squares(apart)
            near = np.flatnonzero(distance < least[owner])
            near = near[self.projection.contains(points.take(near, axis=0))]
            np.minimum.at(least, owner[near], distance[near])
            near = near[distance[near] == least[owner[near]]]
            goals[owner[near]] = barycenters[owner[near]] + apart[near]

        goals[rows] = diagram.sites[rows]
        offer(rows, goals[rows], _NEARER)
        chosen: Mask = np.bincount(rows, minlength=count) > 0
        drawn, start = self._draws.members(self._dual, chosen)
        offer(np.arange(count).repeat(np.diff(start[:-1])), self._draws.points.take(drawn, axis=0))
        if len(rows := rows[least[rows] == np.inf]):  # cells too light to hold a draw
            for owner, corners, _ in diagram.fragments(rows):
                offer(owner, self.projection.lift(corners.mean(axis=1)))
