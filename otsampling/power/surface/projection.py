"""Bringing a site's goal onto the surface: to the nearest point of the site's own cell."""

import numpy as np

from otsampling._jit import kernel
from otsampling._threads import Workers
from otsampling._types import Array
from otsampling.geometry.facets import Coat, Facets, facet_of
from otsampling.geometry.nearest import NOWHERE, Foot, Probe, nearer_in_node, nearer_in_polygon
from otsampling.geometry.space import store, vector
from otsampling.power.plane.builder import chunk_starts
from otsampling.power.surface.tiling import Tiling, corners_of


def nearest_in_cells(
    facets: Facets, coat: Coat, tiling: Tiling, goals: Array, workers: Workers
) -> Array:
    """For each site's goal, the nearest point inside the part of its cell that has mass.

    A cell with no mass lends its goal the whole support.
    """
    points, starts = np.array(goals, order="C"), chunk_starts(len(goals)).tolist()

    def run(chunk: int) -> None:
        _settle(facets, coat, tiling, starts[chunk], starts[chunk + 1], Probe.fresh(), points)

    workers.map(run, range(len(starts) - 1))
    return points


@kernel
def _settle(
    facets: Facets, coat: Coat, tiling: Tiling, start: int, stop: int, probe: Probe, points: Array
) -> None:
    for site in range(start, stop):
        goal = vector(points[site])
        best = Foot(np.inf, NOWHERE, goal, goal)
        for index in range(tiling.first[site], tiling.first[site + 1]):
            piece = tiling.pieces[index]
            if not piece.count:
                best = nearer_in_node(facets, coat, piece.node, goal, best, probe)
            elif coat.totals[piece.node].mass > 0:
                facet = facet_of(facets, piece.node)
                best = nearer_in_polygon(facets, facet, corners_of(tiling, piece), goal, best)
        if best.facet == NOWHERE:
            best = nearer_in_node(facets, coat, 1, goal, best, probe)
        store(points[site], best.inner)
