"""The exact transport on a line: the borders are quantiles."""

import numpy as np

from otsampling._types import Floats
from otsampling.power.interval.tessellation import ROUND_OFF, IntervalTessellation
from otsampling.power.kinds import Initialization

_ROTATION_STEPS = 200  # every third step halves the bracket, and 60 halvings exhaust float64


class IntervalInitialization(Initialization[IntervalTessellation]):
    """Quantiles cross the gaps of a density, so no solver takes a step."""

    def exact(self, diagram: IntervalTessellation, masses: Floats) -> IntervalTessellation:
        shares = np.append(0, np.cumsum(masses[diagram.order], dtype=np.longdouble))
        shares = (shares / shares[-1]).astype(np.float64)
        if diagram.target.periodic:
            borders = _balanced_rotation(diagram, shares)
        else:
            borders = np.r_[diagram.lower, diagram.target.quantile(shares[1:-1]), diagram.upper]
        weights, steps = np.empty(len(masses)), _weight_steps(diagram.ascending, borders[1:-1])
        weights[diagram.order] = np.append(0, np.cumsum(steps))
        solved = diagram.update(weights - weights.mean())
        solved.borders = borders  # between close sites, float64 weights cannot hold a border
        return solved

    def spread(self, diagram: IntervalTessellation) -> IntervalTessellation:
        return self.exact(diagram, np.ones(len(diagram.sites)))


def _balanced_rotation(diagram: IntervalTessellation, shares: Floats) -> Floats:
    """The quantiles, turned about the circle until the weights return to where they began."""
    ring = np.append(diagram.ascending, diagram.ascending[0] + diagram.length)

    def turned(angle: float) -> tuple[Floats, float]:
        turns, rest = np.divmod(shares + angle, 1)
        borders = diagram.target.quantile(rest) + turns * diagram.length
        borders[0] = borders[-1] - diagram.length
        return borders, -_weight_steps(ring, borders[1:]).sum()

    low, high = -2.0, 2.0
    (left, below), (right, above) = turned(low), turned(high)
    for step in range(_ROTATION_STEPS):
        if high - low <= 2 * ROUND_OFF or min(-below, above) <= ROUND_OFF:
            break
        angle = low + (high - low) * (0.5 if step % 3 == 2 else below / (below - above))
        borders, excess = turned(angle)
        if excess < 0:
            low, left, below = angle, borders, excess
        else:
            high, right, above = angle, borders, excess
    # Where a border jumps a gap in the density, the root lies inside the jump.
    return np.maximum.accumulate(left + (right - left) * (below / (below - above)))


def _weight_steps(points: Floats, borders: Floats) -> Floats:
    """How much the weight rises from each site to the next, given the border between them."""
    return np.diff(points) * (points[:-1] + points[1:] - 2 * borders)
