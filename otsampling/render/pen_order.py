"""A short tour of the dots: a Hilbert curve, untangled by 2-opt moves between nearby stops."""

import math

from otsampling._jit import inline, kernel
from otsampling._threads import spans
from otsampling._types import Floats, Indices
from otsampling.geometry.order import spatial_order

_WINDOW = 48  # stops that one move may reverse: twice as many gain under 1%
_PASSES = 3  # a fourth gains under 0.1%
_CHUNK = 200_000  # stops in one call of the kernel, between which Ctrl-C is heard


def pen_order(points: Floats) -> Indices:
    """The rows of (n, 2) points, in the order to draw them."""
    order = spatial_order(points)
    x, y = points[order, 0], points[order, 1]
    for _ in range(_PASSES):
        for start, stop in spans(len(order), _CHUNK):
            _two_opt(x, y, order, start, stop)
    return order


@kernel
def _two_opt(x: Floats, y: Floats, order: Indices, start: int, stop: int) -> None:
    """After each stop, reverse the stretch of the tour whose reversal saves most.

    before  first ... last  after    becomes    before  last ... first  after
    """
    for before in range(start, min(stop, len(order) - 3)):
        first = before + 1
        leaving = _distance(x, y, before, first)
        best_saving, best_last = 0.0, first
        for last in range(first + 1, min(first + _WINDOW, len(order) - 1)):
            old = leaving + _distance(x, y, last, last + 1)
            saving = old - _distance(x, y, before, last) - _distance(x, y, first, last + 1)
            if saving > best_saving:
                best_saving, best_last = saving, last
        for step in range((best_last - before) // 2):
            one, other = first + step, best_last - step
            x[one], x[other] = x[other], x[one]
            y[one], y[other] = y[other], y[one]
            order[one], order[other] = order[other], order[one]


@inline
def _distance(x: Floats, y: Floats, one: int, other: int) -> float:
    across, up = x[one] - x[other], y[one] - y[other]
    return math.sqrt(across * across + up * up)
