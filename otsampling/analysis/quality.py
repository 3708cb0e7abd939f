"""The figures by which blue noise is compared."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import sph_harm_y

from otsampling._threads import Workers
from otsampling._types import Complex, Floats
from otsampling.analysis.fourier import periodogram
from otsampling.analysis.survey import DENSEST, Periodic, PointSets, Survey
from otsampling.geometry.torus import shortest
from otsampling.power.build import power_diagram
from otsampling.solvers.transport import transport
from otsampling.targets.base import Target, TargetLike

LOW_BAND, MIDDLE_BAND = (0.0, 0.25), (0.25, 0.5)
MAX_DISCREPANCY_POINTS = 20_000
"""SciPy's discrepancy visits every pair of points, which takes a second or two at this size."""
_MARGIN = 2.0  # spacings from the edge, within which a cell may be cut and so is not counted
_BETWEEN = np.linspace(0, 1, 5)  # along a gap, so that one odd pixel does not set the spacing
_CORNER = 2e-7  # of a cell's total conductance: below it, two cells only touch at a corner

_LINES = {
    "n": ("points", ".10g"),
    "sets": ("sets", "d"),
    "min_distance": ("smallest spacing δ", ".3f"),
    "mean_distance": ("mean spacing δ̄", ".3f"),
    "hexagons": ("hexagons", ".1%"),
    "bond_order": ("bond order |ψ₆|", ".3f"),
    "low_power": ("power in (0, 0.25]", ".2e"),
    "middle_power": ("power in (0.25, 0.5]", ".2e"),
    "energy": ("energy n·W₂²", ".5f"),
    "discrepancy": ("centred discrepancy", ".2e"),
}
_IN_SPACE = {"bond order |ψ₆|": "bond order q₆", "energy n·W₂²": "energy n^⅔·W₂²"}


class Summary(NamedTuple):
    """Means over sets. A figure that is not defined for these points is NaN."""

    n: float
    """Points in a set."""
    sets: int
    min_distance: float
    """δ: the smallest distance to a nearest neighbour, over the densest lattice's at that place."""
    mean_distance: float
    """δ̄: the mean of the same."""
    hexagons: float
    """The share of Voronoi cells with six sides, away from the boundary. NaN in space."""
    bond_order: float
    """The mean of |ψ₆| over those cells: 1 in a hexagonal lattice, and 0.37 at random.

    In space it is the mean of Steinhardt's q₆, which is 0.575 in a face-centred cubic lattice.
    """
    low_power: float
    """The mean power at frequencies in (0, 0.25]."""
    middle_power: float
    """The mean power at frequencies in (0.25, 0.5]."""
    energy: float
    """n·W₂² over the support's area, with equal masses. A hexagonal lattice has 0.160375.

    In space it is W₂² (n / volume)^⅔, and a body-centred cubic lattice has 0.235630.
    """
    discrepancy: float
    """`scipy.stats.qmc.discrepancy`, on a uniform box and for up to 20,000 points."""

    def lines(self) -> list[tuple[str, str]]:
        """Each figure's label and text."""
        return [
            (label, "n/a" if np.isnan(value) else format(value, style))
            for (label, style), value in zip(_LINES.values(), self, strict=True)
        ]

    def __str__(self) -> str:
        return "\n".join(f"{label:<22}{text}" for label, text in self.lines())


class _VolumeSummary(Summary):
    """The same fields, labelled as what they are in space."""

    __slots__ = ()

    def lines(self) -> list[tuple[str, str]]:
        return [(_IN_SPACE.get(label, label), text) for label, text in super().lines()]


def summary(
    points: PointSets,
    target: TargetLike = None,
    *,
    periodic: Periodic = False,
    workers: int | None = None,
) -> Summary:
    """Spacing, regularity, low-frequency power, transport energy and discrepancy.

    Parameters
    ----------
    points, target, periodic, workers
        As for `spectrum`.

    Returns
    -------
    Summary
        Means over the sets. It prints as a table.
    """
    with Workers(workers) as pool:
        return summarize(Survey(points, target, periodic), pool)


def summarize(survey: Survey, workers: Workers) -> Summary:
    """Every figure of a survey."""
    power = periodogram(survey, MIDDLE_BAND[1], workers)
    per_set = [
        _measure(survey, *pair, workers) for pair in zip(survey.given, survey.sets, strict=True)
    ]
    *shape, energy, discrepancy = np.mean(per_set, axis=0).tolist()
    bands = power.band(*LOW_BAND), power.band(*MIDDLE_BAND)
    count = int(survey.count) if survey.count.is_integer() else survey.count
    kind = Summary if survey.dimension == 2 else _VolumeSummary
    return kind._make([count, len(survey.sets), *shape, *bands, energy, discrepancy])


def _measure(survey: Survey, given: Floats, points: Floats, workers: Workers) -> list[float]:
    """The figures of one set, but for its spectrum."""
    distance, spacing = _nearest(survey, points, workers)
    relative = (distance / spacing)[np.isfinite(spacing)]
    distances = (relative.min(), relative.mean()) if relative.size else (np.nan, np.nan)
    cost = transport(given, survey.target, workers=workers.count).wasserstein ** 2
    cost /= survey.target.frame.scale**2
    energy = cost * (len(points) / survey.support) ** (2 / survey.dimension)
    regularity = _regularity(survey, points, spacing, workers)
    return [*distances, *regularity, energy, _discrepancy(survey, points)]


def _nearest(survey: Survey, points: Floats, workers: Workers) -> tuple[Floats, Floats]:
    """Each point's distance to its nearest neighbour, and the densest lattice's spacing there.

    The spacing follows the mean density between the two, and is infinite where that is 0.
    """
    distance, other = survey.tree(points).query(points, [2], workers=workers.count)
    density = np.full(len(points), 1 / survey.volume)
    if not survey.target.uniform:
        gap = shortest(points[other[:, 0]] - points, survey.target.period)
        density = np.mean([survey.pdf(points + share * gap) for share in _BETWEEN], axis=0)
    with np.errstate(divide="ignore"):
        spacing = (len(points) * density) ** (-1 / survey.dimension)
    return distance[:, 0], DENSEST[survey.dimension] * spacing


def _regularity(
    survey: Survey, points: Floats, spacing: Floats, workers: Workers
) -> tuple[float, ...]:
    """The share of hexagons, and the mean over cells of the bond order.

    A cell's bond order is the norm of the means, over its bonds, of the harmonics of degree 6.
    """
    counted = survey.taper.depth(points) > _MARGIN * spacing
    if not counted.any():
        return np.nan, np.nan
    box = Target.box(0 * survey.size, survey.size, periodic=survey.target.periodic_axes)
    voronoi = power_diagram(points, target=box, workers=workers.count)
    first, second, conductance, midpoint = voronoi.integrals.edges

    def by_site(values: Floats) -> Floats:
        sums = np.bincount(first, values, len(points)) + np.bincount(second, values, len(points))
        return np.asarray(sums, np.float64)

    total = by_site(conductance)
    real = conductance > _CORNER * np.minimum(total[first], total[second])
    first, second, midpoint = first[real], second[real], midpoint[real].astype(np.float64)
    harmonics = _harmonics(midpoint[:, 0] - midpoint[:, 1])  # the same from either end
    squares = np.sum([by_site(y.real) ** 2 + by_site(y.imag) ** 2 for y in harmonics], axis=0)
    sides = by_site(np.ones(len(first)))
    cells = voronoi.site_of[counted & (sides[voronoi.site_of] > 0)]
    if not len(cells):
        return np.nan, np.nan
    hexagons = (sides[cells] == 6).mean() if survey.dimension == 2 else np.nan
    return hexagons, (np.sqrt(squares[cells]) / sides[cells]).mean()


def _harmonics(bonds: Floats) -> Iterator[Complex]:
    """exp(6iθ) or, in space, Y₆ₘ for m ≥ 0, scaled so that their squares sum to 1."""
    azimuth = np.arctan2(bonds[:, 1], bonds[:, 0])
    if bonds.shape[1] == 2:
        yield np.exp(6j * azimuth)
        return
    polar = np.arctan2(np.hypot(bonds[:, 0], bonds[:, 1]), bonds[:, 2])
    for m in range(7):
        yield np.sqrt((8 if m else 4) * np.pi / 13) * sph_harm_y(6, m, polar, azimuth)


def _discrepancy(survey: Survey, points: Floats) -> float:
    is_box = survey.target.uniform and np.isclose(survey.volume, survey.size.prod(), 1e-9, 0)
    if not is_box or len(points) > MAX_DISCREPANCY_POINTS:
        return np.nan
    from scipy.stats import qmc

    return qmc.discrepancy(np.clip(points / survey.size, 0, 1))
