"""The power-nearest site of a point."""

import numpy as np

from otsampling._jit import kernel
from otsampling._threads import Workers, spans
from otsampling._types import Floats, Indices
from otsampling.geometry.lanes import WIDTH, exceeds, least, lesser, lowest_bit, store
from otsampling.geometry.space import Vector, minus, vector
from otsampling.power.volume.search import Workspace, shift_of
from otsampling.power.volume.site_tree import SiteTree, least_powers, node_at, site_powers

_LANE_POWERS = 15 * WIDTH  # where in the keys a node's eight bounds are unpacked


_QUERIES_PER_TASK = 1 << 12


def nearest_sites(tree: SiteTree, points: Floats, workers: Workers) -> Indices:
    """The power-nearest site of each point."""
    points, owner = np.array(points, order="C"), np.empty(len(points), np.int64)

    def run(rows: slice) -> None:
        _locate(tree, points[rows], Workspace.fresh(), owner[rows])

    workers.map(run, [slice(*span) for span in spans(len(points), _QUERIES_PER_TASK)])
    return owner


@kernel
def _locate(tree: SiteTree, points: Floats, space: Workspace, owner: Indices) -> None:
    """Write the site of each point to ``owner``. The child of least bound is visited first."""
    stack, bounds, zero = space.stack, space.keys, Vector(0.0, 0.0, 0.0)
    for row in range(len(points)):
        best, owner[row] = np.inf, 0
        for image in range(len(tree.images)):
            point, size = minus(vector(points[row]), shift_of(tree, tree.images[image])), 1
            stack[0], bounds[0] = tree.top + 1, -np.inf
            while size:
                size -= 1
                node, level = stack[size] >> 4, stack[size] & 15
                if bounds[size] >= best:
                    continue
                if level == 1:
                    powers = site_powers(tree, node, point, zero, zero)
                else:
                    at = node_at(tree, level - 1, WIDTH * node)
                    powers = least_powers(tree, at, point, zero, zero)
                bits = exceeds(best, powers)
                if not bits:
                    continue
                lowest = least(lesser(powers, np.inf))
                first = lowest_bit(bits & ~exceeds(powers, lowest))
                if level == 1:
                    best, owner[row] = lowest, WIDTH * node + first
                    continue
                store(bounds, _LANE_POWERS, powers)
                bits = bits ^ 1 << first | 1 << first + WIDTH
                while bits:
                    lane, bits = lowest_bit(bits) & 7, bits & bits - 1
                    stack[size] = (WIDTH * node + lane) << 4 | level - 1
                    bounds[size], size = bounds[_LANE_POWERS + lane], size + 1
