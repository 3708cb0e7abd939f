"""The inside of a closed mesh, as a binary space partition.

Planes along the axes split the triangles for as long as that divides them well. Then the
triangles' own planes do, until none is left, so that each leaf is wholly inside or outside.
"""

from typing import NamedTuple

import numpy as np

from otsampling._types import Floats, Indices, Records
from otsampling.geometry.partition import FIRST_LEAF, OUTSIDE, Partition
from otsampling.geometry.ragged import Polygons, split
from otsampling.geometry.survey import survey
from otsampling.targets.shells import inside

_FEW = 4  # polygons, which their own planes split with fewer nodes
_UNEVEN = 1.3  # the most that (left² + right²) / all² may be, for a split along an axis
_COPLANAR = 1e-13  # in the working frame


class Solid(NamedTuple):
    """In the working frame."""

    partition: Partition
    """Of density 1."""
    leaves: Records
    """The `survey` of its leaves."""


def partitioned(corners: Floats, shell: Indices, half: Floats) -> Solid:
    """The solid that (m, 3, 3) triangles enclose, in a box that is centred on the origin."""
    planes, children = _split_all(corners)
    ends = children < 0
    children[ends] = FIRST_LEAF - np.arange(ends.sum())
    ones = np.tile([0.0, 0, 0, 1], (ends.sum(), 1))
    whole = Partition.uniform(half)._replace(planes=planes, children=children, root=0, leaves=ones)
    leaves = survey(whole)
    kept = inside(corners, shell, leaves["center"], leaves["mass"]) & (leaves["mass"] > 0)
    children[ends] = np.where(kept, FIRST_LEAF + 1 - np.cumsum(kept), OUTSIDE)
    return Solid(whole._replace(leaves=ones[kept]), leaves[kept])


def _split_all(corners: Floats) -> tuple[Floats, Indices]:
    """The nodes' planes and children, level by level. A negative child is a leaf."""
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    areas = np.linalg.norm(normals, axis=1)
    longest = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2).max(axis=1)
    real = np.flatnonzero(areas > _COPLANAR * longest)
    if not len(real):
        raise ValueError("the mesh encloses no volume: its faces have no area")
    real = real[np.argsort(-areas[real], kind="stable")]
    corners, normals = corners[real], normals[real] / areas[real, None]
    own = np.column_stack([normals, np.einsum("md,md->m", normals, corners[:, 0])])
    polygons = Polygons(corners.reshape(-1, 3), 3 * np.arange(len(real) + 1), np.arange(len(real)))
    node, made, planes, children = np.zeros(len(real), np.int64), 0, [], []
    while len(node):
        count = int(node.max()) + 1
        largest = np.full(count, len(real))
        np.minimum.at(largest, node, polygons.source)
        along_axis, useful = _axis_planes(polygons, node, count)
        planes.append(np.where(useful[:, None], along_axis, own[largest]))
        if (spent := ~useful[node] & (polygons.source == largest[node])).any():
            polygons, node = polygons.take(np.flatnonzero(~spent)), node[~spent]
        polygons, row, side = split(polygons, planes[-1][node], _COPLANAR)
        taken, node = np.unique(2 * node[row] + side, return_inverse=True)
        made += count
        children.append(np.full(2 * count, OUTSIDE))
        children[-1][taken] = made + np.arange(len(taken))
    return np.concatenate(planes), np.concatenate(children).reshape(-1, 2)


def _axis_planes(polygons: Polygons, node: Indices, count: int) -> tuple[Floats, Floats]:
    """For each node the best plane along an axis, and whether it is better than a polygon's."""
    lower = np.minimum.reduceat(polygons.corners, polygons.starts[:-1])
    upper = np.maximum.reduceat(polygons.corners, polygons.starts[:-1])
    sizes, (offset, cost) = np.bincount(node, minlength=count), np.empty((2, 3, count))
    for axis, (low, high) in enumerate(zip(lower.T, upper.T, strict=True)):
        offset[axis] = np.bincount(node, low + high, count) / (2 * sizes)
        at = offset[axis, node]
        left, right = np.bincount(node, low < at, count), np.bincount(node, high > at, count)
        cost[axis] = np.where(np.maximum(left, right) < sizes, left**2 + right**2, np.inf)
    axis, nodes = cost.argmin(axis=0), np.arange(count)
    useful = (sizes > _FEW) & (cost[axis, nodes] < _UNEVEN * sizes**2)
    return np.column_stack([np.eye(3)[axis], offset[axis, nodes]]), useful
