import numpy as np
import pytest

from otsampling.geometry.order import spatial_order
from otsampling.geometry.torus import shortest


@pytest.mark.parametrize("dimension", [1, 2, 3])
def test_a_grid_is_visited_in_unit_steps(dimension):
    grid = np.indices((16,) * dimension, float).reshape(dimension, -1).T
    grid = np.random.default_rng(0).permutation(grid)
    assert (np.abs(np.diff(grid[spatial_order(grid)], axis=0)).sum(axis=1) == 1).all()


def test_a_cluster_finer_than_the_keys_is_ordered_too():
    grid = np.random.default_rng(0).permutation(np.indices((16, 16), float).reshape(2, -1).T)
    order = spatial_order(np.vstack([grid, [[1e12, 1e12]]]))
    assert (np.abs(np.diff(grid[order[order < 256]], axis=0)).sum(axis=1) == 1).all()


def test_the_shortest_vector_on_a_torus():
    np.testing.assert_allclose(shortest(np.array([0.9, -5.5]), np.array([1, 2])), [-0.1, 0.5])
