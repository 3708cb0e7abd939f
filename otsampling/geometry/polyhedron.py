"""A convex polyhedron that is cut by one plane after another.

Three edges meet at every corner. Half-edge 4v + k, for k < 3, leaves corner v; its `twin` comes
back, and its `face` lies on its left, seen from outside. A cut only removes corners and joins new
ones along the edges, so the graph stays valid whichever corners round-off puts beyond the plane
(Powell and Abel 2015). A slot that holds no corner has NaN coordinates, which no plane cuts.
"""

from typing import NamedTuple, Self

import numpy as np

from otsampling._jit import inline
from otsampling._types import Floats, Indices, Records
from otsampling.geometry import lanes
from otsampling.geometry.lanes import WIDTH, Lanes, exceeds, greater, least, lesser, load
from otsampling.geometry.polygon import larger
from otsampling.geometry.space import Vector, minus, step, store

WALLS = 6
"""Faces 2a and 2a + 1 are the lower and upper sides of the first box along axis a."""
_ON_PLANE = 2e-15  # in the working frame: a corner this near a plane is off it by round-off
_WORD = 56  # corners whose bits fit in a signed integer, in whole lanes
_COUNTS = np.dtype([(name, "i8") for name in ("slots", "free", "faces", "overflow")])
_FACE = np.dtype([("normal", "f8", (3,)), ("label", "i8")])


def _box_graph() -> tuple[Indices, Indices]:
    """The twins and faces of a box, whose corner v has bit a set if it is high along axis a."""
    axes = [(0, 2, 1) if v.bit_count() % 2 else (0, 1, 2) for v in range(8)]
    twin, face = np.zeros((2, 32), np.uint32)
    for v, k in np.ndindex(8, 3):
        along, across = axes[v][k], axes[v][(k + 1) % 3]
        twin[4 * v + k] = 4 * (v ^ 1 << along) + axes[v ^ 1 << along].index(along)
        face[4 * v + k] = 2 * across + (v >> across & 1)
    return twin, face


_BOX_TWIN, _BOX_FACE = _box_graph()


class Polyhedron(NamedTuple):
    """One polyhedron, and working space to cut it."""

    x: Floats
    y: Floats
    z: Floats
    height: Floats
    """Of each corner above the last plane."""
    twin: Indices
    face: Indices
    free: Indices
    """The empty slots."""
    crossing: Indices
    faces: Records
    """Every plane that has cut: its outward normal, of any length, and the caller's label."""
    counts: Records
    """One record. ``overflow`` is set when room runs out; the polyhedron is then empty."""

    @classmethod
    def sized(cls, room: int) -> Self:
        """Room for this many corners and planes, a multiple of eight."""
        x, y, z, height = np.full((4, room + WIDTH), np.nan)
        twin, face, free, crossing = np.zeros((4, 4 * room + WIDTH), np.uint32)
        faces, counts = np.zeros(room, _FACE), np.zeros(1, _COUNTS)
        return cls(x, y, z, height, twin, face, free, crossing, faces, counts)


@inline
def corner(cell: Polyhedron, slot: int) -> Vector:
    """The corner in a slot."""
    v = np.uint64(slot)
    return Vector(cell.x[v], cell.y[v], cell.z[v])


@inline
def put(cell: Polyhedron, slot: int, point: Vector) -> None:
    """Write a corner's coordinates."""
    v = np.uint64(slot)
    cell.x[v], cell.y[v], cell.z[v] = point.x, point.y, point.z


@inline
def is_empty(cell: Polyhedron) -> bool:
    """Whether no corner is left."""
    return cell.counts[0].slots == cell.counts[0].free


@inline
def turned(edge: int) -> int:
    """The next half-edge that leaves the same corner. ``turned(twin[h])`` follows h in its face."""
    return edge & 0xFFFFFFFC | 9 >> 2 * (edge & 3) & 3


@inline
def clear(cell: Polyhedron) -> None:
    """Remove every corner."""
    nothing = lanes.filled(np.nan)
    for start in range(0, cell.counts[0].slots, WIDTH):
        lanes.store(cell.x, start, nothing)
        lanes.store(cell.y, start, nothing)
        lanes.store(cell.z, start, nothing)
    cell.counts[0].slots, cell.counts[0].free = 0, 0


@inline
def overflow(cell: Polyhedron) -> None:
    """Give up for lack of room."""
    clear(cell)
    cell.counts[0].overflow = 1


@inline
def make_box(cell: Polyhedron, lower: Vector, upper: Vector) -> None:
    """Start again from a box."""
    clear(cell)
    for v in range(8):
        cell.x[v] = upper.x if v & 1 else lower.x
        cell.y[v] = upper.y if v & 2 else lower.y
        cell.z[v] = upper.z if v & 4 else lower.z
    for edge in range(32):
        cell.twin[edge], cell.face[edge] = _BOX_TWIN[edge], _BOX_FACE[edge]
    cell.counts[0].slots, cell.counts[0].faces = 8, WALLS


@inline
def _along(cell: Polyhedron, start: int, normal: Vector) -> Lanes:
    x, y, z = load(cell.x, start), load(cell.y, start), load(cell.z, start)
    return x * normal.x + y * normal.y + z * normal.z


@inline
def span(cell: Polyhedron, normal: Vector) -> tuple[float, float]:
    """The least and greatest of normal · x over the corners."""
    low, high = lanes.filled(np.inf), lanes.filled(-np.inf)
    for start in range(0, cell.counts[0].slots, WIDTH):
        along = _along(cell, start, normal)
        low, high = lesser(along, low), greater(along, high)
    return least(low), -least(0.0 - high)


@inline
def _range(values: Floats, count: int) -> tuple[float, float]:
    low, high = lanes.filled(np.inf), lanes.filled(-np.inf)
    for start in range(0, count, WIDTH):
        low, high = lesser(load(values, start), low), greater(load(values, start), high)
    return least(low), -least(0.0 - high)


@inline
def extent(cell: Polyhedron) -> tuple[Vector, Vector]:
    """The lower and upper corners of the bounding box."""
    slots = cell.counts[0].slots
    x, y, z = _range(cell.x, slots), _range(cell.y, slots), _range(cell.z, slots)
    return Vector(x[0], y[0], z[0]), Vector(x[1], y[1], z[1])


@inline
def cut(cell: Polyhedron, normal: Vector, offset: float, label: int) -> bool:
    """Keep the part where normal · x ≤ offset. Return whether anything was cut off."""
    margin = _ON_PLANE * (abs(normal.x) + abs(normal.y) + abs(normal.z))
    slots, free = cell.counts[0].slots, cell.counts[0].free
    removed = free  # they are listed after the empty slots
    for first in range(0, slots, _WORD):
        bits = 0
        for start in range(first, min(first + _WORD, slots), WIDTH):
            height = _along(cell, start, normal) - offset
            lanes.store(cell.height, start, height)
            bits |= exceeds(height, margin) << start - first
        while bits:
            cell.free[np.uint64(removed)] = first + lanes.lowest_bit(bits)
            removed, bits = removed + 1, bits & bits - 1
    if removed == free:
        return False
    _replace_corners(cell, removed, margin)
    face = cell.faces[np.uint64(cell.counts[0].faces - 1)]
    store(face.normal, normal)
    face.label = label
    return True


@inline
def _replace_corners(cell: Polyhedron, removed: int, margin: float) -> None:
    """Put a new corner on each edge from a removed corner to a kept one, and join those up."""
    counts, height, twin, face = cell.counts[0], cell.height, cell.twin, cell.face
    slots, free, new_face, crossings = counts.slots, counts.free, counts.faces, 0
    for place in range(free, removed):
        for k in range(3):
            edge = 4 * cell.free[np.uint64(place)] + k
            cell.crossing[np.uint64(crossings)] = edge
            crossings += height[twin[edge] >> 2] <= margin
    if max(slots + crossings, new_face) >= len(cell.faces):
        overflow(cell)
        return
    left = free
    for place in range(crossings):
        edge = cell.crossing[place]
        back = twin[edge]
        gone, kept = edge >> 2, back >> 2
        reused = int(left > 0)
        left -= reused
        spare = cell.free[np.uint64(left)]
        new = (spare if reused else slots) & 0x3FFFFFFF  # spares the tests for negative indices
        slots += 1 - reused
        share = larger(height[kept] / (height[kept] - height[gone]), 0.0)
        start = corner(cell, kept)
        put(cell, new, step(start, share, minus(corner(cell, gone), start)))
        height[new] = 0.0
        twin[4 * new], twin[back], twin[edge] = back, 4 * new, 4 * new
        face[4 * new], face[4 * new + 1], face[4 * new + 2] = face[edge], face[back], new_face
    for place in range(crossings):
        edge = cell.crossing[place]
        ahead = twin[turned(edge)]
        while height[ahead >> 2] > margin:
            ahead = twin[turned(ahead)]
        twin[twin[edge] + 1], twin[ahead + 2] = ahead + 2, twin[edge] + 1
    for place in range(free, removed):
        slot = cell.free[np.uint64(place)]
        put(cell, slot, Vector(np.nan, np.nan, np.nan))
        cell.free[np.uint64(left)] = slot
        left += 1
    counts.slots, counts.free, counts.faces = slots, left, new_face + 1


@inline
def list_corners(cell: Polyhedron, out: Indices) -> int:
    """Write the slots that hold corners, and return their number."""
    count = 0
    for slot in range(cell.counts[0].slots):
        out[np.uint64(count)] = slot
        count += cell.x[slot] == cell.x[slot]
    return count
