"""The inside of a closed mesh, as a binary space partition.

Planes along the axes, or along the sides of long triangles, split the triangles for as long as that
divides them well. Then the triangles' own planes do, until none is left, so that each leaf is
wholly inside or outside.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from otsampling._types import Floats, Indices, Mask, Records
from otsampling.geometry.halving import halve_leaves
from otsampling.geometry.partition import FIRST_LEAF, OUTSIDE, Partition
from otsampling.geometry.ragged import Polygons, heights, split
from otsampling.geometry.survey import survey
from otsampling.targets.shells import Shells, inside

_FEW = 4  # polygons, which their own planes split with fewer nodes
_UNEVEN = 1.3  # the most that (left² + right²) / all² may be, for a dividing plane
_MANY, _EVEN = 16, 0.8  # more polygons, divided less evenly along the axes, are long and slanted
_TRIES = 3  # planes along sides that are tried for a node
_LOOSE = 16  # the most that the leaves' boxes should hold, in volumes of the solid
_MOST_ADDED = 2**16  # leaves, to that end
_GOLDEN = (5**0.5 - 1) / 2
_COPLANAR = 1e-11  # in the working frame: a thinner leaf would list its outer face twice


class Solid(NamedTuple):
    """In the working frame."""

    partition: Partition
    """Of density 1."""
    leaves: Records
    """The `survey` of its leaves."""


def partitioned(shells: Shells, half: Floats) -> Solid:
    """The solid that shells enclose, in a box that is centred on the origin."""
    planes, children, held = _split_all(shells.corners)
    ends = children < 0
    children[ends] = FIRST_LEAF - np.arange(ends.sum())
    ones = np.tile([0.0, 0, 0, 1], (ends.sum(), 1))
    whole = Partition.uniform(half)._replace(planes=planes, children=children, root=0, leaves=ones)
    leaves = survey(whole)
    kept = inside(shells, whole, held, leaves) & (leaves["mass"] > 0)
    children[ends] = np.where(kept, FIRST_LEAF + 1 - np.cumsum(kept), OUTSIDE)
    return Solid(whole._replace(leaves=ones[kept]), leaves[kept])


def in_tight_boxes(solid: Solid) -> Solid:
    """The same solid, with thin and slanted leaves halved until their boxes fit it well."""
    limit = len(solid.leaves) + _MOST_ADDED
    while len(solid.leaves) < limit:
        lower, upper, mass = (solid.leaves[name] for name in ("lower", "upper", "mass"))
        boxes = (upper - lower).prod(axis=1)
        if boxes.sum() <= _LOOSE * mass.sum():
            break
        waste = np.maximum(boxes - _LOOSE / 2 * mass, 0)
        chosen = np.flatnonzero(waste >= min(waste.mean(), waste.max()))
        center, axis = (lower + upper)[chosen] / 2, (upper - lower)[chosen].argmax(axis=1)
        partition = halve_leaves(solid.partition, chosen, center, axis)
        solid = Solid(partition, survey(partition))
    return solid


def _split_all(corners: Floats) -> tuple[Floats, Indices, csr_array]:
    """The nodes' planes, their children (negative for a leaf), and the triangles in each plane."""
    real, own, upright = _planes_of(corners)
    starts = 3 * np.arange(len(real) + 1)
    polygons = Polygons(corners[real].reshape(-1, 3), starts, np.arange(len(real)))
    node, made, planes, children, held = np.zeros(len(real), np.int64), 0, [], [], []
    while len(node):
        count = int(node.max()) + 1
        largest = np.full(count, len(real))
        np.minimum.at(largest, node, polygons.source)
        dividing, useful = _dividing_planes(polygons, node, count, upright)
        planes.append(np.where(useful[:, None], dividing, own[largest]))
        source, spent = polygons.source, ~useful[node] & (polygons.source == largest[node])
        going = np.flatnonzero(~spent)
        polygons, row, side = split(polygons.take(going), planes[-1][node[going]], _COPLANAR)
        stays = np.bincount(going[row], minlength=len(node)) == 0
        held.append(np.stack([made + node[stays], real[source[stays]]]))
        taken, node = np.unique(2 * node[going[row]] + side, return_inverse=True)
        made += count
        children.append(np.full(2 * count, OUTSIDE))
        children[-1][taken] = made + np.arange(len(taken))
    pairs = np.hstack(held)
    triangles = csr_array((np.ones(pairs.shape[1], np.bool_), tuple(pairs)), (made, len(corners)))
    return np.concatenate(planes), np.concatenate(children).reshape(-1, 2), triangles


def _planes_of(corners: Floats) -> tuple[Indices, Floats, Floats]:
    """The triangles that have an area, largest first; their planes; and the planes that stand
    upright on their longest sides."""
    sides = np.roll(corners, -1, axis=1) - corners
    normals, lengths = np.cross(sides[:, 0], sides[:, 1]), np.linalg.norm(sides, axis=2)
    areas = np.linalg.norm(normals, axis=1)
    real = np.flatnonzero(areas > _COPLANAR * lengths.max(axis=1))
    if not len(real):
        raise ValueError("the mesh encloses no volume: its faces have no area")
    real = real[np.argsort(-areas[real], kind="stable")]
    normals, longest = normals[real] / areas[real, None], (real, lengths[real].argmax(axis=1))
    across = np.cross(normals, sides[longest] / lengths[longest][:, None])
    own, upright = (np.c_[n, (n * corners[longest]).sum(axis=1)] for n in (normals, across))
    return real, own, upright


def _dividing_planes(
    polygons: Polygons, node: Indices, count: int, upright: Floats
) -> tuple[Floats, Mask]:
    """For each node the best plane tried, and whether it is better than a polygon's own."""
    lower = np.minimum.reduceat(polygons.corners, polygons.starts[:-1])
    upper = np.maximum.reduceat(polygons.corners, polygons.starts[:-1])
    sizes, planes = np.bincount(node, minlength=count), np.zeros((count, 4))
    least = np.where(sizes > _FEW, _UNEVEN * sizes**2, 0)

    def consider(trial: Floats, node: Indices, low: Floats, high: Floats) -> None:
        left, right = np.bincount(node, low < 0, count), np.bincount(node, high > 0, count)
        cost, most = left**2 + right**2, np.maximum(left, right)
        better = (cost < least) & (most > 0) & (most < sizes)
        planes[better], least[better] = trial[better], cost[better]

    for normal, low, high in zip(np.eye(3), lower.T, upper.T, strict=True):
        offset = np.bincount(node, low + high, count) / (2 * sizes)
        trial = np.column_stack([np.tile(normal, (count, 1)), offset])
        consider(trial, node, low - offset[node], high - offset[node])
    rows = np.flatnonzero(((sizes > _MANY) & (least > _EVEN * sizes**2))[node])
    rows = rows[np.argsort(node[rows], kind="stable")]
    hard, first = np.unique(node[rows], return_index=True)
    polygons, trial = polygons.take(rows), np.zeros((count, 4))
    for attempt in range(1, 1 + _TRIES * bool(len(rows))):
        picked = first + (attempt * _GOLDEN % 1 * sizes[hard]).astype(np.intp)
        trial[hard] = upright[polygons.source[picked]]
        height, starts = heights(polygons, trial[node[rows]], _COPLANAR), polygons.starts[:-1]
        low, high = np.minimum.reduceat(height, starts), np.maximum.reduceat(height, starts)
        consider(trial, node[rows], low, high)
    return planes, np.count_nonzero(planes, axis=1) > 0
