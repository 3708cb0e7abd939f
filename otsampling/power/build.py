"""The power diagram of the user's points and weights."""

import numpy as np
from numpy.typing import ArrayLike

from otsampling import _checks
from otsampling._threads import Workers
from otsampling._types import Floats
from otsampling.power.diagram import PowerDiagram
from otsampling.power.sites import TOO_FAR, Sites, arrange, require_cells, tessellate
from otsampling.targets.base import Target, TargetLike, as_target

_MOST_LOST = 1e-7  # of the mass, to round-off: corners are relative to their site, however far


def power_diagram(
    points: ArrayLike,
    weights: ArrayLike | None = None,
    target: TargetLike = None,
    *,
    workers: int | None = None,
) -> PowerDiagram:
    """The power diagram of weighted points, clipped to a target.

    Parameters
    ----------
    points : (n, d) array_like
        The sites, anywhere. Those closer than 1e-10 of the target's size act as one: the ones of
        largest weight share their cell equally.
    weights : (n,) array_like, optional
        In squared units of length. By default all zero, which gives the Voronoi diagram.
    target : Target or shapely.Polygon, optional
        By default the unit square.
    workers : int, optional
        Threads; by default one for each core. The result does not depend on it.

    Examples
    --------
    >>> power_diagram([[0.25, 0.5], [0.75, 0.5]], [0.25, 0]).masses
    array([0.75, 0.25])
    """
    target = as_target(target)
    require_cells(target)
    points = _checks.points("points", points, target.dimension)
    count = len(points)
    weights = np.zeros(count) if weights is None else _checks.per_point("weights", weights, count)
    with Workers(workers) as pool:
        sites, share = arrange(target, points, pool), None
        if len(sites.row) < count:
            sites, share = _heaviest_share(sites, weights)
        inner = working_weights("weights", weights.take(sites.row), target)
        tessellation = tessellate(target, sites.positions, inner, pool)
        cells = tessellation.integrate(edges=False)
        if not abs(cells.mass.sum() - 1) <= _MOST_LOST:
            raise ValueError(TOO_FAR)
    return PowerDiagram(target, target.wrap(points), tessellation, sites, weights, share, cells)


def working_weights(name: str, weights: Floats, target: Target) -> Floats:
    """The user's weights in the working frame, without a common part that would cost digits."""
    highest = float(weights.max())
    if not (highest - float(weights.min())) / target.frame.scale**2 <= 1e250:
        raise ValueError(f"{name} differ too much for float64; they are squared lengths")
    common = highest if abs(highest) > 2 * (highest - weights.min()) else 0.0
    return (weights - common) / target.frame.scale**2


def _heaviest_share(sites: Sites, weights: Floats) -> tuple[Sites, Floats]:
    """Among coincident rows, those of the largest weight share the cell."""
    order = np.lexsort((-weights, sites.site_of))
    row = order[sites.site_of[order].searchsorted(np.arange(len(sites.row)))]
    wins = (weights == weights[row][sites.site_of]).astype(np.float64)
    return sites._replace(row=row), wins / sites.gather(wins)[sites.site_of]
