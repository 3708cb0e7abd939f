"""A box of three or more dimensions. It can be integrated over; only a `Volume` has cells."""

import math
from copy import copy
from functools import cached_property

import numpy as np

from otsampling._types import Density, Floats, Mask
from otsampling.targets.base import Target
from otsampling.targets.frame import Frame
from otsampling.targets.function import evaluate
from otsampling.targets.warp import CubeMap, Warp

_SURVEY = 2**15  # evaluations of the density in each round of fitting the warp
_ROUNDS = (0.25, 0.5, 1, 1)  # powers of the weights; low ones keep one large weight from dominating
_NORMALISING = 18  # 2¹⁸ Sobol points give a smooth density's mass to about 1e-5
_HEADROOM = 2  # of the rejection bound over the largest weight seen


class Box(Target):
    """A density must be a function."""

    has_cells = False
    draws_by_cube_map = True
    warp: Warp
    """From the unit cube to the working frame, following the density's marginals."""

    def __init__(
        self, lower: Floats, upper: Floats, density: Density, periodic_axes: tuple[bool, ...]
    ) -> None:
        if not (density is None or callable(density)):
            raise ValueError("density must be a function in a box of four or more dimensions")
        self._corners = np.array([lower, upper], dtype=np.float64)
        self.bounds = tuple(self._corners.ravel().tolist())
        self.dimension = len(lower)
        self.area = math.prod(np.diff(self._corners, axis=0)[0].tolist())
        if not 0 < self.area < math.inf:
            raise ValueError("the volume between lower and upper is beyond float64; rescale them")
        self._periodic_axes = periodic_axes
        self.uniform = density is None
        self.frame = Frame.around(*self._corners)
        self.function = density
        self.warp = Warp.even(*self.frame.inward(self._corners))
        if density is not None:
            self._fit_warp()

    def _fit_warp(self) -> None:
        rng = np.random.default_rng(0)  # a target is the same every time it is made
        for power in _ROUNDS:
            points, weights = self._weigh(rng.random((_SURVEY, self.dimension)))
            if not weights.any():
                raise ValueError(
                    "density is zero wherever it was evaluated; if it has a very narrow peak, "
                    "shrink the box around it"
                )
            self.warp = self.warp.fitted(points, weights**power)

    def _weigh(self, cube: Floats) -> tuple[Floats, Floats]:
        """Warped points, and their importance weights."""
        points, volume = self.warp.apply(cube)
        return points, volume * self.given_density(self.frame.outward(points))

    @cached_property
    def _weights(self) -> tuple[float, float]:
        """The mean and the largest importance weight."""
        from scipy.stats import qmc

        _, weights = self._weigh(qmc.Sobol(self.dimension, rng=0).random_base2(_NORMALISING))
        return weights.mean(), weights.max()

    def given_density(self, points: Floats) -> Floats:
        return np.ones(len(points)) if self.function is None else evaluate(self.function, points)

    def unchecked_pdf(self, points: Floats) -> Floats:
        points = self.wrap(points)
        within = ((points >= self._corners[0]) & (points <= self._corners[1])).all(axis=1)
        if self.uniform:
            return within / self.area
        pdf = np.zeros(len(points))
        pdf[within] = self.given_density(points[within])
        return pdf / (self._weights[0] * self.frame.scale**self.dimension)

    def contains(self, points: Floats) -> Mask:
        points = self.wrap(points)
        between = (points > self._corners[0]) & (points < self._corners[1])
        inside = (between | self.periodic_axes).all(1)
        inside[inside] = self.given_density(points[inside]) > 0
        return inside

    def draw(self, count: int, rng: np.random.Generator, *, even: bool = False) -> Floats:
        """Independent points, ``even`` or not, by rejection."""
        if self.uniform:
            return self.warp.apply(rng.random((count, self.dimension)))[0]
        kept: list[Floats] = [np.empty((0, self.dimension))]
        while sum(map(len, kept)) < count:
            points, weights = self._weigh(rng.random((_SURVEY, self.dimension)))
            kept.append(points[rng.random(_SURVEY) * _HEADROOM * self._weights[1] < weights])
        return np.concatenate(kept)[:count]

    def draw_by_area(self, count: int, rng: np.random.Generator) -> Floats:
        lower, upper = self.frame.inward(self._corners)
        return rng.uniform(lower, upper, (count, self.dimension))

    def cube_map(self) -> CubeMap:
        return self.warp.apply

    def node_density(self, points: Floats) -> Floats:
        return self.warp.pdf(self.frame.inward(points)) / self.frame.scale**self.dimension

    def flattened(self, share: float, *, everywhere: bool) -> Target:
        """Only the warp changes, since it is what places the nodes of a rule."""
        flat = copy(self)
        flat.warp = self.warp._replace(affine=share)
        flat.function = None if everywhere else self.function
        return flat
