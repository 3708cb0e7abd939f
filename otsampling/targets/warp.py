"""Importance sampling in a box, one axis at a time."""

from collections.abc import Callable
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from otsampling._types import Floats

_BINS = 128  # a power of two, so that Sobol points fall evenly among them
_UNIFORM_SHARE = 0.05  # of each axis, so that no part of the box goes unsampled
MARGINAL_DRAWS = 2**14  # over a hundred for each bin

CubeMap: TypeAlias = Callable[[Floats], tuple[Floats, Floats]]
"""Takes (n, d) points of the unit cube to the working frame, and gives the Jacobian at each."""


class Warp(NamedTuple):
    """A map of the unit cube onto a box, which takes equal bins of each axis to unequal ones."""

    edges: Floats
    """(d, bins + 1)."""
    affine: float = 0.0
    """The share of the cube, along its first axis, that is spread evenly over the box instead."""

    @classmethod
    def even(cls, lower: Floats, upper: Floats) -> Self:
        """The affine map."""
        return cls(np.column_stack([lower, upper]))

    def fitted(self, points: Floats, masses: Floats | None = None) -> Self:
        """The map onto the same box whose image has the marginals of some weighted points."""
        edges, masses = [], np.ones(len(points)) if masses is None else masses
        for x, (lower, upper) in zip(points.T, self.edges[:, [0, -1]], strict=True):
            order = np.argsort(x)
            x, mass = np.r_[lower, x[order], upper], masses[order] / masses.sum()
            shares = (1 - _UNIFORM_SHARE) * np.r_[0, np.cumsum(mass) - mass / 2, 1]
            shares += _UNIFORM_SHARE * (x - lower) / (upper - lower)
            edges.append(np.interp(np.linspace(0, shares[-1], _BINS + 1), shares, x))
        return type(self)(np.array(edges))

    def apply(self, cube: Floats) -> tuple[Floats, Floats]:
        """The images of (n, d) points, and the volume that a unit of volume there becomes."""
        if not self.affine:
            return self._by_bins(cube)
        cube, plain = cube.copy(), cube[:, 0] < self.affine
        cube[:, 0] /= np.where(plain, self.affine, 1)
        cube[~plain, 0] = (cube[~plain, 0] - self.affine) / (1 - self.affine)
        lower, upper = self.edges[:, [0, -1]].T
        points = np.where(plain[:, None], lower + cube * (upper - lower), self._by_bins(cube)[0])
        return points, 1 / self.pdf(points)

    def pdf(self, points: Floats) -> Floats:
        """The density of the images of uniform points."""
        density = np.full(len(points), 1 - self.affine)
        for x, edges in zip(points.T, self.edges, strict=True):
            density /= np.diff(edges)[np.searchsorted(edges[1:-1], x)] * (len(edges) - 1)
        return density + self.affine / np.ptp(self.edges, axis=1).prod()

    def _by_bins(self, cube: Floats) -> tuple[Floats, Floats]:
        axes, bins = np.arange(len(self.edges)), self.edges.shape[1] - 1
        which = np.minimum(cube * bins, bins - 1).astype(np.intp)
        widths = np.diff(self.edges)[axes, which]
        return self.edges[axes, which] + (cube * bins - which) * widths, (widths * bins).prod(1)
