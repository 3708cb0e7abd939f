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
        return target.lift(points)

    def lift(self, points: Floats) -> Floats:
        return self.diagram.target.lift(points)

    def contains(self, points: Floats) -> Mask:
        """A density function's approximation, onto which `project` goes, exceeds its support."""
        target = self.diagram.target
        if not target.function:
            return np.ones(len(points), np.bool_)
        return target.given_density(target.frame.outward(points)) > 0

    def tangential(self, offsets: Floats) -> Floats:
        return self.project(self.diagram.sites + offsets) - self.diagram.sites

    def diverted(self, goals: Floats, allowed: Floats) -> Mask:
        change, move = allowed - goals, goals - self.diagram.sites
        allowed = _CURVATURE**2 * np.einsum("ij,ij->i", move, move)
        return np.einsum("ij,ij->i", change, change) > allowed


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
