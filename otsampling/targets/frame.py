"""The working frame: centred and of unit scale, whatever coordinates the user has."""

import math
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
import shapely

from otsampling._types import Floats, Geometries

_EXTENTS = (1e-100, 1e100)  # squared lengths, as in weights and areas, must stay within float64
_STEP = 1e-5  # of a map's size, for second-order differences: the cube root of round-off


class Projection(Protocol):
    """Takes a map's own coordinates to a plane, in metres, where areas are true."""

    def forward(self, points: Floats) -> Floats:
        """(n, 2) map coordinates to metres."""

    def inverse(self, points: Floats) -> Floats:
        """(n, 2) metres to map coordinates."""

    def forward_shape(self, geometry: shapely.Geometry) -> shapely.Geometry:
        """A valid polygon in metres."""

    def inverse_shapes(self, geometries: Geometries) -> Geometries:
        """Valid polygons in map coordinates."""


@dataclass(frozen=True, eq=False)
class Frame:
    """``working = (projection(user) − center) / scale``.

    The scale is a power of two, so that scaling lengths, weights and areas loses no bits.
    """

    center: Floats
    scale: float
    projection: Projection | None = None

    @classmethod
    def around(cls, lower: Floats, upper: Floats, projection: Projection | None = None) -> Self:
        """The frame in which a box is centred, with its longest side in [1, 2)."""
        extent = max(float(high) - float(low) for low, high in zip(lower, upper, strict=True))
        if not _EXTENTS[0] <= extent <= _EXTENTS[1]:
            raise ValueError(
                f"target is {extent:g} across; rescale it to between {_EXTENTS[0]:g} and "
                f"{_EXTENTS[1]:g}"
            )
        scale = math.ldexp(1, math.frexp(extent)[1] - 1)
        return cls((np.asarray(lower) + upper) / 2, scale, projection)

    def inward(self, points: Floats) -> Floats:
        """User coordinates to working ones."""
        if self.projection:
            points = self.projection.forward(points)
        points = points - self.center
        points /= self.scale
        return points

    def outward(self, points: Floats) -> Floats:
        """Working coordinates to the user's."""
        points = points * self.scale
        points += self.center
        return self.projection.inverse(points) if self.projection else points

    def outward_gradient(self, gradient: Floats, points: Floats, bounds: Floats) -> Floats:
        """Derivatives by working coordinates as derivatives by the user's, at the user's points.

        A projection is differenced toward the map's middle, away from its poles and its cut.
        """
        if not self.projection:
            return gradient / self.scale
        size = _STEP * np.ptp(bounds, axis=0).min()
        here, columns = self.inward(points), []
        for step in np.eye(2)[:, None] * np.copysign(size, bounds.mean(axis=0) - points):
            change = 4 * self.inward(points + step) - self.inward(points + 2 * step) - 3 * here
            columns.append((gradient * change).sum(axis=1) / (2 * step.sum(axis=1)))
        return np.column_stack(columns)

    def outward_shapes(self, geometries: Geometries) -> Geometries:
        """Shapely geometries, already scaled and shifted back, to the user's coordinates."""
        return self.projection.inverse_shapes(geometries) if self.projection else geometries
