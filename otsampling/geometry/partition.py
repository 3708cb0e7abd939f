"""A domain and its density as one binary space partition, and the pieces that it cuts a cell into.

The upper nodes follow the boundary of a solid. Below them, wherever the solid is, stands the
density: a leaf with an affine function, more nodes above such leaves, or a grid of voxels.
"""

from typing import NamedTuple, Self

import numpy as np

from otsampling._jit import inline, kernel, subroutine
from otsampling._types import Floats, Indices, Records
from otsampling.geometry import polyhedron
from otsampling.geometry.polyhedron import Polyhedron, corner, extent, is_empty
from otsampling.geometry.polyhedron_integrals import Affine, Fans
from otsampling.geometry.space import Vector, dot, minus, step, store, times, vector

OUTSIDE, VOXELS, FIRST_LEAF = -1, -3, -4
"""What a child may be, besides a node. Leaf k is ``FIRST_LEAF − k``."""
_TILES = -2  # above the root: the copies of a periodic box
WALL, SPLIT = -1, -2
"""The labels of a face on the bounding box, and of one along a node or between voxels."""
_THINNEST = 1e-14  # in the working frame: no piece is cut off that is thinner
_SAVED_CORNER = np.dtype([("point", "f8", (3,)), ("twin", "u4", (3,)), ("face", "u4", (3,))])
_PENDING = np.dtype(
    [("normal", "f8", (3,)), ("offset", "f8")]
    + [(name, "i8") for name in ("node", "start", "stop", "faces")]
)


class Partition(NamedTuple):
    """A density on a box that is centred on the origin."""

    half: Vector
    """The box's upper corner."""
    planes: Floats
    """(m, 4) each node's unit normal and offset."""
    children: Indices
    """(m, 2) int64: what lies below the plane, and above."""
    root: int
    boundary_nodes: int
    """How many of the nodes, the first ones, belong to the solid."""
    interior: int
    """The root of the density."""
    leaves: Floats
    """(l, 4) the slope of the density, and its value at the origin."""
    voxels: Floats
    """(i, j, k) over the whole box."""
    repeats: bool = False
    """Whether cells reach out of the box, into periodic copies of a density that varies."""

    @classmethod
    def uniform(cls, half: Floats, value: float = 1.0) -> Self:
        """A constant on the whole box."""
        nodes = np.empty((0, 4)), np.empty((0, 2), np.int64)
        leaves, voxels = np.array([[0.0, 0, 0, value]]), np.empty((0, 0, 0))
        return cls(Vector(*half.tolist()), *nodes, FIRST_LEAF, 0, FIRST_LEAF, leaves, voxels)

    def scaled(self, factor: float) -> Self:
        """With the density multiplied."""
        return self._replace(leaves=factor * self.leaves, voxels=factor * self.voxels)

    def within(self, solid: "Partition") -> Self:
        """This density, restricted to the leaves of a solid."""
        shift = len(solid.planes)
        interior = self.root + shift * (self.root >= 0)
        upper = np.where(solid.children <= FIRST_LEAF, interior, solid.children)
        return self._replace(
            planes=np.vstack([solid.planes, self.planes]),
            children=np.vstack([upper, self.children + shift * (self.children >= 0)]),
            root=0 if shift else interior,
            boundary_nodes=shift,
            interior=interior,
        )

    def look_up(self, points: Floats) -> tuple[Indices, Floats]:
        """What each point of the box ends in, and the density there."""
        ends, density = np.empty(len(points), np.int64), np.empty(len(points))
        _look_up(self, np.array(points, order="C"), ends, density)
        return ends, density


class Scratch(NamedTuple):
    """Working space for one thread."""

    cell: Polyhedron
    fans: Fans
    pending: Records
    """Pieces to come back to. Record 0 holds only their number, as its ``node``."""
    saved: Records
    """Their corners."""
    stack: Indices
    tile: Floats
    """(3,) the centre of the copy of the box that the piece is in."""

    @classmethod
    def sized(cls, room: int) -> Self:
        """Room for a cell of this many corners."""
        pending, saved = np.zeros(room, _PENDING), np.empty(16 * room, _SAVED_CORNER)
        stack = np.empty(room, np.int64)
        return cls(Polyhedron.sized(room), Fans.sized(room), pending, saved, stack, np.zeros(3))


@inline
def _voxel(partition: Partition, axis: int, x: float) -> int:
    count = partition.voxels.shape[axis]
    return max(min(int((0.5 * x / partition.half[axis] + 0.5) * count), count - 1), 0)


@inline
def density_in(partition: Partition, end: int, scratch: Scratch) -> Affine:
    """The density on the current piece."""
    tile = vector(scratch.tile)
    point = minus(middle(scratch.cell), tile) if end == VOXELS else tile
    value, slope = _density_at(partition, end, point)
    return Affine(value - dot(slope, tile), slope)


@inline
def _density_at(partition: Partition, end: int, point: Vector) -> Affine:
    if end == VOXELS:
        i, j = _voxel(partition, 0, point.x), _voxel(partition, 1, point.y)
        return Affine(partition.voxels[i, j, _voxel(partition, 2, point.z)], Vector(0.0, 0.0, 0.0))
    leaf = partition.leaves[FIRST_LEAF - end]
    return Affine(leaf[3], vector(leaf))


@inline
def middle(cell: Polyhedron) -> Vector:
    """The centre of the bounding box."""
    lower, upper = extent(cell)
    return times(0.5, step(lower, 1.0, upper))


@kernel
def _look_up(partition: Partition, points: Floats, ends: Indices, density: Floats) -> None:
    for row in range(len(points)):
        point, node = vector(points[row]), partition.root
        while node >= 0:
            plane = partition.planes[node]
            node = partition.children[node, int(dot(vector(plane), point) > plane[3])]
        ends[row], density[row] = node, 0.0
        if node != OUTSIDE:
            affine = _density_at(partition, node, point)
            density[row] = max(affine.value + dot(affine.slope, point), 0.0)


@inline
def first_node(partition: Partition, scratch: Scratch) -> int:
    """Where to start with a cell: past the solid's nodes, if its bounding box is inside."""
    if partition.boundary_nodes:
        return _past_boundary(partition, scratch)
    return _TILES if partition.repeats else partition.root


@subroutine
def _past_boundary(partition: Partition, scratch: Scratch) -> int:
    lower, upper = extent(scratch.cell)
    center, half = times(0.5, step(lower, 1.0, upper)), times(0.5, minus(upper, lower))
    stack, size = scratch.stack, 1
    stack[0] = partition.root
    while size:
        size -= 1
        node = stack[np.uint64(size)]
        if node == OUTSIDE or size + 2 > len(stack):
            return partition.root
        if 0 <= node < partition.boundary_nodes:
            plane = partition.planes[node]
            height = dot(vector(plane), center) - plane[3]
            reach = abs(plane[0]) * half.x + abs(plane[1]) * half.y + abs(plane[2]) * half.z
            stack[np.uint64(size)] = partition.children[node, 0]
            size += height < reach
            stack[np.uint64(size)] = partition.children[node, 1]
            size += height > -reach
    return partition.interior


@inline
def next_piece(partition: Partition, scratch: Scratch, node: int) -> int:
    """Make ``scratch.cell`` its next piece, and return the leaf there; `OUTSIDE` after the last.

    Pass the `first_node` for the first piece, and `OUTSIDE` for the others.
    """
    if node == OUTSIDE and not scratch.pending[0].node:
        return node
    if node <= FIRST_LEAF and not is_empty(scratch.cell):
        return node
    return _descend(partition, scratch, node)


@subroutine
def _descend(partition: Partition, scratch: Scratch, node: int) -> int:
    cell, pending = scratch.cell, scratch.pending
    while not cell.counts[0].overflow:
        if node == OUTSIDE or is_empty(cell):
            if not pending[0].node:
                break
            normal, offset, node = _pop(scratch)
        else:
            below, above = node, node
            if node >= 0:
                normal, offset = vector(partition.planes[node]), partition.planes[node, 3]
                offset += dot(normal, vector(scratch.tile))
                below, above = partition.children[node, 0], partition.children[node, 1]
            elif node > FIRST_LEAF:
                normal, offset = _grid_plane(partition, scratch, node == VOXELS)
                if offset == np.inf and node == VOXELS:
                    return node
                if offset == np.inf:
                    node = partition.root
                    continue
            else:
                return node
            low, high = polyhedron.span(cell, normal)
            if high - offset <= _THINNEST or offset - low <= _THINNEST:
                node = below if high - offset <= _THINNEST else above
                continue
            if below == OUTSIDE:
                normal, offset, below = times(-1.0, normal), -offset, above
            elif above != OUTSIDE:
                _push(scratch, times(-1.0, normal), -offset, above)
            node = below
        polyhedron.cut(cell, normal, offset, SPLIT)
    return OUTSIDE


@inline
def _grid_plane(partition: Partition, scratch: Scratch, voxels: bool) -> tuple[Vector, float]:
    """The plane between voxels, or else tiles, that halves a piece. If the piece lies in one, the
    offset is infinite, and a tile becomes the current one."""
    lower, upper = extent(scratch.cell)
    most, chosen, offset = 0.0, 0, np.inf
    for axis in range(3):
        half = partition.half[axis]
        size = 2 * half / (partition.voxels.shape[axis] if voxels else 1)
        first = np.floor((lower[axis] + half + 4 * _THINNEST) / size)
        last = np.floor((upper[axis] + half - 4 * _THINNEST) / size)
        if last - first > most:
            most, chosen, offset = last - first, axis, np.ceil((first + last) / 2) * size - half
        if not voxels:
            scratch.tile[axis] = size * np.rint((lower[axis] + upper[axis]) / (2 * size))
    return Vector(1.0 * (chosen == 0), 1.0 * (chosen == 1), 1.0 * (chosen == 2)), offset


@inline
def _push(scratch: Scratch, normal: Vector, offset: float, node: int) -> None:
    """Save the cell, to be cut by this plane and taken down this node later."""
    cell, pending = scratch.cell, scratch.pending
    depth, slots = pending[0].node + 1, cell.counts[0].slots
    start = pending[depth - 1].stop
    if depth == len(pending) or start + slots > len(scratch.saved):
        polyhedron.overflow(cell)
        return
    entry, pending[0].node = pending[depth], depth
    store(entry.normal, normal)
    entry.offset, entry.node, entry.faces = offset, node, cell.counts[0].faces
    entry.start, entry.stop = start, start + slots
    for slot in range(slots):
        saved = scratch.saved[np.uint64(start + slot)]
        store(saved.point, corner(cell, slot))
        for k in range(3):
            edge = np.uint64(4 * slot + k)
            saved.twin[k], saved.face[k] = cell.twin[edge], cell.face[edge]


@inline
def _pop(scratch: Scratch) -> tuple[Vector, float, int]:
    cell, entry, free = scratch.cell, scratch.pending[scratch.pending[0].node], 0
    scratch.pending[0].node -= 1
    polyhedron.clear(cell)
    for slot in range(entry.stop - entry.start):
        saved = scratch.saved[np.uint64(entry.start + slot)]
        polyhedron.put(cell, slot, vector(saved.point))
        for k in range(3):
            edge = np.uint64(4 * slot + k)
            cell.twin[edge], cell.face[edge] = saved.twin[k], saved.face[k]
        cell.free[np.uint64(free)] = slot
        free += saved.point[0] != saved.point[0]
    counts = cell.counts[0]
    counts.slots, counts.free, counts.faces = entry.stop - entry.start, free, entry.faces
    return vector(entry.normal), entry.offset, entry.node
