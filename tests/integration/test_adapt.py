import numpy as np
import pytest

import otsampling as ots
from otsampling import Target


def peak(sigma):
    return lambda *x: np.exp(-np.square(np.array(x) - 0.43).sum(axis=0) / (2 * sigma**2))


@pytest.mark.parametrize(
    ("f", "exact", "budget"),
    [
        (peak(0.01), 2e-4 * np.pi, 30_000),
        (lambda x, y: 1 / np.hypot(x, y), 2 * np.arcsinh(1), 40_000),
    ],
)
def test_a_peak_and_a_singularity_meet_the_tolerance_cheaply(f, exact, budget):
    runs = [ots.integrate(f, rtol=1e-4, rng=seed) for seed in range(10)]
    assert all(run.interval[1] - run.value <= 1e-4 * run.value for run in runs)
    assert sum(abs(r.value / exact - 1) < 1e-4 and r.evaluations <= budget for r in runs) >= 9


@pytest.mark.parametrize(
    ("f", "target", "exact", "rtol"),
    [
        (lambda x: x**-0.5, Target.box([0], [1]), 2, 1e-3),
        (lambda x, y, z: np.exp(2000 * (x - 1)), Target.sphere(), np.pi / 1000, 1e-3),
        (peak(0.03), Target.box([0] * 3, [1] * 3), (2 * np.pi) ** 1.5 * 0.03**3, 1e-2),
        (peak(0.05), Target.box([0] * 4, [1] * 4), (2 * np.pi) ** 2 * 0.05**4, 1e-2),
        (lambda *x: 1j * peak(0.02)(*x) + 1e-3, None, 1e-3 + 8e-4j * np.pi, 1e-3),
    ],
)
def test_other_targets_and_values_adapt(f, target, exact, rtol):
    estimate = ots.integrate(f, target, rtol=rtol, max_evaluations=60_000, rng=0)
    assert abs(estimate.value / exact - 1) < 2 * rtol


def test_a_mean_adapts_in_every_component():
    target = Target.box((0, 0), (1, 1), density=[[1, 3]])
    estimate = ots.expectation(lambda x, y: [x, peak(0.01)(x, y)], target, rtol=1e-3, rng=0)
    assert estimate.value == pytest.approx([0.625, 1e-4 * np.pi], rel=1e-3)


@pytest.mark.parametrize("method", ["auto", "sobol"])
def test_a_spent_budget_raises_with_the_best_estimate(method):
    counts = []

    def disc(x, y):
        counts.append(len(x))
        return np.hypot(x, y) < 1

    with pytest.raises(ots.ConvergenceError, match="raise max_evaluations") as caught:
        ots.integrate(disc, atol=1e-9, max_evaluations=15_000, method=method, rng=0)
    best = caught.value.result
    assert sum(counts) == best.evaluations <= 15_000
    assert abs(best.value - np.pi / 4) < 5 * best.standard_error


def test_a_tolerance_below_round_off_is_refused_at_once():
    with pytest.raises(ots.ConvergenceError, match=r"round-off.*atol") as caught:
        ots.integrate(lambda x, y: x - y, rtol=1e-6, rng=0)
    assert caught.value.result.evaluations == 4096
    assert ots.integrate(lambda x, y: x - y, atol=1e-12, rng=0).evaluations == 4096


def test_without_a_tolerance_the_budget_only_lowers_n():
    assert ots.integrate(np.hypot, max_evaluations=500, rng=0).evaluations == 496


def test_a_first_run_of_zeros_does_not_meet_a_relative_tolerance():
    def disc(x, y):
        return np.hypot(x - 0.3, y - 0.6) < 0.005

    assert ots.integrate(disc, n=128, rng=0).value == 0
    estimate = ots.integrate(disc, n=128, rtol=0.05, rng=0)
    assert estimate.value == pytest.approx(np.pi * 0.005**2, rel=0.05)


def test_the_zero_function_needs_atol():
    with pytest.raises(ots.ConvergenceError, match=r"f is 0 at every node.*atol"):
        ots.integrate(lambda x, y: 0, rtol=1e-3, max_evaluations=20_000, rng=0)
    assert ots.integrate(lambda x, y: 0, rtol=1e-3, atol=1e-9, rng=0).evaluations == 4096
    assert ots.integrate(lambda x, y: [0, x], rtol=1e-3, rng=0).value == pytest.approx([0, 0.5])


@pytest.mark.parametrize("seed", range(4))
def test_a_singularity_beyond_the_smallest_cell_is_not_passed_by_luck(seed):
    with pytest.raises(ots.ConvergenceError, match="too singular near"):
        ots.integrate(lambda x: x**-0.9, Target.box([0], [1]), rtol=1e-2, rng=seed)
