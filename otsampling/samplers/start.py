"""Starting points."""

import numpy as np

from otsampling._types import Floats, Mask
from otsampling.geometry.order import INDEX_BITS, spatial_order
from otsampling.power.sites import Sites
from otsampling.targets.base import Target

_CANDIDATES = 3  # for each point; they are evenly spread already, so a few suffice
_MOST_REDRAWS = 100
_JITTER = 0.1  # of the spacing


def random_points(target: Target, count: int, rng: np.random.Generator) -> Floats:
    """Independent points strictly inside the support, in the user's coordinates."""
    return inside(target, target.draw(count, rng), rng)


def stratified_points(target: Target, masses: Floats, rng: np.random.Generator) -> Floats:
    """One point from each stretch of a Hilbert curve, cut so that stretch i holds mass i.

    Such points need little transport, so the relaxation can begin at once. The curve is warped,
    so that it leaves no trace of a grid, and the stretches go to the rows at random.
    """
    count = len(masses)
    each = max(min(_CANDIDATES, (1 << INDEX_BITS - 1) // count), 1)
    candidates = target.draw(each * count, rng, even=True)
    along = spatial_order(_warped(candidates, rng))
    rows = rng.permutation(count)
    shares = masses.take(rows)
    places = np.cumsum(shares) - shares / 2
    picks = np.minimum((places * len(candidates)).astype(np.intp), len(candidates) - 1)
    points = np.empty((count, target.dimension))
    points[rows] = candidates.take(along.take(picks), axis=0)
    return inside(target, points, rng)


def _warped(points: Floats, rng: np.random.Generator) -> Floats:
    """Points of the plane under the conformal map z + z²/3, after a random turn."""
    if points.shape[1] != 2:
        return points
    turned = np.ascontiguousarray(points).view(complex) * np.exp(2j * np.pi * rng.random())
    return (turned * (1 + turned / 3)).view(float)


def inside(target: Target, drawn: Floats, rng: np.random.Generator) -> Floats:
    """Drawn points in the user's coordinates; those that round onto a boundary are redrawn."""
    points = target.frame.outward(drawn)
    outside = np.flatnonzero(~target.contains(points))
    for _ in range(_MOST_REDRAWS):
        if not len(outside):
            return target.wrap(points)
        points[outside] = target.frame.outward(target.draw(len(outside), rng))
        outside = outside[~target.contains(points[outside])]
    raise ValueError(
        "target is too thin for float64 to place points inside it; move it nearer to the origin"
    )


def separated(
    target: Target, points: Floats, sites: Sites, pinned: Mask, rng: np.random.Generator
) -> Floats:
    """Move free points that share a site apart. Their first move then spreads them out."""
    crowded = (np.bincount(sites.site_of)[sites.site_of] > 1) & ~pinned
    inner = target.frame.inward(points[crowded])
    reach = _JITTER / len(points) ** (1 / target.intrinsic_dimension)
    points = points.copy()
    points[crowded] = target.frame.outward(inner + rng.uniform(-reach, reach, inner.shape))
    return target.wrap(points)
