"""Vectors in a periodic box."""

import numpy as np

from otsampling._types import Floats


def shortest(vectors: Floats, period: Floats | None) -> Floats:
    """Each vector less the whole periods that shorten it. An axis of period 0 is left alone."""
    if period is None:
        return vectors
    return vectors - period * np.rint(vectors / np.where(period > 0, period, np.inf))
