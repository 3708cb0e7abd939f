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
