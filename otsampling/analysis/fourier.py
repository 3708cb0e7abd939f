"""The periodogram of point sets, and its means over rings.

On a uniform torus the power is S(k) = |Σⱼ exp(−2πi k·xⱼ)|² / n. Anywhere else the outline and the
density have a spectrum of their own, and points cut off by a sharp edge leak their high frequencies
into the low ones. So a taper h fades the points out before the edge, and the mean is taken away:

    S(k) = |Σⱼ h(xⱼ) exp(−2πi k·xⱼ) − n ∫ h ρ exp(−2πi k·x)|² / (n ∫ h² ρ).

Either way, independent points have S = 1.
"""

import numpy as np

from otsampling import _checks
from otsampling._threads import Workers, spans
from otsampling._types import Floats
from otsampling.analysis.spectra import SLACK, Periodogram, RadialSpectrum, Spectrum, VolumeSpectrum
from otsampling.analysis.survey import Periodic, PointSets, Survey, checked_limit
from otsampling.targets.base import TargetLike

MAX_FREQUENCY = 2.5
"""By default a spectrum goes past the second peak of blue noise."""
MAX_MODES = 64_000_000
"""Frequencies in a planar spectrum, or twice those in space: about 4 GB of working memory."""


def spectrum(
    points: PointSets,
    target: TargetLike = None,
    *,
    periodic: Periodic = False,
    max_frequency: float = MAX_FREQUENCY,
    workers: int | None = None,
) -> Periodogram:
    """The mean periodogram of point sets, free of the domain's own spectrum.

    Parameters
    ----------
    points : (n, 2) or (n, 3) array or result, or several
    target : Target, optional
        Where they lie: by default a result's own target, or else the unit square or cube.
    periodic : bool, or one for each axis
        Glue the opposite sides of that default.
    max_frequency : float
        How far to go, in units of (n / volume)^(1/d). Blue noise peaks a little above 1.
    workers : int, optional
        Threads; all available cores by default.

    Returns
    -------
    Spectrum
        With ``power``, its axes ``x``, ``y`` and in space ``z``, and the methods ``band`` and
        ``radial``.
    """
    limit = checked_limit("max_frequency", max_frequency)
    with Workers(workers) as pool:
        return periodogram(Survey(points, target, periodic), limit, pool)


def radial_spectrum(
    points: PointSets,
    target: TargetLike = None,
    *,
    periodic: Periodic = False,
    max_frequency: float = MAX_FREQUENCY,
    workers: int | None = None,
) -> RadialSpectrum:
    """The mean and anisotropy of `spectrum`, whose parameters it takes, over rings or shells.

    Returns
    -------
    RadialSpectrum
        The arrays ``frequency``, ``power`` and ``anisotropy``.
    """
    return spectrum(
        points, target, periodic=periodic, max_frequency=max_frequency, workers=workers
    ).radial()


def periodogram(survey: Survey, limit: float, workers: Workers) -> Periodogram:
    """The mean power at the folded box's own frequencies, up to ``limit`` along each axis."""
    step, most = survey.spacing * survey.folds / survey.size, MAX_MODES >> survey.dimension - 2
    highest = np.floor(np.minimum(limit * SLACK / step, most)).astype(int)
    modes = int((2.0 * highest + 1).prod())
    _checks.within_limit("the number of frequencies up to max_frequency", modes, most)
    harmonics = [np.arange(-top, top + 1) for top in highest]
    mean, energy = survey.taper.expected(harmonics)

    def power(points: Floats) -> Floats:
        sums = survey.transform(points, survey.taper(points), harmonics)
        return np.abs(sums - len(points) * mean) ** 2 / (len(points) * energy)

    total = np.zeros(2 * highest + 1)
    for start, stop in spans(len(survey.sets), max(1, min(workers.count, most // modes))):
        for one in workers.map(power, survey.sets[start:stop]):
            total += one
    total[tuple(highest)] = 0
    fields = [total.T / len(survey.sets), *map(np.multiply, harmonics, step), limit]
    return Spectrum._make(fields) if survey.dimension == 2 else VolumeSpectrum._make(fields)
