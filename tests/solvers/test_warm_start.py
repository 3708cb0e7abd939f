"""A solve from an earlier result gives the cold solve's answer, in fewer steps."""

import pickle

import numpy as np
import pytest
import shapely

from otsampling import Target, power_diagram, sample, transport
from tests.domains import HOLED_L, TORUS, scattered
from tests.oracle import check_transport
from tests.solvers.test_derivatives import TARGETS, problem


def warm_and_cold(start, points, target=None, **options):
    warm = transport(points, target, start=start, tol=1e-9, **options)
    cold = transport(points, warm.target, tol=1e-9, **options)
    size = np.ptp(warm.target.bounds)
    np.testing.assert_allclose(warm.barycenters, cold.barycenters, atol=1e-6 * size)
    assert warm.wasserstein == pytest.approx(cold.wasserstein, rel=1e-9)
    return warm, cold


def swirl(points):
    x, y = np.pi * points.T
    return np.column_stack([np.sin(x) * np.cos(y), -np.cos(x) * np.sin(y)])


@pytest.mark.parametrize("kind", TARGETS)
def test_the_predicted_weights_are_right_to_second_order(kind):
    target = TARGETS[kind]()
    points, masses = problem(target, 30)
    start = transport(points, target, masses=masses, tol=1e-9)
    move = 1e-6 * np.ptp(target.bounds) * np.random.default_rng(1).normal(size=points.shape)
    options = {"masses": masses + 1e-4 * (np.arange(30) % 2)}
    warm, _ = warm_and_cold(start, points + move, **options)
    plain = transport(points + move, target, initial_weights=start.power_weights, **options)
    assert warm.target is target
    assert warm.history.mass_error[0] < plain.history.mass_error[0] / 30


def test_a_time_step_takes_one_newton_step():
    points = scattered(3000)
    start, moved = transport(points), points + 1e-3 * swirl(points)
    assert len(transport(moved, start=start).history) == 2
    assert len(transport(moved).history) >= 5
    assert len(transport(points, start=start).history) == 1


def test_points_go_round_a_torus_many_times_without_a_step():
    result = transport(scattered(50), TORUS, tol=1e-9)
    for _ in range(30):
        result = transport(result.points + np.array([0.31, -0.17]), start=result, tol=1e-3)
        assert len(result.history) == 1
        assert np.abs(result.tessellation.sites).max() < 5
        check_transport(result, tol=1e-3)
    fresh = power_diagram(result.points, result.power_weights, TORUS)
    np.testing.assert_allclose(*(each.mesh.vertices.mean(axis=0) for each in (result, fresh)))


def test_sites_are_sorted_again_as_they_mix():
    result = sample(400, rng=0)
    for _ in range(60):
        result = transport(result.barycenters + 0.03 * swirl(result.barycenters), start=result)
    fresh = power_diagram(result.points)
    kept, new = (
        np.linalg.norm(np.diff(each.tessellation.sites, axis=0), axis=1).sum()
        for each in (result, fresh)
    )
    assert kept <= 1.5 * new
    check_transport(result)


def test_an_unrelated_start_costs_no_more_steps_than_none(target):
    warm, cold = warm_and_cold(transport(scattered(60, 1), target), scattered(60))
    assert len(warm.history) <= 2 * len(cold.history)
    check_transport(warm)


@pytest.mark.parametrize(
    "other", [HOLED_L, TORUS, Target.box((0, 0), (3, 2)), shapely.box(0, 0, 1, 1)]
)
def test_the_target_may_change(other):
    warm, _ = warm_and_cold(transport(scattered(40)), scattered(40) + 1e-3, other)
    assert warm.target is other or warm.target.outline.equals(other)


def test_points_may_meet_part_vanish_and_return():
    points, masses = scattered(30), np.ones(30)
    met, some = points[[1, *range(1, 30)]], np.arange(30) % 3
    result = power_diagram(points, 0.1 * scattered(30, 1)[:, 0])
    for now, mass in [(met, masses), (met, masses), (points, some), (points, np.roll(some, 1))]:
        result, _ = warm_and_cold(result, now, masses=mass)
    check_transport(warm_and_cold(result, points)[0])


def test_points_may_be_far_or_come_from_afar():
    far = 100 * scattered(30) + 5000
    start = transport(far, tol=1e-9)
    warm, _ = warm_and_cold(start, far + 1e-3 * scattered(30, 1))
    assert warm.history.mass_error[0] < 1e-5
    warm_and_cold(warm_and_cold(start, scattered(30))[0], far)


def test_a_start_is_left_as_it_was_and_may_be_pickled():
    start, moved = transport(scattered(3000)), scattered(3000) + 1e-4 * scattered(3000, 1)
    first = transport(moved, start=start, workers=2)
    for again in start, pickle.loads(pickle.dumps(start)):
        second = transport(moved, start=again, workers=1)
        np.testing.assert_array_equal(first.power_weights, second.power_weights)


def test_a_start_that_does_not_fit_is_refused():
    start = transport(scattered(3))
    with pytest.raises(ValueError, match=r"^start has points of shape \(3, 2\), not \(4, 2\)"):
        transport(scattered(4), start=start)
    with pytest.raises(ValueError, match=r"^start has weights of its own"):
        transport(scattered(3), start=start, initial_weights=[0, 0, 0])
