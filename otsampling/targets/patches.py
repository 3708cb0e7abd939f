"""A surface as the cells see it: facets with a density, and scaffolding that has none.

The scaffolding belongs to the solvers' background alone. Ribbons lead from part to part. A stage
is a flat square through the surface, on which any sites can be given cells.
"""

from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from otsampling._types import Array
from otsampling.geometry.facets import Coat, Facets
from otsampling.geometry.order import spatial_order
from otsampling.targets.simplices import sizes

RIBBON, STAGE = -1, -2
"""The faces of facets that are no part of the surface."""
_FLATTEST = 1e-15  # area over the squared sides, below which a triangle's plane is round-off
_LARGEST = 1 / 128  # of the area: larger facets are quartered, so that threads can share them


def quartered(corners: Array) -> Array:
    """What is linear on (m, 3, ...) triangles, at the corners of their 4m quarters."""
    six = np.concatenate([corners, (corners + np.roll(corners, -1, axis=1)) / 2], axis=1)
    return six[:, [0, 3, 5, 3, 1, 4, 5, 4, 2, 3, 4, 5]].reshape(-1, *corners.shape[1:])


def has_plane(corners: Array) -> Array:
    """Which (m, 3, 3) triangles are not degenerate."""
    sides = corners[:, 1:] - corners[:, :1]
    return sizes(corners) > _FLATTEST * np.einsum("mkd,mkd->m", sides, sides) + 1e-100


class Patches(NamedTuple):
    """Triangles in any order."""

    corners: Array
    """(m, 3, 3)."""
    density: Array
    """(m, 3) at the corners, of any scale."""
    face: Array
    """(m,) the mesh's face that each is part of."""

    @classmethod
    def scaffold(cls, corners: Array, kind: int) -> Self:
        """Triangles of a `RIBBON` or the `STAGE`."""
        corners = corners[has_plane(corners)]
        return cls(corners, np.zeros((len(corners), 3)), np.full(len(corners), kind))

    def take(self, rows: Array) -> Self:
        """Some of the triangles."""
        return type(self)(*(array.take(rows, axis=0) for array in self))

    def plus(self, others: Self) -> Self:
        """These triangles and more."""
        if not len(others.face):
            return self
        return type(self)(*map(np.concatenate, zip(self, others, strict=True)))

    def refined(self) -> Self:
        """The same measure, on triangles of which none is a large share of the area."""
        patches, areas = self, sizes(self.corners)
        limit = _LARGEST * areas.sum()
        while areas.max() > limit:
            corners, density, face = patches.take(np.flatnonzero(areas > limit))
            quarters = type(self)(quartered(corners), quartered(density), face.repeat(4))
            patches = patches.take(np.flatnonzero(areas <= limit)).plus(quarters)
            areas = sizes(patches.corners)
        return patches


class Shell:
    """Patches in a tree, with their three measures."""

    def __init__(self, patches: Patches) -> None:
        corners = patches.corners
        self.patches = patches.take(spatial_order(corners[:, 0] + corners[:, 1] + corners[:, 2]))
        self.facets = Facets.indexed(self.patches.corners)
        self.measure = Coat.on(self.facets, self.patches.density)
        self._background: tuple[int, Coat] | None = None

    @cached_property
    def domain(self) -> Coat:
        """The uniform measure on the surface."""
        return self._stepped(self.patches.face >= 0)

    def background(self, count: int) -> Coat:
        """The uniform measure on the surface, with the scaffolding, for this many cells.

        Each triangle of a ribbon weighs as much as a cell: enough to lead a border across, and too
        little to draw a crowd. The stage weighs as much as the surface.
        """
        face = self.patches.face
        if face.min() >= 0:
            return self.domain
        last = self._background
        if last is None or last[0] != count:
            areas, values = sizes(self.patches.corners), np.ones(len(face))
            area, ribbon, stage = areas[face >= 0].sum(), face == RIBBON, face == STAGE
            values[ribbon] = area / (max(count, ribbon.sum()) * areas[ribbon])
            values[stage] = area / (stage.sum() * areas[stage])
            last = self._background = count, self._stepped(values)
        return last[1]

    def _stepped(self, values: Array) -> Coat:
        same = (self.patches.density == values[:, None]).all()
        return self.measure if same else Coat.on(self.facets, values[:, None].repeat(3, axis=1))
