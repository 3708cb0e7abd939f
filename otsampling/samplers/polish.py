"""Spectral polish: the small move that removes the low frequencies of points on a torus.

With F(k) = Σⱼ exp(−i k·xⱼ), it descends Σ |F(k)|² / |k|² over the wave vectors below half the
points' own frequency. For evenly spaced points the gradients of different F(k) are nearly
orthogonal and of length |k| √n, so under this weighting a gradient step is nearly a Gauss-Newton
step, and each one divides the power by about ten.

A point or vector (x, y) is held as x + iy, so that one transform yields both components of a step.
"""

from operator import methodcaller
from typing import Any

import numpy as np

from otsampling._threads import Workers, spans
from otsampling._types import Complex, Floats
from otsampling.geometry.torus import shortest
from otsampling.power.tessellation import Edges

BAND = 0.5
"""The highest frequency removed, in units of √(n / area). It uses up 39% of the coordinates."""
_TARGET_POWER = 2e-13  # the mean of |F|² / n at which to stop; random points have 1
_SUM_ACCURACY = 1e-7  # the error of F, squared, is a floor under the power
_STEP_ACCURACY = 2e-2  # an error in a step is corrected by the next
_STEP, _MOMENTUM = 1.04, 0.07  # the heavy ball for the Hessian's eigenvalues, 0.55 to 1.45
_MAX_STEPS = 60  # ten are usual; a handful of points, or a thin torus, may take more
_SPLIT_ABOVE = 6000  # from here on, two threads gain more than a second FFT costs
_CLEARANCE = 0.85  # in units of √(area / n): δ = 0.79, which about one pair in a hundred is below
_WATCHED = 1.1  # clearances: pairs further apart at first do not come within one
_PARTING_STEPS = 2  # the steps after these are too small to crowd any pair
_PLAN: dict[str, Any] = {
    "nthreads": 1,  # OpenMP would make the sums' order vary, and does not survive a fork
    "upsampfac": 1.25,  # the FFT costs more than spreading the points does
    "spread_sort": 0,  # sites come in spatial order
}


def polish(points: Floats, period: Floats, edges: Edges, workers: Workers) -> Floats:
    """Evenly spaced (n, 2) points on a torus with sides ``period``, moved to empty the band.

    The descent alone would bring the closest pairs closer still, so its first steps also part
    them. ``edges``, from a recent diagram of the points, tell which pairs to watch.
    """
    count = len(points)
    waves = _band(count, period)
    band = waves != 0
    if not band.any():
        return points.copy()
    to_step = np.divide(-1j / count, waves.conj(), out=np.zeros_like(waves), where=band)
    size = count if count <= _SPLIT_ABOVE else (count + 1) // 2
    parts = [_Transforms(slice(*span), period, waves.shape) for span in spans(count, size)]

    best = sites = points[:, 0] + 1j * points[:, 1]
    lowest, step, velocity = np.inf, _STEP, np.zeros_like(sites)
    close = _ClosePairs(sites, period, edges)
    for number in range(_MAX_STEPS):
        sums = np.sum(workers.map(methodcaller("sums", sites), parts), axis=0)
        power = np.square(sums[band].view(np.float64)).sum() / (band.sum() * count)
        if power > 2 * lowest:  # overshot, as a near-lattice of few points can
            sites, step, velocity = best, step / 2, np.zeros_like(sites)
            continue
        if power < lowest:
            best, lowest = sites, power
        if power <= _TARGET_POWER:
            break
        descent = workers.map(methodcaller("series", sums * to_step), parts)
        velocity = _MOMENTUM * velocity + step * np.concatenate(descent)
        sites = sites + velocity
        if number < _PARTING_STEPS:
            close.part(sites)
            best, lowest = sites, np.inf
    return np.column_stack([best.real, best.imag])


def _band(count: int, period: Floats) -> Complex:
    """The torus's wave vectors on a grid centred on 0, with 0 for those outside the band."""
    # On a torus so thin that the points form one row, their own frequency is that of the row.
    own_frequency = min(np.sqrt(count / period.prod()), 0.8 * count / period.max())
    limit = BAND * own_frequency * (1 + 1e-12)  # a frequency on the rim is inside
    across, up = (np.arange(-int(limit * side), int(limit * side) + 1) / side for side in period)
    frequencies = across[:, None] + 1j * up
    return np.where(np.abs(frequencies) <= limit, 2 * np.pi * frequencies, 0)


class _ClosePairs:
    """The neighbours that are nearly too close."""

    def __init__(self, sites: Complex, period: Floats, edges: Edges) -> None:
        self._period, self._clearance = period, _CLEARANCE * np.sqrt(period.prod() / len(sites))
        self._first, self._second = edges.first, edges.second
        watched = np.abs(self._gaps(sites)) < _WATCHED * self._clearance
        self._first, self._second = edges.first[watched], edges.second[watched]

    def _gaps(self, sites: Complex) -> Complex:
        gaps = sites.take(self._second) - sites.take(self._first)
        return shortest(gaps.real, self._period[0]) + 1j * shortest(gaps.imag, self._period[1])

    def part(self, sites: Complex) -> None:
        """Move the points of each pair that is too close apart to the clearance, in place."""
        gaps = self._gaps(sites)
        push = np.sign(gaps) * np.maximum(self._clearance - np.abs(gaps), 0) / 2
        np.add.at(sites, self._second, push)
        np.subtract.at(sites, self._first, push)


class _Transforms:
    """Non-uniform FFTs between some rows of the sites and the grid of wave vectors."""

    def __init__(self, rows: slice, period: Floats, shape: tuple[int, ...]) -> None:
        from finufft import Plan

        self._rows = rows
        self._to_angle = 2 * np.pi / period
        self._ones = np.ones(rows.stop - rows.start, np.complex128)
        self._forward = Plan(1, shape, eps=_SUM_ACCURACY, isign=-1, **_PLAN)
        self._backward = Plan(2, shape, eps=_STEP_ACCURACY, isign=1, **_PLAN)

    def sums(self, sites: Complex) -> Complex:
        """These rows' share of F."""
        mine = sites[self._rows]
        self._angles = mine.real * self._to_angle[0], mine.imag * self._to_angle[1]
        self._forward.setpts(*self._angles)
        return self._forward.execute(self._ones)

    def series(self, modes: Complex) -> Complex:
        """Σₖ modes(k) exp(i k·x), at the sites last given to `sums`."""
        self._backward.setpts(*self._angles)
        return self._backward.execute(modes)
