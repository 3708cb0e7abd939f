"""The figures by which blue noise is compared."""

from typing import NamedTuple

import numpy as np

from otsampling._threads import Workers
from otsampling._types import Floats
from otsampling.analysis.fourier import periodogram
from otsampling.analysis.survey import HEXAGONAL, PointSets, Survey
from otsampling.geometry.torus import shortest
from otsampling.power.diagram import power_diagram
from otsampling.solvers.transport import transport
from otsampling.targets.base import Target, TargetLike

LOW_BAND, MIDDLE_BAND = (0.0, 0.25), (0.25, 0.5)
MAX_DISCREPANCY_POINTS = 20_000
"""SciPy's discrepancy visits every pair of points, which takes a second or two at this size."""
_MARGIN = 2.0  # spacings from the edge, within which a cell may be cut and so is not counted
_BETWEEN = np.linspace(0, 1, 5)  # along a gap, so that one odd pixel does not set the spacing
_CORNER = 1e-6  # of the mean conductance: below it, two cells only touch at a corner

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


class Summary(NamedTuple):
    """Means over sets. A figure that is not defined for these points is NaN."""

    n: float
    """Points in a set."""
    sets: int
    min_distance: float
    """δ: the smallest distance to a nearest neighbour, over the hexagonal spacing at that place."""
    mean_distance: float
    """δ̄: the mean of the same."""
    hexagons: float
    """The share of Voronoi cells with six sides, away from the boundary."""
    bond_order: float
    """The mean of |ψ₆| over those cells: 1 in a hexagonal lattice, and 0.37 at random."""
    low_power: float
    """The mean power at frequencies in (0, 0.25]."""
    middle_power: float
    """The mean power at frequencies in (0.25, 0.5]."""
    energy: float
    """n·W₂² over the support's area, with equal masses. A hexagonal lattice has 0.160375."""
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


def summary(
    points: PointSets,
    target: TargetLike = None,
    *,
    periodic: bool = False,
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
    return Summary._make([count, len(survey.sets), *shape, *bands, energy, discrepancy])


def _measure(survey: Survey, given: Floats, points: Floats, workers: Workers) -> list[float]:
    """The figures of one set, but for its spectrum."""
    distance, spacing = _nearest(survey, points, workers)
    relative = (distance / spacing)[np.isfinite(spacing)]
    distances = (relative.min(), relative.mean()) if relative.size else (np.nan, np.nan)
    cost = transport(given, survey.target, workers=workers.count).wasserstein ** 2
    energy = len(points) * cost / survey.target.frame.scale**2 / survey.support
    regularity = _regularity(survey, points, spacing, workers)
    return [*distances, *regularity, energy, _discrepancy(survey, points)]


def _nearest(survey: Survey, points: Floats, workers: Workers) -> tuple[Floats, Floats]:
    """Each point's distance to its nearest neighbour, and the hexagonal spacing there.

    The spacing follows the mean density between the two, and is infinite where that is 0.
    """
    distance, other = survey.tree(points).query(points, [2], workers=workers.count)
    density = np.full(len(points), 1 / survey.area)
    if not survey.target.uniform:
        gap = shortest(points[other[:, 0]] - points, survey.target.period)
        density = np.mean([survey.pdf(points + share * gap) for share in _BETWEEN], axis=0)
    with np.errstate(divide="ignore"):
        return distance[:, 0], HEXAGONAL / np.sqrt(len(points) * density)


def _regularity(
    survey: Survey, points: Floats, spacing: Floats, workers: Workers
) -> tuple[float, ...]:
    """The share of hexagons, and the mean of |ψ₆|, the mean of exp(6iθ) over a cell's bonds."""
    box = Target.box((0, 0), survey.size, periodic=survey.target.periodic)
    voronoi = power_diagram(points, target=box, workers=workers.count)
    edges = voronoi.integrals.edges
    real = edges.conductance > _CORNER * edges.conductance.sum() / max(len(edges.first), 1)
    bond = (edges.midpoint[real, 0] - edges.midpoint[real, 1]).astype(np.float64)
    angle = np.tile(6 * np.arctan2(bond[:, 1], bond[:, 0]), 2)  # the same from either end
    ends = np.concatenate([edges.first[real], edges.second[real]])

    sides, cosines, sines = (
        np.bincount(ends, weights, len(points))[voronoi.site_of]
        for weights in (None, np.cos(angle), np.sin(angle))
    )
    counted = sides > 0
    if not survey.target.periodic:
        counted &= survey.read(survey.depth, points, order=1) > _MARGIN * spacing
    if not counted.any():
        return np.nan, np.nan
    order = np.hypot(cosines, sines)[counted] / sides[counted]
    return (sides[counted] == 6).mean(), order.mean()


def _discrepancy(survey: Survey, points: Floats) -> float:
    is_box = survey.target.uniform and survey.target.fills_box
    if not is_box or len(points) > MAX_DISCREPANCY_POINTS:
        return np.nan
    from scipy.stats import qmc

    return qmc.discrepancy(np.clip(points / survey.size, 0, 1))
