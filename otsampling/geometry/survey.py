"""The mass, centre and bounding box of each leaf of a partition."""

import numpy as np

from otsampling._jit import kernel
from otsampling._types import Records
from otsampling.geometry.partition import (
    FIRST_LEAF,
    OUTSIDE,
    Partition,
    Scratch,
    density_in,
    middle,
    next_piece,
)
from otsampling.geometry.polyhedron import extent, make_box
from otsampling.geometry.polyhedron_integrals import integrate
from otsampling.geometry.space import step, store, times

_LEAF = np.dtype([("mass", "f8"), *((name, "f8", (3,)) for name in ("center", "lower", "upper"))])
_PIECES_PER_CALL = 1 << 16  # leaves Ctrl-C a chance


def survey(partition: Partition) -> Records:
    """A record for each leaf. Of one that lies in several places, only the mass is whole; the
    voxels count as leaf 0."""
    room = 256
    while True:
        leaves, scratch = np.zeros(len(partition.leaves), _LEAF), Scratch.sized(room)
        node = partition.root
        while _survey(partition, scratch, node, leaves):
            node = OUTSIDE
        if not scratch.cell.counts["overflow"][0]:
            return leaves
        room *= 4


@kernel
def _survey(partition: Partition, scratch: Scratch, node: int, leaves: Records) -> bool:
    """Start at a node, or go on from `OUTSIDE`. Return whether pieces may be left."""
    if node != OUTSIDE:
        make_box(scratch.cell, times(-1.0, partition.half), partition.half)
    for _ in range(_PIECES_PER_CALL):
        end, node = next_piece(partition, scratch, node), int(np.int64(OUTSIDE))
        if end == OUTSIDE:
            return False
        origin, leaf = middle(scratch.cell), leaves[max(FIRST_LEAF - end, 0)]
        density = density_in(partition, end, scratch)
        part = integrate(scratch.cell, density, origin, scratch.fans, False)
        lower, upper = extent(scratch.cell)
        leaf.mass += max(part.mass, 0.0)
        store(leaf.center, step(origin, 1 / part.mass if part.mass > 0 else 0.0, part.first))
        store(leaf.lower, lower)
        store(leaf.upper, upper)
    return True
