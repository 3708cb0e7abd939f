"""Bringing a site's goal onto the surface: to the nearest point of the site's own cell."""

import numpy as np

from otsampling._jit import kernel
from otsampling._types import Floats, Mask
from otsampling.geometry.box_tree import leaf_index
from otsampling.geometry.facets import SurfaceMeasure
from otsampling.geometry.nearest import NOWHERE, Foot, Probe, nearer_in_node, nearer_in_polygon
from otsampling.geometry.space import store, vector
from otsampling.power.kinds import Projection
from otsampling.power.surface.tessellation import SurfaceTessellation
from otsampling.power.surface.tiling import Tiling, corners_of
from otsampling.power.tessellation import chunk_starts

_CURVATURE = 1 / 3  # of a move: a curved surface bends it by less


class SurfaceProjection(Projection[SurfaceTessellation]):
    """Only the part of a cell that has mass counts. If there is none, the whole support does."""

    def project(self, goals: Floats) -> Floats:
        diagram, target = self.diagram, self.diagram.target
        points, starts = np.array(target.lift(goals), order="C"), chunk_starts(len(goals)).tolist()

        def run(chunk: int) -> None:
            start, stop = starts[chunk : chunk + 2]
            _project(diagram.tree.measure, diagram.tiling, start, stop, Probe.fresh(), points)

        diagram.workers.map(run, range(len(starts) - 1))
        return self._avoid_zeros(target.lift(points)) if target.function else target.lift(points)

    def tangential(self, offsets: Floats) -> Floats:
        return self.project(self.diagram.sites + offsets) - self.diagram.sites

    def diverted(self, goals: Floats, projected: Floats) -> Mask:
        change, move = projected - goals, goals - self.diagram.sites
        allowed = _CURVATURE**2 * np.einsum("ij,ij->i", move, move)
        return np.einsum("ij,ij->i", change, change) > allowed

    def _supports(self, points: Floats) -> Mask:
        return self.diagram.target.given_density(self.diagram.target.frame.outward(points)) > 0

    def _avoid_zeros(self, points: Floats) -> Floats:
        """A density function's approximation exceeds its support. A point out there is replaced
        by the middle of its cell's nearest fragment that is inside, or else to its site."""
        outside = np.flatnonzero(~self._supports(points))
        goals = points.copy()
        points[outside] = self.diagram.sites[outside]
        for owner, corners, _ in self.diagram.fragments(outside):
            centers = self.diagram.target.lift(corners.mean(axis=1))
            inside = self._supports(centers)
            owner, centers = owner[inside], centers[inside]
            order = np.argsort(np.square(centers - goals[owner]).sum(axis=1), kind="stable")
            sites, first = np.unique(owner[order], return_index=True)
            points[sites] = centers[order[first]]
        return points


@kernel
def _project(
    measure: SurfaceMeasure, tiling: Tiling, start: int, stop: int, probe: Probe, points: Floats
) -> None:
    for site in range(start, stop):
        facets, goal = measure.facets, vector(points[site])
        best = Foot(np.inf, NOWHERE, goal, goal)
        for index in range(tiling.first[site], tiling.first[site + 1]):
            piece = tiling.pieces[index]
            if not piece.count:
                best = nearer_in_node(measure, piece.node, goal, best, probe)
            elif measure.totals[piece.node].mass > 0:
                facet = leaf_index(facets.nodes, piece.node)
                best = nearer_in_polygon(facets, facet, corners_of(tiling, piece), goal, best)
        if best.facet == NOWHERE:
            best = nearer_in_node(measure, 1, goal, best, probe)
        store(points[site], best.inner)
