"""A diagram that reuses earlier rings is the one that a fresh search finds."""

import numpy as np
import pytest

from otsampling import power_diagram
from otsampling.power.sites import tessellate
from tests.domains import TORUS, grid, scattered


@pytest.mark.parametrize("points", [scattered(1500), grid(20), scattered(3)], ids=len)
def test_reused_rings_give_the_cells_of_a_fresh_search(target, points):
    rng, count = np.random.default_rng(1), len(points)
    diagram = power_diagram(points, None, target).tessellation
    for size in [1e-9, 0.01, 0.3, 1, 30, 0, 0.1]:  # in cell widths; 30 empties most cells
        weights = size * rng.normal(size=count) / count
        sites = diagram.sites + min(size, 1) * rng.normal(size=(count, 2)) / count**0.5
        diagram = diagram.update(weights, sites)
        fresh = tessellate(target, sites, weights, diagram.workers)
        np.testing.assert_allclose(
            diagram.integrate().mass, fresh.integrate().mass, rtol=0, atol=1e-13
        )


@pytest.mark.parametrize("nudge", [1e-3, 1e-5])
def test_strips_round_a_torus_do_not_pass_for_cells_once_they_tilt(nudge):
    column = np.column_stack([np.full(16, 0.5), (np.arange(16) + 0.5) / 16])
    diagram = power_diagram(column, None, TORUS).tessellation
    moved = diagram.sites + nudge * np.eye(16, 2)
    fresh = tessellate(TORUS, moved, diagram.weights, diagram.workers)
    reused = diagram.update(diagram.weights, moved)
    np.testing.assert_allclose(reused.integrate().mass, fresh.integrate().mass, rtol=0, atol=1e-14)


def test_a_hidden_site_can_take_the_whole_domain():
    diagram = power_diagram([[0.2, 0.5], [0.8, 0.5], [5, 5]]).tessellation
    far = diagram.sites[:, 0] > 1
    np.testing.assert_allclose(diagram.update(100.0 * far).integrate().mass, far)
