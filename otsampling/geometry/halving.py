"""Refining a partition by halving the bounding boxes of its leaves."""

import numpy as np

from otsampling._types import Floats, Indices
from otsampling.geometry.partition import FIRST_LEAF, Partition


def halve_leaves(tree: Partition, chosen: Indices, center: Floats, axis: Indices) -> Partition:
    """Split leaves across an axis each. A lower half keeps its number; upper halves come last."""
    count, added = len(tree.leaves), np.arange(len(chosen))
    becomes = FIRST_LEAF - np.arange(count)
    becomes[chosen] = len(tree.planes) + added
    old = tree.children.copy()
    old[old <= FIRST_LEAF] = becomes[FIRST_LEAF - old[old <= FIRST_LEAF]]
    return tree._replace(
        planes=np.vstack([tree.planes, np.column_stack([np.eye(3)[axis], center[added, axis]])]),
        children=np.vstack([old, FIRST_LEAF - np.column_stack([chosen, count + added])]),
        leaves=np.vstack([tree.leaves, tree.leaves[chosen]]),
        root=0,
        interior=0,
    )
