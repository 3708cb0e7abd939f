"""Initial weights that spread the cells of any sites over a planar region or a volume.

For a strictly convex φ, the weights wᵢ = |pᵢ|² − 2 φ(pᵢ) put the point ∇φ(pᵢ) inside cell i. With
φ(x, y) = f(x) + g(y), the maps f′ and g′ can send the sites' quantiles along each axis to the
target's. That undoes offsets, squeezes and outliers, and leaves no cell outside the bounding box.
"""

import numpy as np

from otsampling._types import Floats
from otsampling.targets.base import Target

_SITES_PER_KNOT = 4  # times √n: between knots the sites' own noise averages out
_PROBES = 4096  # points that stand for the target
_INSET = 0.999  # keeps the outermost cells off the walls


def initial_weights(target: Target, sites: Floats) -> Floats:
    """Weights under which every cell meets the target's box."""
    weights = np.zeros(len(sites))
    if all(target.periodic_axes):
        return weights  # along a periodic axis, every site is in the box already
    probes = _INSET * target.draw(_PROBES, np.random.default_rng(0), even=True)
    for axis in np.flatnonzero(np.logical_not(target.periodic_axes)):
        weights += _axis_weights(sites[:, axis], probes[:, axis])
    return weights


def _axis_weights(x: Floats, probes: Floats) -> Floats:
    """x² − 2 f(x), for an f′ that is piecewise linear between quantiles."""
    ordered = np.sort(x)
    count, steps = len(x), int(len(x) ** 0.5 / _SITES_PER_KNOT) + 1
    ranks = np.linspace(0, count - 1, steps + 1).astype(np.intp)
    gaps = np.diff(ordered)
    # A gap far wider than the rest gets knots of its own, or it would squeeze the sites beside it.
    span = np.diff(ordered[ranks])[
        np.minimum(ranks.searchsorted(np.arange(count - 1), "right") - 1, steps - 1)
    ]
    wide = np.flatnonzero(gaps > 0.25 * span)
    knots = np.unique(ordered[np.concatenate([ranks, wide, wide + 1])])
    levels = (ordered.searchsorted(knots) + ordered.searchsorted(knots, "right")) / (2 * count)
    shift = knots - np.interp(levels, np.linspace(0, 1, len(probes)), np.sort(probes))
    # The weight's derivative, 2 (x − f′), is piecewise linear: integrate it by trapezoids.
    at_knots = np.concatenate([[0], np.cumsum(np.diff(knots) * (shift[:-1] + shift[1:]))])
    at_knots -= at_knots[len(knots) // 2]
    below = knots.searchsorted(x, "right") - 1
    return at_knots[below] + (x - knots[below]) * (shift[below] + np.interp(x, knots, shift))
