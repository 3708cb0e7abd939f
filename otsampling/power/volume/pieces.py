"""The convex pieces of cells, as polygons; and from those, tetrahedra and the cells' faces."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from otsampling._jit import inline, kernel
from otsampling._types import Floats, Indices, Records
from otsampling.geometry.partition import (
    OUTSIDE,
    SPLIT,
    Partition,
    Scratch,
    density_in,
    first_node,
    next_piece,
)
from otsampling.geometry.polyhedron import corner, list_corners, turned
from otsampling.geometry.ragged import Polygons, fan, heights, next_corners, split
from otsampling.geometry.space import dot, store, vector
from otsampling.power.tessellation import Fragments
from otsampling.power.volume.integrals import FIRST_ROOM, Neighbors
from otsampling.power.volume.search import cut_out
from otsampling.power.volume.site_tree import SITE_BITS, SiteTree

_BATCH = 1 << 18  # corners, unless one cell has more
_IN_PLANE = 1e-12  # in the working frame: a corner this near to a plane is in it
_CORNER = np.dtype([("point", "f8", (3,)), ("density", "f8")])
_POLYGON = np.dtype([(name, "i8") for name in ("stop", "cell", "label", "apex")])
"""Its corners end at ``stop``, and ``apex`` is the first corner of its piece."""


class Faces(NamedTuple):
    """Convex polygons in the working frame, anticlockwise from outside their cell.

    A cell's polygons are consecutive, and enclose its part of the domain. Where the boundary of a
    solid cuts a cell, one border may come as several polygons, whose corners need not match.
    """

    corners: Floats
    """(c, 3). They are not wrapped along periodic axes."""
    starts: Indices
    """(f + 1,) where each polygon's corners begin."""
    cell: Indices
    """(f,) the site whose cell it bounds."""
    beyond: Indices
    """(f,) the site on its other side, or −1 on the boundary of the domain."""


def cut_into_pieces(
    tree: SiteTree, neighbors: Neighbors, partition: Partition, chosen: Indices
) -> Iterator[tuple[Records, Records]]:
    """Batches of whole cells, as the corners and the polygons of their pieces."""
    room, size = FIRST_ROOM, _BATCH
    while len(chosen):
        corners, polygons = np.empty(size, _CORNER), np.empty(size // 2, _POLYGON)
        scratch = Scratch.sized(room)
        done, count = _list_cells(tree, neighbors, partition, chosen, scratch, corners, polygons)
        if scratch.cell.counts["overflow"][0]:
            room *= 4
        elif not done:
            size *= 4
        if count:
            yield corners[: polygons["stop"][count - 1]], polygons[:count]
        chosen = chosen[done:]


def tetrahedra(corners: Records, polygons: Records) -> Fragments:
    """Those between each piece's first corner and the faces that do not touch it."""
    polygon, triangles = fan(np.append(0, polygons["stop"]))
    rows = np.column_stack([polygons["apex"][polygon], triangles])
    points, density = corners["point"][rows], corners["density"][rows]
    a, b, c = (points[:, 1:] - points[:, :1]).transpose(1, 0, 2)
    volume = np.einsum("md,md->m", a, np.cross(b - a, c - a))
    cube = np.abs(points[:, 1:] - points[:, :1]).max(axis=(1, 2), initial=0) ** 3
    kept = (volume > 1e-15 * cube) & density.any(axis=1)
    return Fragments(polygons["cell"][polygon[kept]], points[kept], density[kept])


def outer_faces(corners: Records, polygons: Records, domain: Partition) -> Faces:
    """The polygons of pieces, less those between two pieces of one cell."""
    every = Polygons(corners["point"], np.append(0, polygons["stop"]), np.arange(len(polygons)))
    whole = every.take(np.flatnonzero(polygons["label"] != SPLIT))
    parts = [
        whole,
        *_facing_outside(every.take(np.flatnonzero(polygons["label"] == SPLIT)), domain),
    ]
    joined = Polygons.joined(parts)
    joined = joined.take(np.argsort(joined.source, kind="stable"))
    label = polygons["label"][joined.source]
    beyond = np.where(label < 0, -1, label & SITE_BITS)
    return Faces(joined.corners, joined.starts, polygons["cell"][joined.source], beyond)


def _facing_outside(polygons: Polygons, domain: Partition) -> Iterator[Polygons]:
    """The parts of polygons that have no domain just in front of them."""
    if not len(polygons.source):
        return
    rays = polygons.corners - polygons.corners[polygons.starts[:-1]].repeat(polygons.sizes, axis=0)
    normal = np.add.reduceat(
        np.cross(rays, rays[next_corners(polygons.starts)]), polygons.starts[:-1]
    )
    normal /= np.maximum(np.linalg.norm(normal, axis=1, keepdims=True), np.finfo(float).tiny)
    node = np.full(len(normal), domain.root)
    while len(node):
        planes = domain.planes[node]
        # Only a plane that holds the polygon is moved, so that the others cut at true corners.
        height = np.abs(heights(polygons, planes, _IN_PLANE))
        holds = np.maximum.reduceat(height, polygons.starts[:-1]) == 0
        planes[holds, 3] -= np.copysign(1, np.einsum("fd,fd->f", planes[holds, :3], normal[holds]))
        polygons, row, side = split(polygons, planes, _IN_PLANE)
        node = domain.children[node[row], side]
        yield polygons.take(np.flatnonzero(node == OUTSIDE))
        going = np.flatnonzero(node >= 0)
        polygons, node, normal = polygons.take(going), node[going], normal[row[going]]


@kernel
def _list_cells(
    tree: SiteTree,
    neighbors: Neighbors,
    partition: Partition,
    chosen: Indices,
    scratch: Scratch,
    corners: Records,
    polygons: Records,
) -> tuple[int, int]:
    """Return how many of the chosen cells fit, and the number of their polygons."""
    count = 0
    for done in range(len(chosen)):
        index, before = chosen[done], count
        labels = neighbors.labels[neighbors.start[index] : neighbors.start[index + 1]]
        if not len(labels):
            continue
        cut_out(tree, index, labels, scratch.cell)
        node = first_node(partition, scratch)
        while True:
            end, node = next_piece(partition, scratch, node), int(np.int64(OUTSIDE))
            if end == OUTSIDE:
                break
            first = polygons[count - 1].stop if count else 0
            if first + 3 * scratch.cell.counts[0].slots > len(corners):
                return done, before
            count = _list_piece(scratch, index, first, corners, polygons, count)
            density = density_in(partition, end, scratch)
            for row in range(first, polygons[count - 1].stop):
                value = density.value + dot(density.slope, vector(corners[row].point))
                corners[row].density = max(value, 0.0)
        if scratch.cell.counts[0].overflow:
            return done, before
    return len(chosen), count


@inline
def _list_piece(
    scratch: Scratch, index: int, first: int, corners: Records, polygons: Records, count: int
) -> int:
    cell, slots, seen, stop = scratch.cell, scratch.fans.corners, scratch.cell.crossing, first
    for edge in range(4 * cell.counts[0].slots):
        seen[edge] = 0
    for place in range(list_corners(cell, slots)):
        for k in range(3):
            edge = 4 * slots[place] + k
            if seen[edge]:
                continue
            while not seen[edge]:
                store(corners[stop].point, corner(cell, edge >> 2))
                seen[edge], stop = 1, stop + 1
                edge = turned(cell.twin[edge])
            polygon, count = polygons[count], count + 1
            polygon.stop, polygon.cell, polygon.apex = stop, index, first
            polygon.label = cell.faces[cell.face[edge]].label
    return count
