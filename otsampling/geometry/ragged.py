"""Many convex polygons in space, in flat arrays, which NumPy splits all at once."""

from typing import NamedTuple, Self

import numpy as np

from otsampling._types import Floats, Indices


class Polygons(NamedTuple):
    """Polygon k has the corners from ``starts[k]`` up to ``starts[k + 1]``."""

    corners: Floats
    starts: Indices
    source: Indices
    """What each is a part of, in the caller's numbering."""

    @property
    def sizes(self) -> Indices:
        """The number of corners of each."""
        return np.diff(self.starts)

    def take(self, chosen: Indices) -> Self:
        """Some of them, in this order."""
        sizes = self.sizes[chosen]
        starts = np.append(0, np.cumsum(sizes))
        rows = np.arange(starts[-1]) + np.repeat(self.starts[chosen] - starts[:-1], sizes)
        return type(self)(self.corners.take(rows, axis=0), starts, self.source[chosen])

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        """One after the other."""
        corners, _, source = map(np.concatenate, zip(*parts, strict=True))
        return cls(corners, np.cumsum(np.concatenate([[0], *(p.sizes for p in parts)])), source)


def next_corners(starts: Indices) -> Indices:
    """The row of the corner that follows each in its polygon."""
    following = np.arange(1, starts[-1] + 1)
    following[starts[1:] - 1] = starts[:-1]
    return following


def fan(starts: Indices) -> tuple[Indices, Indices]:
    """Triangles that tile the polygons: the polygon of each, and the (m, 3) rows of its corners."""
    polygon = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    rows = np.arange(len(polygon))
    rows = rows[(rows > starts[polygon]) & (rows + 1 < starts[polygon + 1])]
    return polygon[rows], np.column_stack([starts[polygon[rows]], rows, rows + 1])


def split(polygons: Polygons, planes: Floats, margin: float) -> tuple[Polygons, Indices, Indices]:
    """Cut each polygon by its own plane, a unit normal and an offset. Those within the margin of
    it are dropped. Returns the parts, the row that each is from, and its side: 0 below, 1 above."""
    height = heights(polygons, planes, margin)
    below = np.minimum.reduceat(height, polygons.starts[:-1]) < 0
    above = np.maximum.reduceat(height, polygons.starts[:-1]) > 0
    whole, crossed = np.flatnonzero(below != above), np.flatnonzero(below & above)
    both = polygons.take(crossed)
    height = height[np.repeat(below & above, polygons.sizes)]
    parts = [polygons.take(whole), _below(both, height), _below(both, -height)]
    side = np.concatenate([above[whole], np.repeat([0, 1], len(crossed))])
    return Polygons.joined(parts), np.concatenate([whole, crossed, crossed]), side


def heights(polygons: Polygons, planes: Floats, margin: float) -> Floats:
    """Of each corner above its polygon's plane; 0 within the margin."""
    planes = planes.repeat(polygons.sizes, axis=0)
    height = np.einsum("cd,cd->c", polygons.corners, planes[:, :3]) - planes[:, 3]
    height[np.abs(height) <= margin] = 0
    return height


def _below(polygons: Polygons, height: Floats) -> Polygons:
    corners, following = polygons.corners, next_corners(polygons.starts)
    crosses = np.sign(height) * np.sign(height[following]) < 0
    share = height / np.where(crosses, height - height[following], 1)
    points = np.stack([corners, corners + share[:, None] * (corners[following] - corners)], axis=1)
    kept = np.column_stack([height <= 0, crosses])
    starts = np.append(0, np.cumsum(kept.sum(axis=1)))[polygons.starts]
    return Polygons(points[kept], starts, polygons.source)
