"""Measures of planar point sets: spectra, pair correlation and a summary.

Each takes ``points``, ``target`` and ``periodic``:

- ``points`` is an (n, 2) array or a result of `sample`, or several of them, which are averaged.
- ``target`` is where they lie: by default a result's own target, or else the unit square.
- ``periodic=True`` makes that default the unit torus.

Frequencies are in units of √(n / area). Distances are in units of √(2 area / (√3 n)), the spacing
of a hexagonal lattice. So sets of any size, on any domain, can be compared. Under a density
ρ, the area is 1 / ∫ρ², which suits the points' typical spacing.
"""

from otsampling.analysis.fourier import RadialSpectrum, Spectrum, radial_spectrum, spectrum
from otsampling.analysis.pairs import PairCorrelation, pair_correlation
from otsampling.analysis.quality import Summary, summary

__all__ = [
    "PairCorrelation",
    "RadialSpectrum",
    "Spectrum",
    "Summary",
    "pair_correlation",
    "radial_spectrum",
    "spectrum",
    "summary",
]
