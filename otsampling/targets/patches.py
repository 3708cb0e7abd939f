"""A surface as the cells see it: facets with a density."""

from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from otsampling._types import Floats, Indices, Mask
from otsampling.geometry.facets import Facets, SurfaceMeasure
from otsampling.geometry.order import spatial_order
from otsampling.targets.simplices import quartered, sizes

_FLATTEST = 1e-15  # area over the squared sides, below which a triangle's plane is round-off
_LARGEST = 1 / 128  # of the area: larger facets are quartered, so that threads can share them


def has_plane(corners: Floats) -> Mask:
    """Which (m, 3, 3) triangles are not degenerate."""
    sides = corners[:, 1:] - corners[:, :1]
    return sizes(corners) > _FLATTEST * np.einsum("mkd,mkd->m", sides, sides) + 1e-100


class Patches(NamedTuple):
    """Triangles in any order."""

    corners: Floats
    """(m, 3, 3)."""
    density: Floats
    """(m, 3) at the corners, of any scale."""
    face: Indices
    """(m,) the mesh's face that each is part of."""

    def take(self, rows: Indices) -> Self:
        """Some of the triangles."""
        return type(self)(self.corners.take(rows, 0), self.density.take(rows, 0), self.face[rows])

    def refined(self) -> Self:
        """The same measure, on triangles of which none is a large share of the area."""
        patches, areas = self, sizes(self.corners)
        limit = _LARGEST * areas.sum()
        while areas.max() > limit:
            corners, density, face = patches.take(np.flatnonzero(areas > limit))
            quarters = quartered(corners), quartered(density), face.repeat(4)
            small = patches.take(np.flatnonzero(areas <= limit))
            patches = type(self)._make(map(np.concatenate, zip(small, quarters, strict=True)))
            areas = sizes(patches.corners)
        return patches


class PatchTree:
    """Patches in a tree, with their two measures."""

    def __init__(self, patches: Patches) -> None:
        corners = patches.corners
        self.patches = patches.take(spatial_order(corners[:, 0] + corners[:, 1] + corners[:, 2]))
        self.facets = Facets.indexed(self.patches.corners)
        self.measure = SurfaceMeasure.on(self.facets, self.patches.density)

    @cached_property
    def domain(self) -> SurfaceMeasure:
        """The uniform measure on the surface."""
        ones = np.ones_like(self.patches.density)
        return (
            self.measure
            if (self.patches.density == 1).all()
            else SurfaceMeasure.on(self.facets, ones)
        )
