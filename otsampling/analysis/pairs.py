"""The pair correlation: pairs at each distance, over as many as independent points would have."""

from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage

from otsampling import _checks
from otsampling._threads import Workers, spans
from otsampling._types import Floats, Indices
from otsampling.analysis.survey import HEXAGONAL, PointSets, Survey, checked_limit
from otsampling.targets.base import TargetLike

MAX_DISTANCE, BINS = 4.0, 80
"""By default, four shells of neighbours, with several bins across each peak."""
MAX_BINS = 10_000
_ANGLES = 64  # at which a circle is sampled, over half a turn
_CHUNK = 8192  # points whose pairs are counted in one call, which takes about 0.1 s


class PairCorrelation(NamedTuple):
    """How likely each distance between two points is."""

    distance: Floats
    """(bins,) the bins' centres, in units of the hexagonal spacing."""
    correlation: Floats
    """(bins,) 1 for independent points; NaN at a distance that the domain cannot hold."""


def pair_correlation(
    points: PointSets,
    target: TargetLike = None,
    *,
    periodic: bool = False,
    max_distance: float = MAX_DISTANCE,
    bins: int = BINS,
    workers: int | None = None,
) -> PairCorrelation:
    """The mean pair correlation of point sets, corrected for the boundary and the density.

    Parameters
    ----------
    points, target, periodic, workers
        As for `spectrum`.
    max_distance : float
        How far to go, in units of the hexagonal spacing. A torus stops at half its shorter side.
    bins : int

    Returns
    -------
    PairCorrelation
        The arrays ``distance`` and ``correlation``.
    """
    limit = checked_limit("max_distance", max_distance)
    bins = _checks.integer("bins", bins, 1, MAX_BINS)
    with Workers(workers) as pool:
        return correlate(Survey(points, target, periodic), limit, bins, pool)


def correlate(survey: Survey, limit: float, bins: int, workers: Workers) -> PairCorrelation:
    """The pair correlation in equal bins up to ``limit``."""
    unit = HEXAGONAL * survey.spacing
    widest = survey.size.min() / 2 if survey.target.periodic else np.hypot(*survey.size)
    edges = np.linspace(0, min(limit * unit, widest), bins + 1)
    centres = (edges[:-1] + edges[1:]) / 2
    found = sum(_count_pairs(survey, points, edges[1:], workers) for points in survey.sets)
    pairs = sum(len(points) * (len(points) - 1) for points in survey.sets)
    expected = pairs * np.pi * np.diff(edges**2) * _overlap(survey, centres)
    correlation = np.divide(found, expected, out=np.full(bins, np.nan), where=expected > 0)
    return PairCorrelation(centres / unit, correlation)


def _count_pairs(survey: Survey, points: Floats, radii: Floats, workers: Workers) -> Indices:
    """Ordered pairs of different points in each bin."""
    tree = survey.tree(points)

    def count(span: tuple[int, int]) -> Indices:
        some = survey.tree(points[tree.indices[slice(*span)]])  # the tree's order keeps them close
        return some.count_neighbors(tree, radii, cumulative=False)

    counts = np.sum(workers.map(count, spans(len(points), _CHUNK)), axis=0)
    counts[0] -= len(points)
    return counts


def _overlap(survey: Survey, radii: Floats) -> Floats:
    """∫ ρ(x) ρ(x + v) dx, the density of a random pair's offset, averaged over |v| = r."""
    if survey.flat:
        return np.full(len(radii), 1 / survey.area)
    mass = survey.raster / survey.raster.sum()
    shape = np.array(mass.shape)
    if not survey.target.periodic:  # pad, so that nothing wraps round
        shape += np.ceil(radii.max() / survey.pixel).astype(int) + 1
        shape = np.array([fft.next_fast_len(side, real=True) for side in shape])
    by_offset = fft.irfft2(np.abs(fft.rfft2(mass, shape)) ** 2, shape)
    by_offset[by_offset < 1e-12 * by_offset[0, 0]] = 0  # the transform's round-off
    angles = np.pi * (np.arange(_ANGLES) + 0.5) / _ANGLES
    circle = np.array([np.cos(angles), np.sin(angles)]) / survey.pixel[:, None]
    offsets = circle[:, None, :] * radii[:, None]
    on_circles = ndimage.map_coordinates(by_offset, offsets, order=1, mode="grid-wrap")
    return on_circles.mean(axis=1) / survey.pixel.prod()
