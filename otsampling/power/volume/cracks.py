"""Closing the cracks that round-off leaves in the cells of a solid.

Where two triangles of the solid are coplanar but for the rounding of a file, the line in which
their planes meet is ill-conditioned, and the polygons on its two sides may not reach each other.
The sides that a cell is left with always make loops, which are filled with triangles.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from otsampling._types import Floats, Indices
from otsampling.geometry.ragged import next_corners
from otsampling.power.mesh import CellMesh


def without_cracks(mesh: CellMesh) -> CellMesh:
    """With triangles added, so that each cell has every side as often one way as the other."""
    added = [
        (cell, *triangle)
        for cell, loop in _loops(_missing_sides(mesh))
        for triangle in _filled(loop, mesh.vertices)
    ]
    if not added:
        return mesh
    rows = np.array(added)
    offsets = np.r_[mesh.offsets, mesh.offsets[-1] + 3 * np.arange(1, len(rows) + 1)]
    corners, cell = np.r_[mesh.corners, rows[:, 1:].ravel()], np.r_[mesh.cell, rows[:, 0]]
    return CellMesh(mesh.vertices, corners, offsets, cell).take(np.argsort(cell, kind="stable"))


def _missing_sides(mesh: CellMesh) -> Indices:
    """(s, 3) the cell, tail and head of each side that would cancel one that is left over."""
    tail, head = mesh.corners, mesh.corners[next_corners(mesh.offsets)]
    names = np.minimum(tail, head) * len(mesh.vertices) + np.maximum(tail, head)
    cell = mesh.cell[mesh.polygon_of]
    order = np.lexsort((names, cell))
    changes = np.diff(names[order], prepend=-1) | np.diff(cell[order], prepend=-1)
    starts = np.flatnonzero(changes)
    surplus = np.add.reduceat(np.sign(head - tail)[order], starts)
    side, rising = order[starts].repeat(np.abs(surplus)), (surplus > 0).repeat(np.abs(surplus))
    low, high = np.divmod(names[side], len(mesh.vertices))
    return np.column_stack([cell[side], np.where(rising, high, low), np.where(rising, low, high)])


def _loops(sides: Indices) -> Iterator[tuple[int, list[int]]]:
    """The cell and the vertices of each loop. No loop passes a vertex twice."""
    heads = defaultdict(list)
    for cell, tail, head in sides.tolist():
        heads[cell, tail].append(head)
    for cell, start in heads:
        path = [start]
        while ahead := heads[cell, path[-1]]:
            vertex = ahead.pop()
            if vertex in path:
                place = path.index(vertex)
                yield cell, path[place:]
                del path[place:]
            path.append(vertex)


def _filled(loop: list[int], vertices: Floats) -> Iterator[tuple[int, int, int]]:
    """Cut off the corner of least area in turn, so that the triangles follow a crack that bends."""
    while len(loop) > 3:
        ring = vertices[[loop[-1], *loop, loop[0]]]
        sides = ring[1:] - ring[:-1]
        k = int(np.square(np.cross(sides[:-1], sides[1:])).sum(axis=1).argmin())
        yield loop[k - 1], loop[k], loop[(k + 1) % len(loop)]
        del loop[k]
    yield loop[0], loop[1], loop[2]
