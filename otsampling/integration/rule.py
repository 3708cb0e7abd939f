"""What every method of integration comes down to."""

from typing import NamedTuple

import numpy as np

from otsampling._types import Array


class Rule(NamedTuple):
    """``weights @ f(*nodes.T)`` estimates the integral of f. Both are in the user's units."""

    nodes: Array
    """(n, d)."""
    weights: Array
    """(n,). A node of weight 0 may lie anywhere."""


def over(numerator: Array | float, density: Array) -> Array:
    """Importance weights. Only rounding can put a node where there is no density; it gets none."""
    return np.divide(numerator, density, out=np.zeros_like(density), where=density > 0)
