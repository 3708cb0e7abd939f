"""Initial weights that spread the cells of any sites over a planar region.

For a strictly convex φ, the weights wᵢ = |pᵢ|² − 2 φ(pᵢ) put the point ∇φ(pᵢ) inside cell i. With
φ(x, y) = f(x) + g(y), the maps f′ and g′ can send the sites' quantiles along each axis to the
target's. That undoes offsets, squeezes and outliers, and leaves no cell outside the bounding box.
"""

import numpy as np

from otsampling._types import Floats
from otsampling.power.kinds import Initialization
from otsampling.power.plane.blur import Blur
from otsampling.power.plane.tessellation import PlaneTessellation
from otsampling.power.tessellation import Cells
from otsampling.targets.region import Region

_SITES_PER_KNOT = 4  # times √n: between knots the sites' own noise averages out
_PROBES = 4096  # points that stand for the target
_INSET = 0.999  # keeps the outermost cells off the walls


class PlaneInitialization(Initialization[PlaneTessellation]):
    """The background is uniform on the bounding box, unless it is the blurred region."""

    blurs = True
    _blur: Blur | None = None

    def spread(self, diagram: PlaneTessellation) -> PlaneTessellation:
        return diagram.update(initial_weights(diagram.target, diagram.sites))

    def background(self, diagram: PlaneTessellation, width: float = 0) -> Cells | None:
        region = diagram.target
        if width:
            self._blur = self._blur or Blur(region, len(diagram.sites))
            return diagram.integrate(self._blur.measure(width))
        return None if region.measure is region.background else diagram.integrate(region.background)


def initial_weights(region: Region, sites: Floats) -> Floats:
    """Weights under which every cell meets the region's box."""
    if all(region.periodic_axes):
        return np.zeros(len(sites))  # every site is in the box already
    probes = _INSET * region.draw(_PROBES, np.random.default_rng(0), even=True)
    walled = [axis for axis in range(2) if not region.periodic_axes[axis]]
    return np.sum([_axis_weights(sites[:, axis], probes[:, axis]) for axis in walled], axis=0)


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
