import logging
import pickle

import numpy as np
import pytest
import shapely

from otsampling import ConvergenceError, Target, power_diagram, transport
from tests.domains import HOLED_L, circle, grid, scattered
from tests.oracle import check_transport, oracle_masses

solvers = pytest.mark.parametrize("solver", ["newton", "gradient"])


@solvers
def test_every_kind_of_target_is_shared_out(target, solver):
    masses = np.random.default_rng(1).uniform(1, 4, 60)
    check_transport(transport(scattered(60), target, masses=masses, solver=solver), masses)


@solvers
def test_the_weights_satisfy_the_oracle(solver):
    result = transport(scattered(100), HOLED_L, solver=solver, tol=1e-9)
    masses = oracle_masses(result.points, result.power_weights, HOLED_L)
    np.testing.assert_allclose(masses, 0.01, rtol=1.01e-9)


@solvers
@pytest.mark.parametrize("k", [1, 2, 7])
def test_a_grid_has_equal_weights(k, solver):
    start = np.random.default_rng(0).random(k * k) / k**2
    result = transport(grid(k), initial_weights=start, solver=solver, tol=1e-10)
    assert np.ptp(result.power_weights) < 1e-10
    assert result.wasserstein**2 == pytest.approx(1 / (6 * k**2), rel=1e-12)


def test_two_sites_across_the_diagonal():
    assert transport([[0.25, 0.75], [0.75, 0.25]]).wasserstein ** 2 == pytest.approx(1 / 8)


@solvers
@pytest.mark.parametrize("m", [0.01, 0.3, 0.9])
def test_the_border_lies_where_the_masses_put_it(m, solver):
    result = transport([[0.25, 0.5], [0.75, 0.5]], masses=[m, 1 - m], solver=solver, tol=1e-12)
    assert result.cells[0].bounds[2] == pytest.approx(m)
    assert result.power_weights[0] - result.power_weights[1] == pytest.approx(m - 0.5)


@pytest.mark.parametrize(("k", "squared"), [(2, 0.31987345), (3, 0.19603645), (4, 0.13974690)])
def test_sectors_of_the_disc(k, squared):
    sites = circle(k, 2 * k * np.sin(np.pi / k) / (3 * np.pi), 0)
    result = transport(sites, shapely.Polygon(circle(24_000, 1, 0)))
    assert result.wasserstein**2 == pytest.approx(squared, abs=2e-8)


def test_sectors_of_the_standard_normal():
    normal = Target.box((-7, -7), (7, 7), density=lambda x, y: np.exp(-(x**2 + y**2) / 2))
    for k, squared in (2, 2 - 2 / np.pi), (3, 2 - 27 / (8 * np.pi)), (4, 2 - 4 / np.pi):
        sites = circle(k, k * np.sin(np.pi / k) / np.sqrt(2 * np.pi), 0)
        assert transport(sites, normal).wasserstein ** 2 == pytest.approx(squared, rel=1e-3)


def test_one_site_in_a_triangle():
    triangle = Target.polygon([[0, 0], [1, 0], [0.5, 3**0.5 / 2]])
    assert transport([[0.5, 3**0.5 / 6]], triangle).wasserstein ** 2 == pytest.approx(1 / 12)


def test_the_hessian_agrees_with_finite_differences(target):
    result = transport(scattered(40), target)
    first, second, conductance, _ = result.integrals.edges
    change, by_site = np.random.default_rng(2).normal(size=40), np.empty(40)
    by_site[result.site_of] = change
    flow = conductance * (by_site[first] - by_site[second])
    predicted = (np.bincount(first, flow, 40) - np.bincount(second, flow, 40))[result.site_of]
    up, down = (
        power_diagram(result.points, result.power_weights + step * change, target).masses
        for step in (1e-9, -1e-9)
    )
    np.testing.assert_allclose((up - down) / 2e-9, predicted, atol=1e-4)


@solvers
def test_the_distance_rises_to_its_value_and_is_reported_three_ways(solver, caplog):
    seen = []
    with caplog.at_level(logging.INFO, "otsampling"):
        result = transport(scattered(200), solver=solver, callback=seen.append)
    history = result.history
    assert [record.number for record in seen] == list(range(len(history)))
    assert [record.wasserstein for record in seen] == history.wasserstein.tolist()
    assert len(caplog.records) == len(history)
    assert (np.diff(history.wasserstein) > -1e-12).all()
    assert history.wasserstein[0] ** 2 == pytest.approx(power_diagram(scattered(200)).cost)
    assert history.wasserstein[-1] ** 2 == pytest.approx(result.cost, rel=1e-5)
    assert history.mass_error[-1] <= 1e-6 < history.mass_error[-2]
    assert (seen[-1].power_weights == result.power_weights).all()


def test_newton_takes_a_handful_of_steps_and_none_from_the_answer():
    result = transport(scattered(5000))
    assert len(result.history) <= 9
    assert len(transport(result.points, initial_weights=result.power_weights).history) == 1


@solvers
def test_running_out_of_iterations_raises_with_the_best_result(solver):
    with pytest.raises(ConvergenceError, match="max_iterations") as caught:
        transport(scattered(300), solver=solver, max_iterations=2)
    result = pickle.loads(pickle.dumps(caught.value)).result
    assert len(result.history) == 3
    assert np.abs(300 * result.masses - 1).max() == pytest.approx(result.history.mass_error.min())


@pytest.mark.parametrize(("solver", "most"), [("newton", 40), ("gradient", 2000)])
def test_a_tolerance_beyond_float64_is_reported_quickly(solver, most):
    with pytest.raises(ConvergenceError, match="float64") as caught:
        transport(scattered(100), HOLED_L, solver=solver, tol=1e-18)
    assert len(caught.value.result.history) < most
    np.testing.assert_allclose(caught.value.result.masses, 0.01, rtol=1e-10)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("masses", [1, 2]),
        ("masses", [1, -1, 1]),
        ("masses", [0, 0, 0]),
        ("start", [0, 0, 0]),
        ("masses", [1, np.nan, 1]),
        ("initial_weights", [0]),
        ("solver", "lbfgs"),
        ("tol", 0),
        ("tol", "1e-3"),
        ("max_iterations", -1),
        ("max_iterations", 1.5),
        ("callback", 3),
        ("workers", 0),
    ],
)
def test_bad_arguments_are_named(name, value):
    with pytest.raises(ValueError, match=f"^{name}"):
        transport(scattered(3), **{name: value})
