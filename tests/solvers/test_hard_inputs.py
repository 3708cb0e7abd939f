"""Inputs on which other solvers raise, stall or return wrong weights."""

import numpy as np
import pytest
import shapely

from otsampling import Target, read_target, transport
from tests.domains import HOLED_L, SQUARE, TORUS, circle, grid, scattered
from tests.oracle import check_transport

pytestmark = pytest.mark.parametrize("solver", ["newton", "gradient"])

SITES = {
    "one": scattered(1),
    "two": scattered(2),
    "three": scattered(3),
    "grid": 0.8 * grid(9),
    "line": np.linspace([0.1, 0.2], [0.9, 0.6], 40),
    "circle": circle(40),
    "wheel": np.vstack([circle(40), [0.5, 0.5]]),
    "far away": scattered(100) + np.array([1000, -300]),
    "all around": 50 * scattered(100) - 25,
    "corner": scattered(100) / 1000,
    "outlier": np.vstack([scattered(50), [100, 100]]),
    "twice": np.vstack([scattered(50), scattered(10)]),
    "1e-12 apart": np.vstack([scattered(50), scattered(10) + 1e-12]),
    "1e-9 apart": np.vstack([scattered(50), scattered(10) + 1e-9]),
    "all the same": np.full((5, 2), 0.3),
}


@pytest.mark.parametrize("domain", [SQUARE, HOLED_L, TORUS], ids=["square", "holed", "torus"])
@pytest.mark.parametrize("layout", SITES)
def test_any_sites(layout, domain, solver):
    check_transport(transport(SITES[layout], domain, solver=solver))


def test_one_of_two_sites_very_far_away(solver):
    result = transport([[0.3, 0.3], [1e5, 1e5]], solver=solver)
    np.testing.assert_allclose(result.masses, 0.5, rtol=1e-6)


def test_coincident_sites_each_hold_their_own_share(solver):
    result = transport([[0.2, 0.5], [0.8, 0.5], [0.2, 0.5]], masses=[1, 2, 5], solver=solver)
    check_transport(result, [1, 2, 5])
    assert result.cells[0].area == result.cells[2].area == pytest.approx(0.75)


def test_a_cell_spans_two_squares_of_unequal_area(solver):
    squares = shapely.box(0, 0, 1, 1) | shapely.box(2, 0, 4.5, 1)
    result = transport([[0.3, 0.3], [0.6, 0.7], [3, 0.5], [4, 0.5]], squares, solver=solver)
    check_transport(result)
    assert shapely.get_num_geometries(result.cells).max() == 2


def test_equal_islands_with_unequal_numbers_of_sites(solver):
    sites = scattered(1000) + np.where(np.arange(1000) < 700, 0, 2)[:, None] * [1, 0]
    result = transport(sites, SQUARE | shapely.box(2, 0, 3, 1), solver=solver)
    check_transport(result)
    assert (shapely.get_num_geometries(result.cells) == 2).any()


def test_sites_over_the_bounding_box_of_the_crescent(meshes, solver):
    crescent = read_target(meshes / "crescent.obj")
    check_transport(transport(scattered(256), crescent, solver=solver))


def test_sites_that_start_on_white(solver):
    image = np.zeros((32, 32))
    image[2:8, 3:9], image[20:30, 18:31] = 1, 0.2
    target = Target.box((0, 0), (1, 1), density=image)
    check_transport(transport(scattered(150), target, solver=solver))


def test_masses_that_span_six_decades(solver):
    masses = np.logspace(0, 6, 60)
    check_transport(transport(scattered(60), HOLED_L, masses=masses, solver=solver), masses)


def test_initial_weights_that_hide_most_sites(solver):
    weights = np.random.default_rng(1).random(200)
    check_transport(transport(scattered(200), initial_weights=weights, solver=solver))


@pytest.mark.parametrize(("side", "corner"), [(100, (470000, 5118000)), (1e9, 0), (1e-9, 0)])
def test_any_place_and_scale(side, corner, solver):
    lower = np.zeros(2) + corner
    result = transport(
        lower + side * scattered(100), Target.box(lower, lower + side), solver=solver
    )
    check_transport(result)
    assert result.wasserstein == pytest.approx(side * transport(scattered(100)).wasserstein)
