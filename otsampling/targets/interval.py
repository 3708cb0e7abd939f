"""An interval or a circle, with a density that is linear between knots."""

from copy import copy

import numpy as np
from numpy.typing import ArrayLike

from otsampling import _checks
from otsampling._types import Density, Floats, Indices, Mask
from otsampling.geometry.polynomials import Basis
from otsampling.targets.base import Target
from otsampling.targets.frame import Frame
from otsampling.targets.function import approximate, evaluate
from otsampling.targets.moments import function_moments, linear_moments, simplex_rule
from otsampling.targets.simplices import flatten
from otsampling.targets.warp import CubeMap


class Interval(Target):
    """The density is a function, or the heights of equal bins from left to right."""

    dimension = 1
    knots: Floats
    """(m + 1,) ascending, in the working frame."""
    values: Floats
    """(m, 2) the density, of mass 1, at both ends of each piece."""

    def __init__(self, lower: float, upper: float, density: Density, periodic: bool) -> None:
        self.bounds = (float(lower), float(upper))
        self.area = self.bounds[1] - self.bounds[0]
        self._periodic_axes = (periodic,)
        self.uniform = density is None
        self.frame = Frame.around(np.array([lower]), np.array([upper]))
        ends = self.frame.inward(np.array(self.bounds))
        if callable(density):
            self.function = density
            self.knots, values = self._approximate(ends)
        else:
            values = _bins([1] if density is None else density)
            self.knots = np.linspace(ends[0], ends[1], len(values) + 1)
        self._normalise(values)

    def _normalise(self, values: Floats) -> None:
        values = values / values.max()
        cumulative = np.append(0, np.cumsum(np.diff(self.knots) * values.mean(axis=1)))
        self.values = values / cumulative[-1]
        self._cumulative = cumulative / cumulative[-1]

    def _approximate(self, ends: Floats) -> tuple[Floats, Floats]:
        corners, values, _ = approximate(
            lambda points: self.given_density(self.frame.outward(points)), ends.reshape(1, 2, 1)
        )
        order = np.argsort(corners[:, 0, 0])
        return np.append(corners[order, 0, 0], ends[1]), values[order]

    def density_at(self, x: Floats, piece: Indices) -> Floats:
        """The working density at coordinates on the given pieces."""
        start = self.knots[piece]
        along = np.clip((x - start) / (self.knots[piece + 1] - start), 0, 1)
        return self.values[piece, 0] * (1 - along) + self.values[piece, 1] * along

    def quantile(self, shares: Floats) -> Floats:
        """The working coordinates that have the given shares of the mass to their left."""
        shares = np.clip(shares, np.finfo(float).tiny, 1)
        piece = np.searchsorted(self._cumulative, shares) - 1  # never an empty one
        low, high = self._cumulative[piece], self._cumulative[piece + 1]
        share = (shares - low) / (high - low)
        left = self.values[piece, 0] / self.values[piece].sum(axis=-1)
        # The root of (1 − 2 left) t² + 2 left t = share, in the form that does not cancel.
        along = share / (left + np.sqrt(left**2 * (1 - share) + (1 - left) ** 2 * share))
        start, end = self.knots[piece], self.knots[piece + 1]
        return np.minimum(start + along * (end - start), end)

    def unchecked_pdf(self, points: Floats) -> Floats:
        points = self.wrap(points)[:, 0]
        x = self.frame.inward(points)
        within = (points >= self.bounds[0]) & (points <= self.bounds[1])
        piece = np.searchsorted(self.knots[1:-1], x, side="right")
        return np.where(within, self.density_at(x, piece) / self.frame.scale, 0)

    def given_density(self, points: Floats) -> Floats:
        if self.function is None:
            return self.unchecked_pdf(points)
        # Points may have been rounded onto an end, where the density may be infinite.
        inner = np.nextafter(self.bounds, self.bounds[::-1])
        return evaluate(self.function, np.clip(self.wrap(points), *inner))

    def contains(self, points: Floats) -> Mask:
        x = self.wrap(points)[:, 0]
        inside = self.periodic | (x > self.bounds[0]) & (x < self.bounds[1])
        if not self.uniform:
            before = np.searchsorted(self.knots, self.frame.inward(x[inside])) - 1
            positive = self.values[np.minimum(before, len(self.values) - 1), 1] > 0
            inside[inside] = positive & (self.given_density(points[inside]) > 0)
        return inside

    def draw(self, count: int, rng: np.random.Generator, *, even: bool = False) -> Floats:
        shares = (np.arange(count) + rng.random()) / count if even else rng.random(count)
        return self.quantile(shares)[:, None]

    def draw_by_area(self, count: int, rng: np.random.Generator) -> Floats:
        shares = (np.arange(count)[:, None] + rng.random((count, 1))) / count
        return self.knots[0] + shares * (self.knots[-1] - self.knots[0])

    def moments(self, basis: Basis, work: float) -> Floats:
        pieces = np.column_stack([self.knots[:-1], self.knots[1:]])[..., None], self.values
        if not self.function:
            return linear_moments(basis, *pieces, work)
        rule = simplex_rule(basis, self.knots[[0, -1]].reshape(1, 2, 1))
        return function_moments(self, basis, rule, work, pieces)

    def cube_map(self) -> CubeMap:
        def by_quantiles(cube: Floats) -> tuple[Floats, Floats]:
            points = self.quantile(cube)
            pdf = self.pdf(self.frame.outward(points))
            return points, 1 / self.frame.scale / np.where(pdf > 0, pdf, np.inf)

        return by_quantiles

    def flattened(self, share: float, *, everywhere: bool) -> Target:
        flat = copy(self)
        flat._normalise(flatten(self.values, np.diff(self.knots), share, everywhere))
        flat.function = None if everywhere else self.function
        return flat


def _bins(density: ArrayLike) -> Floats:
    """The values at both ends of each bin."""
    heights = _checks.density(density)
    if heights.ndim != 1:
        raise ValueError(
            "density on an interval must be a function or a flat array of bin heights; "
            f"got shape {heights.shape}"
        )
    _checks.within_limit("density", len(heights), _checks.MAX_VERTICES)
    return np.column_stack([heights, heights])
