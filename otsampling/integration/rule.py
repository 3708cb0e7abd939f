"""Nodes and weights, which every method of integration gives."""

from typing import NamedTuple

from otsampling._types import Floats


class Rule(NamedTuple):
    """``weights @ f(*nodes.T)`` estimates the integral of f. Both are in the user's units."""

    nodes: Floats
    """(n, d)."""
    weights: Floats
    """(n,). A node of weight 0 may lie anywhere."""
