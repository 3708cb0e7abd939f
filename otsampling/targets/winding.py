"""Telling the inside of a closed mesh from its outside, by winding numbers."""

import numpy as np
from scipy.sparse import csr_array

from otsampling._calls import describe
from otsampling._types import Floats, Indices, Mask, Records
from otsampling.geometry.partition import Partition
from otsampling.geometry.rays import crossed_nodes
from otsampling.targets.shells import Shells

_RAY_AXES = np.linalg.qr([[0.75, 0.21, 0.59], [-0.31, 0.83, 0.37], [0.43, -0.47, 0.71]])[0]
"""Rays run along the last of these, which no face or grid is likely to share."""
_ENCLOSED = 1 - 1e-6  # of a shell's volume: the rest pokes out of another by rounding
_BESIDE = 1e-9  # in the working frame: how far from a face its two sides are looked at
_ON_FACE = np.array([0.2873, 0.3319, 0.3808])  # barycentric, off any likely grid


def inside(shells: Shells, tree: Partition, held: csr_array, leaves: Records) -> Mask:
    """Which surveyed leaves of a tree are in the solid. ``held`` has the triangles of each node.

    A shell that is wound alike is one body; in any other, each part is. A body wholly within an
    odd number of others is a cavity. Bodies that merely overlap make a union. Two opposite copies
    of a surface within a one-sided body are a cavity and what fills it, so they do not count.
    """
    volumes, turns = leaves["mass"], _windings(shells, leaves["center"], tree, held)
    mixed = _both_ways(turns @ _members(shells.shell), volumes)
    mixed = (mixed | _any(shells.shell, ~shells.oriented))[shells.shell]
    names = np.where(mixed, -1 - np.arange(len(mixed)), shells.shell)
    body = np.unique(names, return_inverse=True)[1]
    unsure = shells.branched & (~shells.oriented | _both_ways(turns, volumes))
    _check_walls(shells, unsure & (volumes @ abs(turns) > 0), tree, held)
    turns = turns @ _members(body)
    within = (turns != 0).astype(np.float64)
    return within @ _signs(shells, body, turns, within, volumes) > 0


def _signs(
    shells: Shells, body: Indices, turns: csr_array, within: csr_array, volumes: Floats
) -> Floats:
    """For each body: 1 if it is solid, −1 if it is a cavity, and 0 if it is a filled cavity."""
    common = (within.T @ within.multiply(volumes[:, None])).tocoo()
    own = common.diagonal()
    enclosed = common.data >= _ENCLOSED * own[common.row]
    encloses = common.data >= _ENCLOSED * own[common.col]
    inner, outer = (ends[enclosed & ~encloses] for ends in (common.row, common.col))
    twins = enclosed & encloses & (common.row != common.col)
    first, second = common.row[twins], common.col[twins]

    def among(rows: Indices, flags: Mask) -> Mask:
        return np.bincount(rows, flags, len(own)) > 0

    two_sided, doubled = ~_any(body, ~shells.two_sided), ~_any(body, ~shells.doubled)
    direction = np.sign(volumes @ turns) * ~_any(body, ~shells.oriented)
    opposite = among(first, direction[first] * direction[second] < 0)
    twinned = np.bincount(first, minlength=len(own)) > 0
    twice = (own > 0) & (volumes @ (abs(turns) == 1) <= (1 - _ENCLOSED) * own)
    unclear = (twinned & ~opposite) | twice | ~_any(body, ~shells.unclear)
    unclear &= among(inner, ~(doubled | twinned | twice)[outer])
    if unclear.any():
        raise _ambiguous(
            shells,
            unclear[body][shells.part],
            "an inner surface is there twice, as a repeated cavity or as a part that fills one",
            "Delete the repeat, or wind the cavity's faces inward and the part's outward",
        )
    two_sided |= opposite
    counts = ~(two_sided & among(inner, ~two_sided[outer]))
    counts &= ~among(first, second < first)  # coincident bodies count once
    depth = np.bincount(inner, counts[outer], len(own))
    return counts * (1.0 - 2 * (depth % 2))


def _check_walls(shells: Shells, unsure: Mask, tree: Partition, held: csr_array) -> None:
    """Refuse a face of these parts that seems to have the outside on both its sides."""
    faces = np.flatnonzero(unsure[shells.part])
    a, b, c = shells.corners[faces].transpose(1, 0, 2)
    normals = np.cross(b - a, c - a)
    areas = np.linalg.norm(normals, axis=1)
    real = areas > _BESIDE * np.linalg.norm(np.c_[b - a, c - a], axis=1)
    if not real.any():
        return
    faces, step = faces[real], _BESIDE * normals[real] / areas[real, None]
    centers, bare = _ON_FACE @ shells.corners[faces], np.zeros(len(shells.part), np.bool_)
    turns = abs(_windings(shells, np.vstack([centers + step, centers - step]), tree, held))
    sides = turns[np.arange(2 * len(faces)), np.tile(shells.part[faces], 2)]
    bare[faces] = ~sides.reshape(2, -1).any(axis=0)
    if bare.any():
        raise _ambiguous(
            shells,
            bare,
            "faces that are not wound alike coincide, around either an overlap or a gap",
            "Wind each part's faces anticlockwise as seen from outside it, or unite the parts",
        )


def _ambiguous(shells: Shells, faces: Mask, cause: str, remedy: str) -> ValueError:
    place = describe(shells.given[faces.argmax()].mean(axis=0))
    return ValueError(f"the mesh's inside is ambiguous at {place}: {cause}. {remedy}")


def _members(group: Indices) -> csr_array:
    """(parts, groups): 1 where the part is in the group."""
    return csr_array((np.ones(len(group)), (np.arange(len(group)), group)))


def _any(group: Indices, flags: Mask) -> Mask:
    return np.bincount(group, flags) > 0


def _both_ways(turns: csr_array, volumes: Floats) -> Mask:
    """For each column, whether it has winding numbers of both signs."""
    return np.asarray(np.abs(volumes @ turns) < _ENCLOSED * (volumes @ abs(turns)))


def _windings(shells: Shells, points: Floats, tree: Partition, held: csr_array) -> csr_array:
    """(points, parts): how often the part winds around the point, as a ray from it shows.

    Of a part that is wound both ways, only the parity of the crossings is known.
    """
    corners, turned, hits = shells.corners @ _RAY_AXES, points @ _RAY_AXES, []
    for ray, node in crossed_nodes(tree, np.diff(held.indptr) > 0, points, _RAY_AXES[:, 2]):
        near = held[node].tocoo()
        ray, face = np.divmod(np.unique(ray[near.row] * len(corners) + near.col), len(corners))
        x, y, z = (corners[face] - turned[ray, None]).T
        areas = x[[1, 2, 0]] * y[[2, 0, 1]] - y[[1, 2, 0]] * x[[2, 0, 1]]
        under = (areas > 0).all(axis=0) | (areas < 0).all(axis=0)
        hit = under & ((np.abs(areas) * z).sum(axis=0) > 0)
        hits.append((np.sign(areas[0, hit]), ray[hit], shells.part[face[hit]]))
    signs, *places = map(np.concatenate, zip(*hits, strict=True))
    turns = csr_array((signs, tuple(places)), (len(points), len(shells.oriented)))
    turns.data = np.where(shells.oriented[turns.indices], turns.data, turns.data % 2)
    return turns
