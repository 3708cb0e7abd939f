"""From the pieces of a surface's cells to their masses, moments and borders."""

from typing import NamedTuple

import numpy as np

from otsampling._jit import inline, kernel
from otsampling._threads import Workers
from otsampling._types import Floats, Indices, Records
from otsampling.geometry import space
from otsampling.geometry.box_tree import leaf_index
from otsampling.geometry.facets import SurfaceMeasure, density_on, plane_of, with_node
from otsampling.geometry.polygon import CORNER, SIDE, Linear, integrate_linear, larger, put
from otsampling.geometry.space import Plane, Vector, dot, minus, step, times, vector
from otsampling.power.surface.tiling import Tiling, corners_of
from otsampling.power.tessellation import Cells, Edges, chunk_starts

_CLOSEST = 1e-16  # projections of two sites that are any closer coincide
_BORDER = np.dtype([("site", "i8")] + [(name, "f8") for name in ("conductance", "x", "y", "z")])
"""The sum over the stretches shared with one site; x, y and z are weighted by conductance."""


class _Scratch(NamedTuple):
    """Working space for one thread."""

    polygon: Records
    sides: Records
    borders: Records
    """Of the cell at hand."""
    place: Indices
    """Of each site in ``borders``. It is never cleared, so each entry is verified before use."""


def integrate_cells(
    measure: SurfaceMeasure, sites: Floats, tiling: Tiling, workers: Workers
) -> Cells:
    """The integrals of a measure over all the cells."""
    count, starts = len(sites), chunk_starts(len(sites)).tolist()
    mass, moment, cost = np.empty(count), np.empty((count, 3)), np.empty(count)

    def run(chunk: int) -> Edges:
        start, stop = starts[chunk : chunk + 2]
        corners = tiling.pieces["count"][tiling.first[start] : tiling.first[stop]]
        room, longest = int(corners.sum()), int(corners.max(initial=0))
        first, second = np.empty((2, room), np.uint32)
        edges = Edges(first, second, np.empty(room), np.empty((room, 2, 3), np.float32))
        borders, place = np.empty(min(room, count), _BORDER), np.zeros(count, np.uint32)
        scratch = _Scratch(np.empty(longest, CORNER), np.zeros(longest, SIDE), borders, place)
        out = Cells(mass[start:stop], moment[start:stop], cost[start:stop], edges)
        used = _integrate(measure, sites, tiling, start, scratch, out)
        return Edges._make(array[:used] for array in edges)

    parts = workers.map(run, range(len(starts) - 1))
    return Cells(mass, moment, cost, Edges(*map(np.concatenate, zip(*parts, strict=True))))


@kernel
def _integrate(
    measure: SurfaceMeasure, sites: Floats, tiling: Tiling, at: int, scratch: _Scratch, out: Cells
) -> int:
    """Integrate the cells from ``at`` on into ``out``; return how many borders they report."""
    edge, facets = 0, measure.facets
    for site in range(at, at + len(out.mass)):
        center, whole, borders = vector(sites[site]), space.no_moments(), 0
        for index in range(tiling.first[site], tiling.first[site + 1]):
            piece = tiling.pieces[np.uint64(index)]
            if not piece.count:
                whole = with_node(whole, measure, piece.node, center)
                continue
            facet, corners = leaf_index(facets.nodes, piece.node), corners_of(tiling, piece)
            plane, density = plane_of(facets, facet), density_on(measure, facet)
            # From the site's own projection, the moments of a small cell keep their digits.
            x, y = space.flattened(plane, center)
            plane = Plane(minus(space.point_at(plane, x, y), center), plane.u, plane.v)
            density = Linear(density.value, -x, -y, density.slope_x, density.slope_y)
            for k in range(len(corners)):
                put(scratch.polygon, k, corners[k].x - x, corners[k].y - y, k)
                scratch.sides[k].mass, scratch.sides[k].x, scratch.sides[k].y = 0.0, 0.0, 0.0
            flat = integrate_linear(scratch.polygon, len(corners), density, scratch.sides)
            whole = space.added(whole, space.in_space(plane, flat), plane.origin)
            for k in range(len(corners)):
                if corners[k].label > site:
                    apart = minus(vector(sites[np.uint64(corners[k].label)]), center)
                    borders = _add_side(scratch, borders, k, corners[k].label, plane, apart)
        out.mass[site - at], out.cost[site - at] = whole.mass, whole.square
        space.store(out.moment[site - at], whole.first)
        for k in range(borders):
            _report(sites, site, scratch.borders[k], out.edges, edge + k)
        edge += borders
    return edge


@inline
def _add_side(
    scratch: _Scratch, borders: int, k: int, other: int, plane: Plane, apart: Vector
) -> int:
    """Add side k of a piece to the border with another site; return the number of borders."""
    place = scratch.place[np.uint64(other)]
    if place >= borders or scratch.borders[place].site != other:
        place = scratch.place[np.uint64(other)] = np.uint32(borders)
        border = scratch.borders[place]
        border.site, border.conductance, border.x, border.y, border.z = other, 0.0, 0.0, 0.0, 0.0
        borders += 1
    border, side = scratch.borders[place], scratch.sides[k]
    # Only the part of pᵢ − pⱼ within the plane enters the gradient of the power difference.
    scale = 0.5 / larger(abs(dot(apart, plane.u)) + abs(dot(apart, plane.v)), _CLOSEST)
    first = step(step(times(side.mass, plane.origin), side.x, plane.u), side.y, plane.v)
    border.conductance += scale * side.mass
    border.x, border.y, border.z = step(Vector(border.x, border.y, border.z), scale, first)
    return borders


@inline
def _report(sites: Floats, site: int, border: np.record, out: Edges, edge: int) -> None:
    scale = 1 / border.conductance if border.conductance > 1e-300 else 0.0
    midpoint = times(scale, Vector(border.x, border.y, border.z))
    apart = minus(vector(sites[border.site]), vector(sites[site]))
    out.first[edge], out.second[edge], out.conductance[edge] = site, border.site, border.conductance
    space.store(out.midpoint[edge, 0], midpoint)
    space.store(out.midpoint[edge, 1], minus(midpoint, apart))
