"""A tree of axis-aligned boxes, in any dimension, over items that are in spatial order.

The tree is a binary heap of records. Node 1 is the root, node k has children 2k and 2k + 1, and
the second half of the nodes are the leaves. An empty node has ``lower`` above ``upper``.
"""

from functools import reduce

import numpy as np

from otsampling._jit import inline
from otsampling._types import Floats, Indices, Records

STACK_SIZE = 64
"""Enough for a depth-first traversal of any tree."""


def node_type(dimension: int, *more: str) -> np.dtype[np.void]:
    """A box's ``lower`` and ``upper`` corners, and more fields of one float each."""
    corners = [(name, "f8", (dimension,)) for name in ("lower", "upper")]
    return np.dtype([*corners, *((name, "f8") for name in more)])


def tree_over(corners: Floats) -> Records:
    """The tree whose leaf i bounds simplex i of (m, k, d) corners; further leaves are empty."""
    leaves = 1 << (len(corners) - 1).bit_length()
    nodes = np.empty(2 * leaves, node_type(corners.shape[2]))
    for name, extreme, empty in ("lower", np.minimum, np.inf), ("upper", np.maximum, -np.inf):
        for bound, columns in zip(nodes[name].T, corners.T, strict=True):  # one axis at a time
            bound[:] = empty
            bound[leaves : leaves + len(corners)] = reduce(extreme, columns)
            for level in reversed(range(leaves.bit_length() - 1)):
                children = bound[2 << level : 4 << level]
                bound[1 << level : 2 << level] = extreme(children[::2], children[1::2])
    return nodes


@inline
def leaf_index(nodes: Records, node: int) -> int:
    """Which leaf a node is; negative if it has children."""
    return node - len(nodes) // 2


@inline
def next_subtree(node: int) -> int:
    """The node that follows this one's whole subtree, depth first; 1 after the last."""
    node += 1
    while not node & 1:
        node >>= 1
    return node


@inline
def push_children(node: int, second_on_top: bool, stack: Indices, size: int) -> int:
    """Push both children of a node, and return the stack's new size."""
    stack[np.uint64(size)] = 2 * node + 1 - second_on_top
    stack[np.uint64(size + 1)] = 2 * node + second_on_top
    return size + 2
