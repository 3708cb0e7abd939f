"""Triangles that overlap in one plane, cut so that each place counts once. The first one wins."""

from typing import NamedTuple

import numpy as np
import shapely

from otsampling._types import Floats, Indices
from otsampling.geometry.triangles import signed_areas
from otsampling.targets.parts import connected, shared_sides

_THIN = 1e-6  # of a triangle: overlaps and remainders this thin are the round-off of float32
_COPLANAR = 1e-9  # 1 − cos of the angle between two planes that count as one


class Pieces(NamedTuple):
    """Parts of triangles."""

    row: Indices
    """(p,) the triangle that each is part of, in ascending order."""
    shares: Floats | None
    """(p, 3, 3) the barycentric coordinates of its corners, or None if all are whole."""

    def of(self, values: Floats) -> Floats:
        """What is linear on the (m, 3, ...) triangles, at the corners of the pieces."""
        if self.shares is None:
            return values
        return np.einsum("pjk,pk...->pj...", self.shares, values[self.row])


def in_plane(corners: Floats) -> Pieces:
    """Pieces that cover the union of (m, 3, 2) triangles once."""
    rows = np.flatnonzero(signed_areas(corners))
    return _uncovered(len(corners), rows, corners[rows], np.zeros(len(rows), np.intp))


def in_space(corners: Floats, keys: Indices) -> Pieces:
    """The same for (m, 3, 3) triangles, in each flat patch where one is folded onto another.

    That is so where a polygon is listed twice, and cut into triangles in two ways.
    """
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    sides = _all_pairs(shared_sides(keys))
    cosine = np.einsum("sd,sd->s", *normals.take(sides.T // 3, axis=0))
    flat = np.abs(cosine) > 1 - _COPLANAR
    sides, cosine = sides[flat], cosine[flat]
    # Two triangles on opposite sides of a common side run along it in opposite directions.
    folded = (cosine > 0) == np.equal(*keys.ravel()[sides.T])
    if not folded.any():
        return Pieces(np.arange(len(corners)), None)
    patch = connected(len(corners), sides // 3)
    rows = np.flatnonzero(np.isin(patch, patch[sides[folded, 0] // 3]))
    seen_along = np.abs(normals[patch[rows]]).argmax(axis=1)
    flattened = np.take_along_axis(corners[rows], (seen_along[:, None, None] + [1, 2]) % 3, axis=2)
    return _uncovered(len(corners), rows, flattened, patch[rows])


def _all_pairs(chains: Indices) -> Indices:
    """From the pairs (a, b), (b, c), ... along each common side, those up to three steps apart."""
    linked = chains[:-1, 1] == chains[1:, 0]
    two, three = np.flatnonzero(linked), np.flatnonzero(linked[:-1] & linked[1:])
    further = [np.column_stack([chains[k, 0], chains[k + n, 1]]) for n, k in ((1, two), (2, three))]
    return np.concatenate([chains, *further])


def _uncovered(count: int, rows: Indices, corners: Floats, patch: Indices) -> Pieces:
    """Of ``count`` triangles, cut from each of some rows the earlier ones of its patch."""
    later, earlier = _overlapping(corners, patch)
    cut, start, owner = np.unique(later, return_index=True, return_inverse=True)
    # In barycentric coordinates every triangle is the same, so one tolerance serves all.
    covers = shapely.polygons(_barycentric(corners[later], corners[earlier])[..., 1:])
    left = np.full(len(cut), shapely.Polygon([(0, 0), (1, 0), (0, 1)]))
    turn = np.arange(len(later)) - start[owner]
    for pairs in np.split(np.argsort(turn, kind="stable"), np.cumsum(np.bincount(turn))[:-1]):
        left[owner[pairs]] = shapely.difference(left[owner[pairs]], covers[pairs])
    parts, part_of = shapely.get_parts(left, return_index=True)
    wide = shapely.area(parts) > _THIN * shapely.length(parts)
    pieces, piece_of = shapely.get_parts(
        shapely.constrained_delaunay_triangles(parts[wide]), return_index=True
    )
    uv = shapely.get_coordinates(pieces).reshape(-1, 4, 2)[:, :3].clip(0, 1)
    shares = np.concatenate([np.maximum(1 - uv.sum(axis=2, keepdims=True), 0), uv], axis=2)
    whole = np.setdiff1d(np.arange(count), rows[cut])
    row = np.concatenate([whole, rows[cut[part_of[wide][piece_of]]]])
    shares = np.concatenate([np.broadcast_to(np.eye(3), (len(whole), 3, 3)), shares])
    order = np.argsort(row, kind="stable")
    return Pieces(row[order], shares[order])


def _overlapping(corners: Floats, patch: Indices) -> tuple[Indices, Indices]:
    """The pairs of triangles of one patch whose insides meet, sorted by the later one."""
    apart = corners + (2 * np.ptp(corners[..., 0]) * patch)[:, None, None] * [1, 0]
    boxes = shapely.box(*apart.min(axis=1).T, *apart.max(axis=1).T)
    pairs = shapely.STRtree(boxes).query(boxes)
    pairs = pairs[:, pairs[0] > pairs[1]]
    for _ in range(2):  # two triangles are apart if either has a side with the other beyond it
        pairs = pairs[::-1, (_barycentric(*corners[pairs]).max(axis=1) > _THIN).all(axis=1)]
    return pairs[0], pairs[1]


def _barycentric(triangles: Floats, points: Floats) -> Floats:
    """The (m, k, 3) coordinates of (m, k, 2) points in (m, 3, 2) triangles."""
    x, y = (triangles[:, None] - points[:, :, None]).transpose(3, 0, 1, 2)
    areas = x[..., [1, 2, 0]] * y[..., [2, 0, 1]] - y[..., [1, 2, 0]] * x[..., [2, 0, 1]]
    return areas / (2 * signed_areas(triangles))[:, None, None]
