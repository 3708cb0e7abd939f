"""Putting points back on a surface, again and again after small moves."""

import numpy as np

from otsampling._types import Floats, Indices
from otsampling.geometry.facets import SurfaceMeasure
from otsampling.geometry.nearest import nearest


class FacetRetraction:
    """Only the points that have left the facet of the last call are searched for."""

    def __init__(self, measure: SurfaceMeasure) -> None:
        self._measure = measure
        self._corners = self._inward = self._normals = np.empty(0)

    def __call__(self, points: Floats) -> tuple[Floats, Floats]:
        """The nearest points of the facets that have mass, and the unit normals there."""
        if len(self._normals) != len(points):
            self._corners, self._inward = np.zeros((2, len(points), 3, 3))
            self._normals = np.zeros_like(points)
        offsets = points[:, None] - self._corners
        heights = np.einsum("nd,nd->n", offsets[:, 0], self._normals)
        feet = points - heights[:, None] * self._normals
        a, b, c = np.einsum("nkd,nkd->kn", offsets, self._inward)
        left = np.flatnonzero((a <= 0) | (b <= 0) | (c <= 0))
        if len(left):
            facet, feet[left] = nearest(self._measure, points[left], np.inf)
            self._remember(left, facet)
        return feet, self._normals.copy()

    def _remember(self, rows: Indices, facet: Indices) -> None:
        corners = self._measure.facets.corners.take(facet, axis=0)
        sides = np.roll(corners, -1, axis=1) - corners
        normals = np.cross(sides[:, 0], sides[:, 1])
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        self._corners[rows], self._normals[rows] = corners, normals
        self._inward[rows] = np.cross(normals[:, None], sides)
