"""Vectors in a periodic box."""

import numpy as np

from otsampling._types import Floats


def shortest(vectors: Floats, period: Floats | None) -> Floats:
    """Each vector less the whole periods that shorten it. An axis of period 0 is left alone."""
    return vectors if period is None else vectors - whole_periods(vectors, period)


def whole_periods(vectors: Floats, period: Floats) -> Floats:
    """The multiples of the period that are nearest to the vectors."""
    return period * np.rint(vectors / np.where(period > 0, period, np.inf))
