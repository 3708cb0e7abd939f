"""Bringing a site's goal into a volume's support: to the barycenter of its cell, or of a part."""

import numpy as np

from otsampling._types import Floats, Mask
from otsampling.power.kinds import Projection
from otsampling.power.volume.tessellation import VolumeTessellation
from otsampling.targets.simplices import sizes


class VolumeProjection(Projection[VolumeTessellation]):
    """A goal outside the support is replaced by its cell's barycenter. If that is outside too, by
    the middle of the cell's heaviest tetrahedron."""

    def project(self, goals: Floats) -> Floats:
        sites, cells = self.diagram.sites, self.cells
        rows = np.flatnonzero(~self._supports(goals))
        if not len(rows):
            return goals
        goals = goals.copy()
        goals[rows] = sites[rows]
        rows = rows[cells.mass[rows] > 0]
        centers = sites[rows] + cells.moment[rows] / cells.mass[rows, None]
        inside = self._supports(centers)
        goals[rows[inside]] = centers[inside]
        for owner, corners, density in self.diagram.fragments(rows[~inside]):
            centers = corners.mean(axis=1)
            mass = sizes(corners) * density.sum(axis=1)
            order = np.argsort(-mass, kind="stable")
            order = order[self._supports(centers[order])]
            found, first = np.unique(owner[order], return_index=True)
            goals[found] = centers[order[first]]
        return goals

    def _supports(self, points: Floats) -> Mask:
        return self.diagram.target.contains(self.diagram.target.frame.outward(points))
