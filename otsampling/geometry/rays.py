"""The nodes of a partition whose planes a ray crosses within their own regions."""

from collections.abc import Iterator

import numpy as np

from otsampling._jit import kernel
from otsampling._types import Floats, Indices, Mask, Records
from otsampling.geometry.partition import Partition
from otsampling.geometry.polygon import larger, smaller
from otsampling.geometry.space import Vector, dot, vector

_STRETCH = np.dtype([("node", "i8"), ("start", "f8"), ("stop", "f8")])
_LONGEST = 4.0  # more than the diagonal of a box in the working frame
_SLACK = 1e-11  # a ray this near a plane is on both sides of it
_PAIRS_AT_ONCE = 1 << 16


def crossed_nodes(
    partition: Partition, wanted: Mask, points: Floats, direction: Floats
) -> Iterator[tuple[Indices, Indices]]:
    """Batches of whole rays, as pairs of a ray and a wanted node that it may cross."""
    points, way, nodes = np.array(points, order="C"), Vector(*direction.tolist()), len(wanted)
    stack, pairs = np.empty(nodes + 2, _STRETCH), np.empty((nodes + _PAIRS_AT_ONCE, 2), np.int64)
    done = 0
    while done < len(points):
        done, count = _cast(partition, wanted, points, way, done, stack, pairs)
        yield pairs[:count, 0], pairs[:count, 1]


@kernel
def _cast(
    partition: Partition,
    wanted: Mask,
    points: Floats,
    direction: Vector,
    ray: int,
    stack: Records,
    pairs: Indices,
) -> tuple[int, int]:
    """Go on from a ray. Return the next one, and the number of pairs."""
    count = 0
    while ray < len(points) and count < _PAIRS_AT_ONCE:
        stack[0].node, stack[0].start, stack[0].stop, size = 0, 0.0, _LONGEST, 1
        while size:
            size -= 1
            node, start, stop = stack[size].node, stack[size].start, stack[size].stop
            normal, sides = vector(partition.planes[node]), 0
            height = dot(normal, vector(points[ray])) - partition.planes[node, 3]
            for side in range(2):  # the stretch on which level + rate × t ≤ 0
                sign = 1 - 2 * side
                level, rate = sign * height - _SLACK, sign * dot(normal, direction)
                first = larger(-level / rate, start) if rate < 0 else start
                last = smaller(-level / rate, stop) if rate > 0 else stop
                if first <= last and (rate != 0 or level <= 0):
                    sides, child = sides + 1, partition.children[node, side]
                    stack[size].node, stack[size].start, stack[size].stop = child, first, last
                    size += int(child >= 0)
            if sides == 2 and wanted[node]:
                pairs[count, 0], pairs[count, 1], count = ray, node, count + 1
        ray += 1
    return ray, count
