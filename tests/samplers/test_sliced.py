import numpy as np
import pytest
from scipy import stats

import otsampling as ots
from benchmarks.sliced import ball_energy
from otsampling.samplers import sliced
from otsampling.samplers.quantiles import make_slices


@pytest.mark.parametrize(("d", "reference"), [(2, 7.37e-6), (4, 3.02e-5), (8, 4.72e-5)])
def test_ball_reaches_the_energy_of_the_reference_program(d, reference):
    points = ots.sample_sliced(1024, d, shape="ball", rng=0)
    assert np.linalg.norm(points, axis=1).max() < 1
    assert ball_energy(points) <= 1.02 * reference


def test_cube_has_low_discrepancy():
    assert stats.qmc.discrepancy(ots.sample_sliced(1024, 4, rng=0)) <= 5e-5


@pytest.mark.parametrize("d", [3, 20, 70])
def test_cube_is_a_latin_hypercube_that_beats_a_random_one(d):
    points = ots.sample_sliced(200, d, rng=0, polish=False)
    assert np.array_equal(np.sort(points.T), np.tile((np.arange(200) + 0.5) / 200, (d, 1)))
    pairs = np.triu_indices(d, 1)
    assert np.corrcoef(points.T)[pairs].std() < 0.4 / np.sqrt(200)  # 1 / √n at random


def test_ball_in_twenty_dimensions_beats_random_points():
    points = ots.sample_sliced(256, 20, shape="ball", rng=0)
    random = stats.uniform_direction(22).rvs(256, random_state=0)[:, :20]
    assert np.linalg.norm(points, axis=1).max() < 1
    assert ball_energy(points) < 0.5 * ball_energy(random)


def test_cube_quantiles_match_sorted_random_projections():
    rng = np.random.default_rng(0)
    slices = make_slices("cube", 40, 3, rng)
    projections = slices.directions[0] @ (rng.random((3, 100_000)) - 0.5)
    expected = np.quantile(projections, (np.arange(40) + 0.5) / 40, axis=1).T
    assert slices.quantiles[0] == pytest.approx(expected, abs=6e-3)


@pytest.mark.parametrize("shape", ["cube", "ball"])
@pytest.mark.parametrize(("n", "d"), [(1, 1), (1, 5), (2, 2), (3, 7), (5, 1)])
def test_tiny_sets_are_centred(shape, n, d):
    points = ots.sample_sliced(n, d, shape=shape, rng=0)
    assert points.shape == (n, d)
    assert points.mean(axis=0) == pytest.approx(0.5 if shape == "cube" else 0, abs=0.01)


def test_workers_do_not_change_the_bits_of_a_large_set(monkeypatch):
    monkeypatch.setattr(sliced, "_STEPS", 100)
    one, two = (ots.sample_sliced(9000, 3, shape="ball", rng=4, workers=w) for w in (1, 2))
    assert np.array_equal(one, two)
    assert ball_energy(one) < 5e-6  # 4e-5 at random


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"n": 0}, "n must"),
        ({"d": 2.5}, "d must"),
        ({"d": 10**6}, "d is too large"),
        ({"n": 10**7, "d": 100}, "n × d is too large"),
        ({"shape": "sphere"}, "shape must"),
        ({"polish": "no"}, "polish must"),
        ({"rng": -1}, "rng must"),
        ({"workers": 0}, "workers must"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        ots.sample_sliced(**{"n": 10, "d": 3, **arguments})


def test_sample_points_to_slices_for_a_box_beyond_three_dimensions():
    with pytest.raises(ValueError, match="sample_sliced"):
        ots.sample(10, ots.Target.box([0] * 4, [1] * 4))


@pytest.mark.parametrize(("n", "d"), [(1024, 6), (100, 2), (64, 200)])
def test_shells_of_equal_volume_hold_one_point_each(n, d):
    volumes = np.linalg.norm(ots.sample_sliced(n, d, shape="ball", rng=0), axis=1) ** d
    assert np.array_equal(np.sort(np.floor(n * volumes)), np.arange(n))
