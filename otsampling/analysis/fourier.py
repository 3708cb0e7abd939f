"""The periodogram of point sets, and its means over rings.

On a uniform torus the power is S(k) = |Σⱼ exp(−2πi k·xⱼ)|² / n. Anywhere else the outline and the
density have a spectrum of their own, and points cut off by a sharp edge leak their high frequencies
into the low ones. So a taper h fades the points out before the edge, and the mean is taken away:

    S(k) = |Σⱼ h(xⱼ) exp(−2πi k·xⱼ) − n ∫ h ρ exp(−2πi k·x)|² / (n ∫ h² ρ).

Either way, independent points have S = 1.
"""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from otsampling import _checks
from otsampling._threads import Workers, spans
from otsampling._types import Complex, Floats, Indices
from otsampling.analysis.survey import PointSets, Survey, checked_limit
from otsampling.samplers.polish import BAND
from otsampling.targets.base import TargetLike

MAX_FREQUENCY = 2.5
"""By default a spectrum goes past the second peak of blue noise."""
MAX_MODES = 64_000_000
"""Frequencies in one spectrum: about 4 GB of working memory."""
_ACCURACY = 1e-12  # powers down to about its square are true
_FADE = 6.0  # spacings from the edge to the middle of the taper, which then leaks under 1e-9
_SIGMAS = 4.0  # of the taper's blur within that distance, which leaves 3e-5 of it at the edge
_FEWEST = 6  # distinct frequencies in a ring, for its variance to mean anything
_NEGLIGIBLE = 1e-12  # less power than this is a solver's residual, and has no meaningful shape
_SLACK = 1 + 1e-12  # a frequency on the edge of a band is inside it, however it rounds


class RadialSpectrum(NamedTuple):
    """Means over rings of frequencies."""

    frequency: Floats
    """(r,) in units of √(n / area)."""
    power: Floats
    """(r,) the mean power, which is 1 for independent points."""
    anisotropy: Floats
    """(r,) its variance over its squared mean, in dB: −10 log₁₀(sets) if isotropic.

    It is NaN in the innermost rings, which hold too few frequencies, and in those without power.
    """


class Spectrum(NamedTuple):
    """A periodogram, averaged over sets. Frequencies are in units of √(n / area)."""

    power: Floats
    """(rows, columns), 1 for independent points. The centre is frequency 0, and is left at 0."""
    x: Floats
    """(columns,) ascending frequencies."""
    y: Floats
    """(rows,) ascending frequencies."""
    max_frequency: float
    """Every frequency up to this one is held, in all directions."""

    @property
    def radius(self) -> Floats:
        """(rows, columns) the length of each frequency."""
        return np.hypot(self.x, self.y[:, None])

    def band(self, low: float, high: float) -> float:
        """The mean power over low < |k| ≤ high, or NaN if no frequency lies there."""
        radius = self.radius
        chosen = self.power[(radius > low * _SLACK) & (radius <= high * _SLACK)]
        return float(chosen.mean()) if chosen.size else np.nan

    def radial(self) -> RadialSpectrum:
        """The mean and anisotropy of the power in rings about one frequency step wide."""
        radius = self.radius
        chosen = (radius > 0) & (radius <= self.max_frequency * _SLACK)
        if not chosen.any():
            return RadialSpectrum(*np.empty((3, 0)))
        radius, power = radius[chosen], self.power[chosen]
        # One ring ends where the polish does, so that none spans the jump in power there.
        width = BAND / max(round(BAND / radius.min()), 1)
        ring = np.ceil(radius / (width * _SLACK)).astype(np.intp)
        ring = (np.cumsum(np.bincount(ring) > 0) - 1)[ring]  # leave out those that are empty
        members = np.bincount(ring)

        def mean(values: Floats) -> Floats:
            return np.bincount(ring, values) / members

        frequency, level, distinct = mean(radius), mean(power), members / 2  # k and −k are alike
        with np.errstate(divide="ignore", invalid="ignore"):
            # Power that rises across the width of a ring is no anisotropy, so it is divided out.
            slope = _gentler_slope(frequency, np.log(level))
            relative = power / np.exp(slope[ring] * (radius - frequency[ring]))
            variance = np.maximum(mean(relative**2) / mean(relative) ** 2 - 1, 0)
            spread = variance * distinct / (distinct - 1)
            anisotropy = np.where(
                (distinct >= _FEWEST) & (level > _NEGLIGIBLE), 10 * np.log10(spread), np.nan
            )
        return RadialSpectrum(frequency, level, anisotropy)


def _gentler_slope(x: Floats, y: Floats) -> Floats:
    """Of the slopes on either side of each point, the one nearer 0; and 0 at a peak or an end."""
    slopes = np.pad(np.diff(y) / np.diff(x), 1)
    return np.median([slopes[:-1], slopes[1:], np.zeros(len(x))], axis=0)


def spectrum(
    points: PointSets,
    target: TargetLike = None,
    *,
    periodic: bool = False,
    max_frequency: float = MAX_FREQUENCY,
    workers: int | None = None,
) -> Spectrum:
    """The mean periodogram of point sets, free of the domain's own spectrum.

    Parameters
    ----------
    points : (n, 2) array or result, or several
    target : Target, optional
        Where they lie: by default a result's own target, or else the unit square.
    periodic : bool
        Make that default the unit torus.
    max_frequency : float
        How far to go, in units of √(n / area). Blue noise peaks a little above 1.
    workers : int, optional
        Threads; all available cores by default.

    Returns
    -------
    Spectrum
        With ``power``, its axes ``x`` and ``y``, and the methods ``band`` and ``radial``.
    """
    limit = checked_limit("max_frequency", max_frequency)
    with Workers(workers) as pool:
        return periodogram(Survey(points, target, periodic), limit, pool)


def radial_spectrum(
    points: PointSets,
    target: TargetLike = None,
    *,
    periodic: bool = False,
    max_frequency: float = MAX_FREQUENCY,
    workers: int | None = None,
) -> RadialSpectrum:
    """The mean and anisotropy of `spectrum`, whose parameters it takes, over rings.

    Returns
    -------
    RadialSpectrum
        The arrays ``frequency``, ``power`` and ``anisotropy``.
    """
    return spectrum(
        points, target, periodic=periodic, max_frequency=max_frequency, workers=workers
    ).radial()


def periodogram(survey: Survey, limit: float, workers: Workers) -> Spectrum:
    """The mean power at the bounding box's own frequencies, up to ``limit`` along each axis."""
    from finufft import nufft2d1

    step = survey.spacing / survey.size
    highest = np.floor(np.minimum(limit * _SLACK / step, MAX_MODES))
    modes = int((2 * highest + 1).prod())
    _checks.within_limit("the number of frequencies up to max_frequency", modes, MAX_MODES)
    across, up = (np.arange(-int(top), int(top) + 1) for top in highest)
    taper = None if survey.target.periodic else _taper(survey)
    mean, energy = (0.0, 1.0) if survey.flat else _expected(survey, taper, across, up)

    def power(points: Floats) -> Floats:
        weights = np.ones(len(points)) if taper is None else survey.read(taper, points, order=3)
        x, y = np.ascontiguousarray((2 * np.pi * points / survey.size).T)
        shape = len(across), len(up)
        sums = nufft2d1(x, y, weights.astype(complex), shape, eps=_ACCURACY, isign=-1, nthreads=1)
        return np.abs(sums - len(points) * mean) ** 2 / (len(points) * energy)

    total = np.zeros((len(across), len(up)))
    for start, stop in spans(len(survey.sets), max(1, min(workers.count, MAX_MODES // modes))):
        for one in workers.map(power, survey.sets[start:stop]):
            total += one
    total[len(across) // 2, len(up) // 2] = 0
    return Spectrum(total.T / len(survey.sets), across * step[0], up * step[1], limit)


def _taper(survey: Survey) -> Floats:
    """An image that is 1 deep inside the support and fades smoothly to 0 at its edge."""
    fade = min(_FADE * max(survey.spacing, 3 * survey.pixel.max()), survey.depth.max() / 2)
    core = (survey.depth > fade).astype(float)
    return ndimage.gaussian_filter(core, fade / _SIGMAS / survey.pixel, mode="constant", truncate=6)


def _expected(
    survey: Survey, taper: Floats | None, across: Indices, up: Indices
) -> tuple[Complex, float]:
    """∫ h ρ exp(−2πi k·x) at the given harmonics, and ∫ h² ρ, by the midpoint rule."""
    weight = 1.0 if taper is None else taper
    mass = weight * survey.raster * survey.pixel.prod()
    transform = np.fft.fft2(mass)
    for axis, (harmonics, pixels) in enumerate(zip((across, up), mass.shape, strict=True)):
        # The first pixel's centre is half a pixel in, and the raster holds nothing past Nyquist.
        shift = np.exp(-1j * np.pi * harmonics / pixels) * (2 * np.abs(harmonics) < pixels)
        transform = transform.take(harmonics, axis, mode="wrap") * np.expand_dims(shift, 1 - axis)
    return transform, float((weight * mass).sum())
