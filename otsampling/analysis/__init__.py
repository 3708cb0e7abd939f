"""Measures of point sets in the plane and in space: spectra, pair correlation and a summary.

Each takes ``points``, ``target`` and ``periodic``:

- ``points`` is an (n, d) array or a result of `sample`, or several of them, which are averaged.
- ``target`` is where they lie: by default a result's own target, or else the unit square or cube.
- ``periodic=True``, or one flag for each axis, glues the opposite sides of that default.

Frequencies are in units of (n / volume)^(1/d), where a volume in the plane is an area. Distances
are in units of the spacing of the densest lattice: hexagonal in the plane, and face-centred cubic
in space. So sets of any size, on any domain, can be compared. Under a density ρ, the volume is
1 / ∫ρ², which suits the points' typical spacing.
"""

from otsampling.analysis.fourier import radial_spectrum, spectrum
from otsampling.analysis.pairs import PairCorrelation, pair_correlation
from otsampling.analysis.quality import Summary, summary
from otsampling.analysis.spectra import RadialSpectrum, Spectrum, VolumeSpectrum

__all__ = [
    "PairCorrelation",
    "RadialSpectrum",
    "Spectrum",
    "Summary",
    "VolumeSpectrum",
    "pair_correlation",
    "radial_spectrum",
    "spectrum",
    "summary",
]
