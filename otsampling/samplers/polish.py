"""Spectral polish: the small move that removes the low frequencies of points on a torus.

With F(k) = Σⱼ exp(−i k·xⱼ), it descends Σ |F(k)|² / |k|² over the wave vectors below half the
points' own frequency. For evenly spaced points the gradients of different F(k) are nearly
orthogonal and of length |k| √n, so under this weighting a gradient step is nearly a Gauss-Newton
step, and each one divides the power by about ten.

Each component of a step is real, so one transform yields two: its real and its imaginary part.
"""

from itertools import zip_longest
from operator import methodcaller
from typing import Any

import numpy as np

from otsampling._threads import Workers, spans
from otsampling._types import Complex, Floats, Mask
from otsampling.geometry.torus import shortest
from otsampling.power.tessellation import Edges

BAND = 0.5
"""The highest frequency removed, in units of (n / volume)^(1/d).

That uses up 39% of the coordinates in the plane, and 17% in space.
"""
_TARGET_POWER = 2e-13  # the mean of |F|² / n at which to stop; random points have 1
_SUM_ACCURACY = 1e-7  # the error of F, squared, is a floor under the power
_STEP_ACCURACY = 2e-2  # an error in a step is corrected by the next
_STEP, _MOMENTUM = 1.04, 0.07  # the heavy ball for the Hessian's eigenvalues, 0.55 to 1.45
_MAX_STEPS = 60  # ten are usual; a handful of points, or a thin torus, may take more
_SPLIT_ABOVE = 6000  # from here on, two threads gain more than a second FFT costs
_CLEARANCE = {1: 0.8, 2: 0.85, 3: 0.9}
"""By dimension, in units of (volume / n)^(1/d): δ ≈ 0.8, which few pairs are below."""
_WATCHED = 1.1  # clearances: pairs further apart at first do not come within one
_PARTING_STEPS = 2  # the steps after these are too small to crowd any pair
_PLAN: dict[str, Any] = {
    "nthreads": 1,  # OpenMP would make the sums' order vary, and does not survive a fork
    "upsampfac": 1.25,  # the FFT costs more than spreading the points does
    "spread_sort": 0,  # sites come in spatial order
}


def polish(points: Floats, period: Floats, edges: Edges, workers: Workers) -> Floats:
    """Evenly spaced (n, d) points on a torus with sides ``period``, moved to empty the band.

    The descent alone would bring the closest pairs closer still, so its first steps also part
    them. ``edges``, from a recent diagram of the points, tell which pairs to watch.
    """
    count = len(points)
    band, to_step = _band(count, period)
    if not band.any():
        return points.copy()
    size = count if count <= _SPLIT_ABOVE else (count + 1) // 2
    parts = [_Transforms(slice(*span), period, band.shape) for span in spans(count, size)]

    best = sites = points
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
    return best.copy()


def band_degree(count: int, period: Floats) -> int:
    """The highest degree of trigonometric polynomials whose waves all lie in the band."""
    return int(_band_limit(count, period) * period.min())


def _band_limit(count: int, period: Floats) -> float:
    return BAND * _own_frequency(count, period) * (1 + 1e-12)  # a frequency on the rim is inside


def _band(count: int, period: Floats) -> tuple[Mask, Complex]:
    """Which wave vectors k of a grid centred on 0 are in the band, and −i k / (n |k|²) for those.

    The second has the shape (⌈d / 2⌉, *grid), with components a and b of a vector as a + ib.
    """
    limit = _band_limit(count, period)
    axes = [np.arange(-int(limit * side), int(limit * side) + 1) / side for side in period]
    components = np.meshgrid(*axes, indexing="ij", sparse=True)
    squares: Any = sum(component**2 for component in components)
    band = (squares > 0) & (squares <= limit**2)
    factor = np.divide(1 / (2 * np.pi * count), squares, out=np.zeros(band.shape), where=band)
    pairs = zip_longest(components[::2], components[1::2], fillvalue=0)
    return band, np.array([(b - 1j * a) * factor for a, b in pairs])


def _own_frequency(count: int, period: Floats) -> float:
    """(n / volume)^(1/d) or, on a torus so thin that they form one row or layer, that of those."""
    sizes = np.cumprod(np.sort(period)[::-1])
    counts = np.append(np.full(len(period) - 1, 0.8 * count), count)
    return float(np.min((counts / sizes) ** (1 / np.arange(1, len(period) + 1))))


class _ClosePairs:
    """The neighbours that are nearly too close."""

    def __init__(self, sites: Floats, period: Floats, edges: Edges) -> None:
        spacing = (period.prod() / len(sites)) ** (1 / len(period))
        self._period, self._clearance = period, _CLEARANCE[len(period)] * spacing
        self._first, self._second = edges.first, edges.second
        watched = self._gaps(sites)[1] < _WATCHED * self._clearance
        self._first, self._second = edges.first[watched], edges.second[watched]

    def _gaps(self, sites: Floats) -> tuple[list[Floats], Floats]:
        """The components and the length of the vector between the points of each pair."""
        gaps = sites.take(self._second, axis=0) - sites.take(self._first, axis=0)
        components = [shortest(*pair) for pair in zip(gaps.T, self._period, strict=True)]
        return components, np.sqrt(sum(component**2 for component in components))

    def part(self, sites: Floats) -> None:
        """Move the points of each pair that is too close apart to the clearance, in place."""
        gaps, lengths = self._gaps(sites)
        excess = np.maximum(self._clearance - lengths, 0) / 2
        share = np.divide(excess, lengths, out=np.zeros_like(excess), where=lengths > 0)
        for column, gap in zip(sites.T, gaps, strict=True):
            np.add.at(column, self._second, share * gap)
            np.subtract.at(column, self._first, share * gap)


class _Transforms:
    """Non-uniform FFTs between some rows of the sites and the grid of wave vectors."""

    def __init__(self, rows: slice, period: Floats, shape: tuple[int, ...]) -> None:
        from finufft import Plan

        self._rows = rows
        self._to_angle = 2 * np.pi / period
        self._ones = np.ones(rows.stop - rows.start, np.complex128)
        self._forward = Plan(1, shape, eps=_SUM_ACCURACY, isign=-1, **_PLAN)
        self._backward = Plan(2, shape, (len(shape) + 1) // 2, _STEP_ACCURACY, isign=1, **_PLAN)

    def sums(self, sites: Floats) -> Complex:
        """These rows' share of F."""
        self._angles = list(map(np.multiply, sites[self._rows].T, self._to_angle))
        self._forward.setpts(*self._angles)
        return self._forward.execute(self._ones)

    def series(self, modes: Complex) -> Floats:
        """(rows, d) Σₖ modes(k) exp(i k·x), at the sites last given to `sums`."""
        self._backward.setpts(*self._angles)
        pairs = self._backward.execute(modes).reshape(len(modes), -1)
        return np.ascontiguousarray(pairs.T).view(np.float64)[:, : len(self._angles)]
