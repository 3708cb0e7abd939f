"""A diagram that reuses earlier rings is the one that a fresh search finds."""

import numpy as np
import pytest

from otsampling import power_diagram
from otsampling.power.sites import tessellate
from tests.domains import grid, scattered


@pytest.mark.parametrize("points", [scattered(1500), grid(20), scattered(3)], ids=len)
def test_reused_rings_give_the_cells_of_a_fresh_search(target, points):
    rng, count = np.random.default_rng(1), len(points)
    diagram = power_diagram(points, None, target).tessellation
    for size in [1e-9, 0.01, 0.3, 1, 30, 0, 0.1]:  # in cell widths; 30 empties most cells
        weights = size * rng.normal(size=count) / count
        sites = diagram.sites + min(size, 1) * rng.normal(size=(count, 2)) / count**0.5
        diagram = diagram.update(weights, sites)
        fresh = tessellate(target, sites, weights, diagram.workers)
        np.testing.assert_allclose(diagram.cells.mass, fresh.cells.mass, rtol=0, atol=1e-13)


def test_a_hidden_site_can_take_the_whole_domain():
    diagram = power_diagram([[0.2, 0.5], [0.8, 0.5], [5, 5]]).tessellation
    far = diagram.sites[:, 0] > 1
    np.testing.assert_allclose(diagram.update(100.0 * far).cells.mass, far)
