"""From the polygons of a planar diagram to their masses, moments and borders."""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from otsampling._jit import inline, kernel
from otsampling._memory import carve
from otsampling._threads import Workers
from otsampling._types import Records
from otsampling.geometry.measure import Scratch, integrate
from otsampling.geometry.polygon import Moments, put
from otsampling.geometry.raster import Raster
from otsampling.geometry.triangles import Triangles
from otsampling.power.plane.rings import WALL, Rings, neighbor, ring_of, toward
from otsampling.power.plane.site_tree import SiteTree
from otsampling.power.tessellation import Cells, Edges, chunk_starts
from otsampling.targets.region import Measure


class _Task(NamedTuple):
    """Sites ``start`` to ``stop``, whose borders begin at ``edge``."""

    start: int
    stop: int
    edge: int
    scale: float


def integrate_cells(
    tree: SiteTree, rings: Rings, measure: Measure, workers: Workers, with_edges: bool
) -> Cells:
    """The integrals of a measure over all the cells."""
    starts = chunk_starts(len(tree.sites)).tolist()
    chunks = range(len(starts) - 1)
    edges = [0] * len(starts)
    if with_edges:
        borders = workers.map(lambda c: _count_borders(rings, starts[c], starts[c + 1]), chunks)
        edges[1:] = accumulate(borders)
    cells, corners = _allocate(len(tree.sites), edges[-1]), int(rings.size.max())
    triangles, raster = measure.triangles, measure.raster

    def run(c: int) -> None:
        task = _Task(starts[c], starts[c + 1], edges[c], 1 / measure.mass)
        scratch = Scratch.sized(corners, triangles)
        _integrate(tree, rings, triangles, raster, task, scratch, cells)

    workers.map(run, chunks)
    return cells


def _allocate(count: int, borders: int) -> Cells:
    first, second, conductance, midpoint = carve(
        (borders, np.uint32), (borders, np.uint32), (borders, np.float64), (4 * borders, np.float32)
    )
    edges = Edges(first, second, conductance, midpoint.reshape(-1, 2, 2))
    return Cells(np.empty(count), np.empty((count, 2)), np.empty(count), edges)


@inline
def _reports(site: int, label: int) -> bool:
    """Whether this cell is the one of the two that reports a border."""
    return (site < neighbor(label)) & (neighbor(label) < WALL)


@kernel
def _count_borders(rings: Rings, start: int, stop: int) -> int:
    borders = 0
    for site in range(start, stop):
        ring = ring_of(rings, site)
        for k in range(len(ring)):
            borders += _reports(site, ring[k].label)
    return borders


@inline
def load(ring: Records, scratch: Scratch) -> None:
    """Copy a cell to ``scratch.polygon``, with its sides numbered and their integrals cleared."""
    for k in range(len(ring)):
        put(scratch.polygon, k, ring[k].x, ring[k].y, k)
        side = scratch.sides[k]
        side.mass, side.x, side.y = 0.0, 0.0, 0.0


@kernel
def _integrate(
    tree: SiteTree,
    rings: Rings,
    triangles: Triangles | None,
    raster: Raster | None,
    task: _Task,
    scratch: Scratch,
    out: Cells,
) -> None:
    edge = task.edge
    for site in range(task.start, task.stop):
        ring = ring_of(rings, site)
        load(ring, scratch)
        count = len(ring)
        moments = Moments(0.0, 0.0, 0.0, 0.0)
        if count >= 3:
            x, y = tree.sites[site, 0], tree.sites[site, 1]
            moments = integrate(scratch, count, x, y, tree.walls, triangles, raster)
        out.mass[site], out.cost[site] = task.scale * moments.mass, task.scale * moments.square
        out.moment[site, 0], out.moment[site, 1] = task.scale * moments.x, task.scale * moments.y
        if len(out.edges.first):
            edge = _report_borders(tree, site, ring, scratch, task.scale, out.edges, edge)


@inline
def _report_borders(
    tree: SiteTree, site: int, ring: Records, scratch: Scratch, scale: float, out: Edges, edge: int
) -> int:
    reported = 0
    for k in range(len(ring)):  # gathered first, to spare a branch that cannot be predicted
        scratch.spare[np.uint64(reported)].label = k
        reported += _reports(site, ring[k].label)
    for index in range(reported):
        place, e = np.uint64(scratch.spare[index].label), np.uint64(edge + index)
        side, label = scratch.sides[place], ring[place].label
        dx, dy = toward(tree, site, label)
        per_mass = 1 / side.mass if side.mass > 1e-300 else 0.0
        x, y = side.x * per_mass, side.y * per_mass
        out.first[e], out.second[e] = site, neighbor(label)
        out.conductance[e] = 0.5 * scale * side.mass / (abs(dx) + abs(dy))
        out.midpoint[e, 0, 0], out.midpoint[e, 0, 1] = x, y
        out.midpoint[e, 1, 0], out.midpoint[e, 1, 1] = x - dx, y - dy
    return edge + reported
