"""The blue noise of the default sampler on the torus, with and without its polish."""

import operator

import numpy as np
import pytest
from scipy.spatial import KDTree

import otsampling as ots
from benchmarks.blue_noise import SEEDS, TORUS, lowest_frequency, targets, traces


def band_power(points, size):
    """The mean of |F|² / n up to half the points' own frequency, by direct sums."""
    limit = (len(points) / np.prod(size)) ** (1 / len(size)) / 2 * (1 + 1e-12)
    axes = [np.arange(-int(limit * side), int(limit * side) + 1) / side for side in size]
    waves = [np.exp(-2j * np.pi * np.outer(*pair)) for pair in zip(axes, points.T, strict=True)]
    sums = np.einsum(",".join(f"{axis}n" for axis in "ijk"[: len(size)]), *waves)
    radius = np.linalg.norm(np.meshgrid(*axes, indexing="ij"), axis=0)
    return np.mean(np.abs(sums)[(radius > 0) & (radius <= limit)] ** 2) / len(points)


@pytest.mark.parametrize("n", [1024, 4096])
@pytest.mark.parametrize("kind", ["polished", "unpolished"])
def test_torus_meets_the_blue_noise_targets(kind, n):
    polish = None if kind == "polished" else False
    results = [ots.sample(n, TORUS, rng=seed, polish=polish) for seed in SEEDS]
    figures = ots.analysis.summary(results)._asdict() | traces(results, lowest_frequency(kind, n))
    limits = targets(kind, n)
    if kind == "polished":
        del limits["slowdown"]  # a wall time, which only the benchmark can measure
    for name, (sign, limit) in limits.items():
        assert {"≥": operator.ge, "≤": operator.le}[sign](figures[name], limit), name


@pytest.mark.parametrize(("n", "size"), [(4096, (1, 1, 1)), (700, (3, 1, 0.5))])
def test_a_periodic_box_in_space_is_polished_by_default(n, size):
    points = ots.sample(n, ots.Target.box((0, 0, 0), size, periodic=True), rng=0).points
    least = KDTree(points, boxsize=size).query(points, [2])[0].min()
    assert least >= 0.85 * (np.prod(size) / n) ** (1 / 3)
    assert band_power(points, size) <= 1e-12


def test_the_start_leaves_no_axis_or_grid():
    results = [ots.sample(16384, TORUS, rng=seed, polish=False) for seed in SEEDS]
    found, limits = traces(results, 0), targets("unpolished", 16384)
    assert found["axes"] <= limits["axes"][1]
    assert found["peak"] <= limits["peak"][1]


def test_that_check_sees_a_jittered_grid():
    grid = np.indices((32, 32)).reshape(2, -1).T + 0.5
    starts = (grid + np.random.default_rng(0).uniform(-0.3, 0.3, (4, 1024, 2))) / 32
    found = traces([ots.sample(1024, TORUS, init=init, polish=False) for init in starts], 0)
    assert found["peak"] > 8


@pytest.mark.parametrize(
    ("n", "lower", "size"),
    [(50, (0, 0), (1, 1)), (700, (-3, 10), (7, 1)), (700, (0, 0), (2e-9, 3e-9))],
)
def test_polish_silences_the_band_on_any_torus(n, lower, size):
    torus = ots.Target.box(lower, np.add(lower, size), periodic=True)
    result = ots.sample(n, torus, rng=0)
    assert band_power(result.points, size) < 1e-12
    assert ((result.points >= lower) & (result.points < np.add(lower, size))).all()
    np.testing.assert_allclose(
        ots.power_diagram(result.points, result.power_weights, torus).masses, 1 / n, rtol=1e-6
    )


@pytest.mark.parametrize("n", [1, 2, 3, 4, 8, 16, 20])
def test_polish_keeps_a_handful_of_points_even(n):
    polished, plain = (ots.sample(n, TORUS, rng=0, polish=polish) for polish in (True, False))
    assert polished.wasserstein == pytest.approx(plain.wasserstein, rel=0.01)
    assert n < 4 or band_power(polished.points, (1, 1)) < 1e-6


def test_workers_do_not_change_the_bits_when_the_sums_are_split():
    one, two = (ots.sample(6001, TORUS, rng=0, workers=workers).points for workers in (1, 2))
    assert np.array_equal(one, two)
    assert band_power(one, (1, 1)) < 1e-12


@pytest.mark.parametrize("options", [{"iterations": 12}, {"method": "lloyd"}])
def test_chosen_moves_are_polished_only_on_request(options):
    assert band_power(ots.sample(200, TORUS, rng=0, **options).points, (1, 1)) > 1e-4
    assert band_power(ots.sample(200, TORUS, rng=0, polish=True, **options).points, (1, 1)) < 1e-12


@pytest.mark.parametrize(
    "options",
    [
        {"iterations": 0},
        {"target": TORUS, "masses": [1, 2]},
        {"target": TORUS, "init": [(0.1, 0.2), (0.5, 0.6)], "fixed": [True, False]},
    ],
)
def test_polish_is_refused_where_it_would_undo_the_request(options):
    with pytest.raises(ValueError, match="polish needs"):
        ots.sample(2, polish=True, **options)
