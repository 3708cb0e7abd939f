"""The global control variates, and the choice between cells and Sobol points."""

import numpy as np
import pytest
from scipy.special import erf

import otsampling as ots
from otsampling import Target
from otsampling.integration.integrands import named_integrand

ELL = Target.polygon([(0, 0), (1, 0), (1, 0.4), (0.4, 0.4), (0.4, 1), (0, 1)])


def cosine(x, y):
    return np.cos(9 * x + 5 * y)


def wave(k, lower, upper):
    """∫ exp(i k·x) over a box."""
    k = 1j * np.asarray(k)
    return np.prod((np.exp(k * upper) - np.exp(k * lower)) / k)


def cube(d, density=None):
    return Target.box([0] * d, [1] * d, density=density)


def test_the_cosine_reaches_ten_digits():
    whole, corner = wave([9, 5], 0, 1).real, wave([9, 5], 0.4, 1).real
    tilted = wave([9 - 1j, 5], 0, 1) + wave([-9 - 1j, -5], 0, 1)
    for estimate, exact in [
        (ots.integrate(cosine, rng=0), whole),
        (ots.integrate(cosine, ELL, rng=0), whole - corner),
        (ots.expectation(cosine, ELL, rng=0), (whole - corner) / 0.64),
        (
            ots.expectation(cosine, cube(2, lambda x, y: np.exp(x)), rng=0),
            tilted.real / 2 / (np.e - 1),
        ),
    ]:
        assert abs(estimate.value - exact) < min(1e-10, 5 * estimate.standard_error)
        assert estimate.evaluations == 8192


@pytest.mark.parametrize(("d", "gain"), [(3, 100), (6, 5)])
def test_smooth_functions_in_more_dimensions_beat_sobol(d, gain):
    def f(*x):
        return [np.cos(9 / d * sum(x)), np.exp(-4 * np.square(np.array(x) - 0.4).sum(axis=0))]

    exact = [wave([9 / d] * d, 0, 1).real, (np.pi**0.5 / 4 * (erf(0.8) + erf(1.2))) ** d]
    own, sobol = (ots.integrate(f, cube(d), method=name, rng=0) for name in ("auto", "sobol"))
    assert (np.abs(own.value - exact) < 5 * own.standard_error).all()
    assert (gain * own.standard_error < sobol.standard_error).all()


def test_a_mean_in_four_dimensions_corrects_its_measure_too():
    estimate = ots.expectation(lambda *x: x[0], cube(4, lambda *x: np.exp(sum(x))), 256, rng=0)
    assert abs(estimate.value - 1 / (np.e - 1)) < 5 * estimate.standard_error < 1e-6


@pytest.mark.parametrize("name", ["continuous", "discontinuous"])
def test_kinks_and_jumps_along_the_axes_are_as_accurate_as_with_sobol(name):
    f = named_integrand(name, cube(2))
    own, sobol = (
        np.linalg.norm([ots.integrate(f, method=method, rng=s).standard_error for s in range(8)])
        for method in ("auto", "sobol")
    )
    assert own < 1.5 * sobol


@pytest.mark.parametrize(("d", "n"), [(2, 128), (3, 32)])
def test_the_fits_add_no_bias_and_keep_intervals_honest(d, n):
    def f(*x):
        return [np.cos(5 * sum(x)), np.abs(x[0] - x[1]), x[0] + x[1] < 0.8]

    exact, rng, runs = (
        np.array([wave([5] * d, 0, 1).real, 1 / 3, 0.32]),
        np.random.default_rng(0),
        80,
    )
    estimates = [ots.integrate(f, cube(d), n, rng=rng) for _ in range(runs)]
    errors = np.array([estimate.value - exact for estimate in estimates])
    assert (np.abs(errors.mean(axis=0)) < 4 * errors.std(axis=0) / runs**0.5).all()
    low, high = np.swapaxes([estimate.interval for estimate in estimates], 0, 1)
    assert 0.9 < np.mean((low < exact) & (exact < high)) < 0.99


@pytest.mark.parametrize(
    ("d", "method", "accuracy"), [(2, "auto", 1e-9), (4, "auto", 1e-7), (2, "hit-or-miss", 0.05)]
)
def test_complex_values(d, method, accuracy):
    estimate = ots.integrate(lambda *x: np.exp(3j * sum(x)), cube(d), 512, method=method, rng=0)
    assert abs(complex(estimate) - wave([3] * d, 0, 1)) < 4 * estimate.standard_error < 4 * accuracy
    low, high = estimate.interval
    assert low.real < high.real
    assert low.imag < high.imag


@pytest.mark.parametrize("d", [2, 3])
@pytest.mark.parametrize("height", [0, 1e-300, 1e300])
def test_the_scale_of_f_does_not_matter(d, height):
    estimate = ots.integrate(lambda *x: height * np.exp(x[0]), cube(d), 128, rng=0)
    assert estimate.value == pytest.approx(height * (np.e - 1), rel=1e-10, abs=0)


def test_a_narrow_gaussian_in_six_dimensions_is_fitted():
    estimate = ots.integrate(
        lambda *x: np.exp(-25 * np.square(np.array(x) - 0.4).sum(axis=0)), cube(6), rng=0
    )
    exact = (np.pi**0.5 / 10 * (erf(2) + erf(3))) ** 6
    assert abs(estimate.value - exact) < 5 * estimate.standard_error < 1e-6 * exact


def test_the_ridge_adds_no_bias_where_the_fit_is_nearly_exact():
    triangle = Target.polygon([(0, 0), (1, 0), (0, 1)])
    runs = [ots.integrate(lambda x, y: np.exp(x + y), triangle, 256, rng=s) for s in range(10)]
    assert sum(run.interval[0] < 1 < run.interval[1] for run in runs) >= 8
