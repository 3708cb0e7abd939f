import numpy as np
import pytest
from scipy import stats
from scipy.integrate import qmc_quad

import otsampling as ots


@pytest.mark.parametrize("d", [1, 2, 3])
def test_every_point_is_uniform(d):
    """Barycenters would fail this: they keep away from the sides."""
    engine = ots.OTEngine(d, rng=0)
    firsts = np.array([engine.random(5)[0] for _ in range(1500)])
    assert ((firsts > 0) & (firsts < 1)).all()
    counts = np.histogramdd(firsts, 3, [(0, 1)] * d)[0]
    assert stats.chisquare(counts.ravel()).pvalue > 1e-3
    assert stats.kstest(firsts[:, 0], "uniform").pvalue > 1e-3


@pytest.mark.parametrize("d", [1, 2, 3])
def test_qmc_quad_is_unbiased_and_beats_independent_points(d):
    value, error = qmc_quad(
        lambda x: np.exp(x.sum(axis=0)),
        np.zeros(d),
        np.ones(d),
        n_estimates=200,
        n_points=256,
        qrng=ots.OTEngine(d, rng=0),
    )
    independent = (((np.e**2 - 1) / 2) ** d - (np.e - 1) ** (2 * d)) ** 0.5 / (200 * 256) ** 0.5
    assert abs(value - (np.e - 1) ** d) < 4 * error
    assert error < independent / 5


def test_normal_points():
    covariance = np.array([[1, 0.5], [0.5, 2]])
    normal = stats.qmc.MultivariateNormalQMC([1, -1], covariance, engine=ots.OTEngine(2, rng=0))
    points = normal.random(4000)
    assert points.mean(axis=0) == pytest.approx([1, -1], abs=0.008)
    assert np.cov(points.T) == pytest.approx(covariance, abs=0.03)


@pytest.mark.parametrize("d", [1, 2, 3])
def test_calls_differ_and_reset_repeats_them(d):
    engine = ots.OTEngine(d, rng=0)
    first = engine.random(5)
    assert not np.isin(engine.random(5), first).any()
    assert engine.random(0).shape == (0, d)
    assert engine.num_generated == 10
    assert np.array_equal(engine.reset().random(5), first)
    assert np.array_equal(ots.OTEngine(d, seed=0).random(5), first)


def test_bad_arguments_are_refused():
    with pytest.raises(ValueError, match="d must"):
        ots.OTEngine(0)
    with pytest.raises(ValueError, match="only one"):
        ots.OTEngine(2, rng=0, seed=0)
    with pytest.raises(ValueError, match="n must"):
        ots.OTEngine(2).random(-1)
    with pytest.raises(ValueError, match="scramble must"):
        ots.OTEngine(2, scramble=False)


def test_scipy_distributions_draw_one_point_from_each_quantile():
    values = stats.Normal().sample((4, 3), rng=ots.OTEngine(1, rng=0))
    quarters = np.sort(np.floor(4 * stats.norm.cdf(values)), axis=0)
    assert (np.arange(4) == quarters.T).all()


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: ots.OTEngine(2, rng=rng).random(8),
        lambda rng: ots.sample_many(2, 8, rng=rng),
        lambda rng: ots.sample(8, rng=rng).points,
    ],
)
def test_a_random_state_is_a_seed_that_advances(draw):
    state = np.random.RandomState(0)
    first = draw(state)
    assert np.array_equal(draw(np.random.RandomState(0)), first)
    assert not np.array_equal(draw(state), first)


def test_a_seed_sequence_gives_the_same_engine_twice():
    seed = np.random.SeedSequence(0)
    assert np.array_equal(ots.OTEngine(1, rng=seed).random(4), ots.OTEngine(1, rng=seed).random(4))
