import numpy as np
import pytest
from scipy import stats

import otsampling as ots

PAIR = stats.multivariate_normal([1, 2], [[2, 0.6], [0.6, 1]])


@pytest.mark.parametrize(
    ("f", "distribution", "exact", "accuracy"),
    [
        (np.square, stats.norm(2, 3), 13, 1e-7),
        (np.square, stats.Normal(mu=2, sigma=3), 13, 1e-7),
        (np.square, stats.poisson(3), 12, 1e-3),
        (np.log, stats.gamma(1), -np.euler_gamma, 1e-7),
        (lambda x: np.exp(1j * x), stats.norm(1), np.exp(1j - 0.5), 1e-7),
        (np.multiply, PAIR, 2.6, 1e-5),
        (np.multiply, [stats.expon(scale=2), stats.beta(2, 6)], 0.5, 1e-5),
        (lambda *x: np.square(sum(x)), [stats.norm()] * 4, 4, 0.01),
    ],
)
def test_means_under_distributions(f, distribution, exact, accuracy):
    estimate = ots.expectation(f, distribution, rng=0)
    assert abs(estimate.value - exact) < 5 * estimate.standard_error < 5 * accuracy * abs(exact)


def test_an_integral_over_the_whole_plane():
    estimate = ots.integrate(lambda x, y: np.exp(-(x**2) - y**2), PAIR, rtol=1e-4, rng=0)
    assert estimate.value == pytest.approx(np.pi, rel=1e-4)


@pytest.mark.parametrize(
    ("distribution", "exact"), [(stats.beta(0.5, 0.5), -2 * np.log(2)), (stats.uniform(), -1)]
)
def test_f_is_not_evaluated_at_an_end_of_the_support(distribution, exact):
    for seed in range(8):
        estimate = ots.expectation(lambda x: np.log(1 - x), distribution, 8192, rng=seed)
        assert estimate.value == pytest.approx(exact, abs=1e-6)


def test_correlated_variables_may_have_very_different_units():
    scales = np.array([1, 1e8, 1e-8])
    covariance = np.outer(scales, scales) * (1 + np.eye(3)) / 2
    normal = stats.multivariate_normal(cov=covariance, allow_singular=True)
    estimate = ots.expectation(lambda *x: np.square(x), normal, 256, rng=0)
    assert estimate.value / scales**2 == pytest.approx(1, rel=0.02)


def test_a_bad_value_is_reported_at_the_distributions_own_point():
    with pytest.raises(ValueError, match=r"^the integrand f must be finite, but it is nan at \(-"):
        ots.expectation(np.log, stats.norm(), rng=0)
