"""From sites to the masses, moments and borders of their cells. Only neighbours are kept."""

from typing import NamedTuple

import numpy as np

from otsampling._jit import inline, kernel
from otsampling._threads import Workers
from otsampling._types import Indices
from otsampling.geometry.partition import (
    OUTSIDE,
    Partition,
    Scratch,
    density_in,
    first_node,
    middle,
    next_piece,
)
from otsampling.geometry.polyhedron import is_empty, list_corners
from otsampling.geometry.polyhedron_integrals import integrate
from otsampling.geometry.space import (
    SpaceMoments,
    Vector,
    added,
    dot,
    minus,
    no_moments,
    step,
    store,
    vector,
)
from otsampling.power.tessellation import Cells, Edges
from otsampling.power.volume.search import Workspace, cut_out, guess, search
from otsampling.power.volume.site_tree import SITE_BITS, SiteTree, weighted_site

FIRST_ROOM = 128
"""Corners of a cell. All room is multiplied by four whenever a task runs out of any."""
_FACES_PER_CELL = 20  # random sites average 15.5
_CHUNK_SIZES = (128, 2048)  # a task must outweigh its hand-over, and leave Ctrl-C a chance


class Neighbors(NamedTuple):
    """The labels of every cell's faces. An empty cell has none."""

    labels: Indices
    start: Indices
    """(n + 1,) where each cell's begin."""


class _Task(NamedTuple):
    start: int
    stop: int
    searches: bool
    """Whether the neighbours given are only those of an earlier diagram."""
    labels: Indices
    """Room for the neighbours found."""
    ends: Indices
    """For every site, where its labels end."""


def integrate_cells(
    tree: SiteTree, given: Neighbors, exact: bool, measure: Partition, workers: Workers, edges: bool
) -> tuple[Cells, Neighbors]:
    """The integrals over all the cells, and their exact neighbours."""
    count, (smallest, largest) = tree.size, _CHUNK_SIZES
    chunks = max(min(count // smallest, 4), 2 * -(-count // (2 * largest)) * (count > largest), 1)
    starts = (np.arange(chunks + 1) * count // chunks).tolist()
    cells = Cells(np.empty(count), np.empty((count, 3)), np.empty(count), _empty_edges(0))
    ends = np.zeros(count + 1, np.int64)

    def run(chunk: int) -> tuple[Indices, Edges]:
        start, stop, room = starts[chunk], starts[chunk + 1], FIRST_ROOM
        while True:
            faces = min(room // FIRST_ROOM, 16) * _FACES_PER_CELL * (stop - start) + 4 * room
            task = _Task(start, stop, not exact, np.empty(faces, np.int64), ends[1:])
            out = cells._replace(edges=_empty_edges(faces * edges))
            scratch = Scratch.sized(room)
            used = _integrate(tree, given, measure, task, scratch, Workspace.fresh(), out)
            if used >= 0:  # copies, so that the spare room is freed
                borders = Edges._make(part[:used].copy() for part in out.edges)
                return task.labels[: ends[stop]].copy(), borders
            room *= 4

    labels, borders = zip(*workers.map(run, range(chunks)), strict=True)
    joined = workers.map(np.concatenate, [labels, *zip(*borders, strict=True)][::-1], chunks > 4)
    ends[1:] += np.repeat(np.cumsum([0, *map(len, labels[:-1])]), np.diff(starts))
    found = Neighbors(joined.pop(), ends)
    return cells._replace(edges=Edges(*joined[::-1])), given if exact else found


def _empty_edges(count: int) -> Edges:
    first, second = np.empty((2, count), np.uint32)
    return Edges(first, second, np.empty(count), np.empty((count, 2, 3), np.float32))


@kernel
def _integrate(
    tree: SiteTree,
    given: Neighbors,
    measure: Partition,
    task: _Task,
    scratch: Scratch,
    space: Workspace,
    out: Cells,
) -> int:
    """Make and integrate a task's cells. Return the number of borders, or −1 if room ran out."""
    cell, listed, borders, with_edges = scratch.cell, 0, 0, len(out.edges.first) > 0
    for index in range(task.start, task.stop):
        hints = given.labels[given.start[index] : given.start[index + 1]]
        if task.searches and not len(hints):
            hints = space.guesses[: guess(tree, index, cell, space)]
        cut_out(tree, index, hints, cell)
        if task.searches and not is_empty(cell):
            search(tree, index, -1.0, cell, space)
        if listed + cell.counts[0].faces > len(task.labels):
            return -1
        site, moments = weighted_site(tree, index)[0], no_moments()
        if (task.searches or len(hints)) and not is_empty(cell):
            faces, origin = _list_faces(scratch, task.labels[listed:]), middle(cell)
            offset = minus(origin, site)
            moments = added(moments, _over_pieces(measure, scratch, origin, with_edges), offset)
            for place in range(listed, listed + faces):
                face = task.labels[place]
                task.labels[place] = label = cell.faces[face].label
                if with_edges & (label >= 0) & (label & SITE_BITS > index):
                    _report_border(scratch, index, face, offset, out.edges, borders)
                    borders += 1
            listed += faces
        if cell.counts[0].overflow:
            return -1
        out.mass[index], out.cost[index] = max(moments.mass, 0.0), moments.square
        store(out.moment[index], moments.first)
        task.ends[index] = listed
    return borders


@inline
def _list_faces(scratch: Scratch, out: Indices) -> int:
    """Write the faces that later cuts have left, clear their sums, and return their number."""
    cell, fans, count = scratch.cell, scratch.fans, 0
    for face in range(cell.counts[0].faces):
        sums, fans.hub[face] = fans.sums[face], 0
        sums.mass, sums.x, sums.y, sums.z = 0.0, 0.0, 0.0, 0.0
    for place in range(list_corners(cell, fans.corners)):
        for k in range(3):
            fans.hub[cell.face[4 * fans.corners[place] + k]] = 1
    for face in range(cell.counts[0].faces):
        out[np.uint64(count)] = face
        count += int(fans.hub[face] == 1)
    return count


@inline
def _over_pieces(
    measure: Partition, scratch: Scratch, origin: Vector, borders: bool
) -> SpaceMoments:
    whole, node = no_moments(), first_node(measure, scratch)
    while True:
        end, node = next_piece(measure, scratch, node), int(np.int64(OUTSIDE))
        if end == OUTSIDE:
            return whole
        density = density_in(measure, end, scratch)
        if density.value or dot(density.slope, density.slope):
            part = integrate(scratch.cell, density, origin, scratch.fans, borders)
            first = step(whole.first, 1.0, part.first)
            whole = SpaceMoments(whole.mass + part.mass, first, whole.square + part.square)


@inline
def _report_border(
    scratch: Scratch, index: int, face: int, offset: Vector, out: Edges, edge: int
) -> None:
    """``offset`` leads from the site to the origin of the face's sums."""
    sums, plane, e = scratch.fans.sums[face], scratch.cell.faces[face], np.uint64(edge)
    normal, mass = vector(plane.normal), sums.mass if sums.mass > 1e-300 else 0.0
    center = step(offset, 1 / mass if mass else 0.0, Vector(sums.x, sums.y, sums.z))
    out.first[e], out.second[e] = index, plane.label & SITE_BITS
    out.conductance[e] = 0.5 * mass / dot(normal, normal)
    store(out.midpoint[e, 0], center)
    store(out.midpoint[e, 1], minus(center, normal))
