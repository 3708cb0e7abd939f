"""A weight h that is 1 deep inside the support and fades smoothly to 0 at its edge."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from scipy import ndimage

from otsampling._types import Complex, Floats, Indices
from otsampling.analysis.raster import Raster

if TYPE_CHECKING:
    from otsampling.analysis.survey import Survey

_FADE = 6.0  # spacings from the edge to the middle of the taper, which then leaks under 1e-9
_SIGMAS = 4.0  # of the taper's blur within that distance, which leaves 3e-5 of it at the edge
_TRUNCATE = 6  # standard deviations of the blur
_SHALLOWEST = 3  # pixels: the depth of a support that has room for a taper
_PROBES = 2048
_DRAWS = (1 << 16, 16)  # in all and for each point, at least: their own power is then negligible


class Taper:
    """It is 1 everywhere on a torus, which has no edge, and on a support too thin for a fade."""

    def __init__(self, survey: "Survey") -> None:
        self._survey, self._depths = survey, list[Floats]()
        if survey.periodic.all():
            return
        self._fade = _FADE * max(survey.spacing, 3 * survey.pixel)
        self._fade = min(self._fade, _depth_bound(survey, 2 * self._fade) / 2)
        if not self._fade:
            return
        self._raster = Raster(survey, self._fade * (1 + _TRUNCATE / _SIGMAS), survey.folds)
        depths = [_depth(window.density, self._raster.pixel) for window in self._raster.windows]
        deepest = max(depth.max() for depth in depths)
        if deepest >= _SHALLOWEST * self._raster.pixel.max():
            self._depths, self._fade = depths, min(self._fade, deepest / 2)

    def depth(self, points: Floats) -> Floats:
        """How far each point lies inside the support: 0 if that is too thin to tell."""
        if self._depths:
            return self._raster.read(self._depths, points, order=1)
        return np.full(len(points), np.inf if self._survey.periodic.all() else 0.0)

    def __call__(self, points: Floats) -> Floats:
        """h at the points."""
        if self._depths:
            return self._raster.read(self._images, points, order=3)
        return np.ones(len(points))

    @cached_property
    def _images(self) -> list[Floats]:
        sigma = self._fade / _SIGMAS / self._raster.pixel
        cores = (1.0 * (depth > self._fade) for depth in self._depths)
        return [
            ndimage.gaussian_filter(core, sigma, mode="constant", truncate=_TRUNCATE)
            for core in cores
        ]

    def expected(self, harmonics: Sequence[Indices]) -> tuple[Complex | float, float]:
        """∫ h ρ exp(−2πi k·x) at harmonics of the folded box, and ∫ h² ρ."""
        survey = self._survey
        if survey.flat:
            return 0.0, 1.0
        if survey.periodic.all():
            raster = Raster(survey, 0, survey.folds)
            return raster.transform(list(raster.masses()), harmonics), 1.0
        if not self._depths:  # pixels would miss so thin a support, and even draws do not
            draws = survey.draw(max(_DRAWS[0], int(_DRAWS[1] * survey.count)))
            return survey.transform(draws, np.full(len(draws), 1 / len(draws)), harmonics), 1.0
        raster = self._raster
        weights = [h[window.own] for h, window in zip(self._images, raster.windows, strict=True)]
        masses = list(map(np.multiply, weights, raster.masses()))
        energy = sum((h * mass).sum() for h, mass in zip(weights, masses, strict=True))
        return raster.transform(masses, harmonics), float(energy)


def _depth_bound(survey: "Survey", radius: float) -> float:
    """At most twice the radius, and about twice the support's depth or less; 0 if it is thin.

    The radius is halved until some point has the support that far away along every axis.
    """
    probes, axes = survey.draw(_PROBES)[:, None], np.eye(len(survey.size))
    while 2 * radius >= _SHALLOWEST * survey.pixel:
        around = (probes + radius * np.vstack([axes, -axes])).reshape(-1, len(axes))
        if survey.pdf(around).reshape(len(probes), -1).all(axis=1).any():
            return 2 * radius
        radius /= 2
    return 0.0


def _depth(density: Floats, pixel: Floats) -> Floats:
    """How far each pixel lies inside the support, within a window."""
    to_outside = ndimage.distance_transform_edt(np.pad(density > 0, 1), pixel)
    return np.maximum(to_outside[(slice(1, -1),) * density.ndim] - pixel.min() / 2, 0)
