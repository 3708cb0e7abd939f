"""Periodograms as results, with their means over bands and rings.

Frequencies are in units of (n / volume)^(1/d). In space, a ring is a spherical shell.
"""

from typing import NamedTuple, TypeAlias

import numpy as np

from otsampling._types import Floats
from otsampling.samplers.polish import BAND

SLACK = 1 + 1e-12
"""A frequency on the edge of a band is inside it, however it rounds."""
_FEWEST = 6  # distinct frequencies in a ring, for its variance to mean anything
_NEGLIGIBLE = 1e-12  # less power than this is a solver's residual, and has no meaningful shape


class RadialSpectrum(NamedTuple):
    """Means over rings of frequencies."""

    frequency: Floats
    """(r,) the mean length of the frequencies in each ring."""
    power: Floats
    """(r,) the mean power, which is 1 for independent points."""
    anisotropy: Floats
    """(r,) its variance over its squared mean, in dB: −10 log₁₀(sets) if isotropic.

    It is NaN in the innermost rings, which hold too few frequencies, and in those without power.
    """


class Spectrum(NamedTuple):
    """A periodogram in the plane, averaged over sets."""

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
        return _band(self.radius, self.power, low, high)

    def radial(self) -> RadialSpectrum:
        """The mean and anisotropy of the power in rings about one frequency step wide."""
        return _rings(self.radius, self.power, self.max_frequency)


class VolumeSpectrum(NamedTuple):
    """A periodogram in space. It is a `Spectrum` with one more axis."""

    power: Floats
    """(layers, rows, columns)."""
    x: Floats
    y: Floats
    z: Floats
    """(layers,) ascending frequencies."""
    max_frequency: float

    @property
    def radius(self) -> Floats:
        """(layers, rows, columns) the length of each frequency."""
        return np.hypot(np.hypot(self.x, self.y[:, None]), self.z[:, None, None])

    def band(self, low: float, high: float) -> float:
        """The mean power over low < |k| ≤ high, or NaN if no frequency lies there."""
        return _band(self.radius, self.power, low, high)

    def radial(self) -> RadialSpectrum:
        """The mean and anisotropy of the power in shells about one frequency step wide."""
        return _rings(self.radius, self.power, self.max_frequency)


Periodogram: TypeAlias = Spectrum | VolumeSpectrum


def _band(radius: Floats, power: Floats, low: float, high: float) -> float:
    chosen = power[(radius > low * SLACK) & (radius <= high * SLACK)]
    return float(chosen.mean()) if chosen.size else np.nan


def _rings(radius: Floats, power: Floats, limit: float) -> RadialSpectrum:
    chosen = (radius > 0) & (radius <= limit * SLACK)
    if not chosen.any():
        return RadialSpectrum(*np.empty((3, 0)))
    radius, power = radius[chosen], power[chosen]
    # One ring ends where the polish does, so that none spans the jump in power there.
    width = BAND / max(round(BAND / radius.min()), 1)
    ring = np.ceil(radius / (width * SLACK)).astype(np.intp)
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
