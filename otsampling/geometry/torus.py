"""Vectors in a periodic box."""

import numpy as np

from otsampling._types import Floats


def shortest(vectors: Floats, period: Floats | None) -> Floats:
    """Each vector less the whole periods that shorten it, if there is a period."""
    return vectors if period is None else vectors - period * np.rint(vectors / period)
