"""The pair correlation: pairs at each distance, over as many as independent points would have."""

from typing import NamedTuple

import numpy as np

from otsampling import _checks
from otsampling._threads import Workers, spans
from otsampling._types import Floats, Indices
from otsampling.analysis.raster import Raster
from otsampling.analysis.survey import DENSEST, Periodic, PointSets, Survey, checked_limit
from otsampling.targets.base import TargetLike
from otsampling.targets.draw import uniform_pairs

MAX_DISTANCE, BINS = 4.0, 80
"""By default, four shells of neighbours, with several bins across each peak."""
MAX_BINS = 10_000
_ANGLES = 64  # at which a circle is sampled, over half a turn
_DIRECTIONS = 2048  # at which a hemisphere is sampled: enough to see a thin slab
_CHUNK = 8192  # points whose pairs are counted in one call, which takes about 0.1 s


class PairCorrelation(NamedTuple):
    """How likely each distance between two points is."""

    distance: Floats
    """(bins,) the bins' centres, in units of the spacing of the densest lattice."""
    correlation: Floats
    """(bins,) 1 for independent points; NaN at a distance that the domain cannot hold."""


def pair_correlation(
    points: PointSets,
    target: TargetLike = None,
    *,
    periodic: Periodic = False,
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
        How far to go, in spacings of the densest lattice. It stops at half the shortest period.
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
    unit = DENSEST[survey.dimension] * survey.spacing
    widest = np.min(survey.size / 2, where=survey.periodic, initial=np.linalg.norm(survey.size))
    edges = np.linspace(0, min(limit * unit, widest), bins + 1)
    centres = (edges[:-1] + edges[1:]) / 2
    found = sum(_count_pairs(survey, points, edges[1:], workers) for points in survey.sets)
    pairs = sum(len(points) * (len(points) - 1) for points in survey.sets)
    steps = np.linspace(0, edges[-1], bins * max(BINS // bins, 1) + 1)  # wide bins, in parts
    balls = np.pi * steps**2 if survey.dimension == 2 else 4 / 3 * np.pi * steps**3
    shares = np.diff(balls) * _overlap(survey, (steps[:-1] + steps[1:]) / 2)
    expected = pairs * shares.reshape(bins, -1).sum(axis=1)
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
        return np.full(len(radii), 1 / survey.volume)
    raster = Raster(survey, radii.max())
    if raster.pixel.max() > survey.pixel and not survey.taper.depth(survey.sets[0]).any():
        return np.zeros(len(radii))  # no raster that fits in memory resolves so thin a support
    return raster.autocorrelation(radii[:, None, None] * _directions(survey.dimension)).mean(axis=1)


def _directions(dimension: int) -> Floats:
    """Unit vectors that, with their opposites, sample all directions evenly."""
    if dimension == 2:
        angles = np.pi * (np.arange(_ANGLES) + 0.5) / _ANGLES
        return np.column_stack([np.cos(angles), np.sin(angles)])
    z, turns = uniform_pairs(_DIRECTIONS, np.random.default_rng(0), even=True)
    across = np.sqrt(1 - z**2) * np.exp(2j * np.pi * turns)  # equal heights hold equal areas
    return np.column_stack([across.real, across.imag, z])
