import numba
import numpy as np
import pytest

from otsampling.geometry.box_tree import (
    STACK_SIZE,
    leaf_index,
    next_subtree,
    push_children,
    tree_over,
)


@pytest.mark.parametrize("dimension", [1, 2, 3, 5])
@pytest.mark.parametrize("count", [1, 2, 5, 16, 17])
def test_each_node_is_the_least_box_around_its_simplices(dimension, count):
    corners = np.random.default_rng(0).normal(size=(count, 3, dimension))
    nodes = tree_over(corners)
    leaves = len(nodes) // 2
    assert count <= leaves < 2 * count
    for node in range(1, len(nodes)):
        breadth = leaves >> node.bit_length() - 1
        under = corners[node * breadth - leaves :][:breadth].reshape(-1, dimension)
        assert np.array_equal(nodes["lower"][node], under.min(axis=0, initial=np.inf))
        assert np.array_equal(nodes["upper"][node], under.max(axis=0, initial=-np.inf))


@numba.njit
def leaves_without_a_stack(nodes):
    found, node = [], 1
    while True:
        while leaf_index(nodes, node) < 0:
            node *= 2
        found.append(leaf_index(nodes, node))
        node = next_subtree(node)
        if node == 1:
            return found


@numba.njit
def leaves_with_a_stack(nodes, second_on_top):
    found, stack, size = [], np.ones(STACK_SIZE, np.int64), 1
    while size:
        size -= 1
        if leaf_index(nodes, stack[size]) < 0:
            size = push_children(stack[size], second_on_top, stack, size)
        else:
            found.append(leaf_index(nodes, stack[size]))
    return found


@pytest.mark.parametrize("count", [1, 8])
def test_traversals_visit_each_leaf_once_in_order(count):
    nodes, order = tree_over(np.zeros((count, 3, 2))), list(range(count))
    assert leaves_without_a_stack(nodes) == leaves_with_a_stack(nodes, False) == order
    assert leaves_with_a_stack(nodes, True) == order[::-1]
