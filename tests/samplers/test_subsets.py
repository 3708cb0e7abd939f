"""Progressive points and classes, against their stated figures and against independent runs."""

import numpy as np
import pytest
import shapely
from scipy.spatial import KDTree

import otsampling as ots
from otsampling.samplers import farthest
from otsampling.samplers.classes import class_points
from otsampling.samplers.sample import sample_points

TORUS = ots.Target.box((0, 0), (1, 1), periodic=True)
TARGETS = {
    "interval": lambda: ots.Target.box([0], [1]),
    "islands": lambda: ots.Target.polygon(shapely.box(0, 0, 1, 1) | shapely.box(2, 0, 2.6, 0.7)),
    "image": lambda: ots.Target.box((0, 0), (1, 1), density=np.array([[0.0, 1], [4, 9]])),
    "sphere": ots.Target.sphere,
    "cube": lambda: ots.Target.box((0, 0, 0), (1, 1, 1)),
}


def measures(points):
    """n·W₂², δ̄ and δ on the torus."""
    count = len(points)
    spacings = KDTree(points, boxsize=1).query(points, [2])[0] / (2 / 3**0.5 / count) ** 0.5
    energy = count * ots.transport(points, TORUS, tol=1e-3).wasserstein ** 2
    return energy, spacings.mean(), spacings.min()


def assert_solved(result):
    assert result.target.contains(result.points).all()
    diagram = ots.power_diagram(result.points, result.power_weights, result.target)
    np.testing.assert_allclose(diagram.masses, 1 / len(result.points), rtol=2e-6)


def test_every_prefix_on_the_torus_is_evenly_spread():
    points = ots.sample(512, TORUS, rng=0, progressive=True).points
    energy, mean, least = np.transpose([measures(points[:k]) for k in range(32, 513)])
    assert energy.max() <= 0.21
    assert energy[-1] <= 0.185
    assert mean.min() >= 0.78
    assert least.min() >= 0.55


@pytest.mark.parametrize("name", TARGETS)
def test_prefixes_and_classes_are_near_sets_of_their_own_size_on_any_target(name):
    target = TARGETS[name]()
    whole = ots.sample(200, target, rng=0, progressive=True)
    classes = ots.sample_classes([60, 140], target, rng=0)
    for result in whole, *classes:
        assert_solved(result)
    sets = [whole.points[:45], whole.points[:110], *(each.points for each in classes)]
    # No sequence stays near the lattice of a line, and one point too many must cross a gap.
    slack = {"interval": 4, "islands": 2}.get(name, 1.35)
    bounds = slack, slack, 1.2, 1.2, 1.2
    for points, bound in zip([*sets, np.concatenate(sets[2:])], bounds, strict=True):
        best = ots.sample(len(points), target, rng=0).wasserstein
        assert ots.transport(points, target).wasserstein < bound * best


def test_every_prefix_gives_an_island_its_share():
    points = sample_points(400, TARGETS["islands"](), rng=0, progressive=True)
    excess = np.cumsum((points[:, 0] > 1.5) - 0.42 / 1.42)
    assert np.abs(excess).max() < 4  # independent points would stray by 10


def test_the_logged_distances_of_progressive_points_are_true():
    steps = []
    result = ots.sample(300, rng=0, progressive=True, callback=steps.append)
    true = [ots.transport(step.points).wasserstein for step in steps]
    np.testing.assert_allclose(result.history.wasserstein, true, rtol=0.02)


def test_a_progressive_set_is_extended_through_fixed_points():
    first = sample_points(64, TORUS, rng=0, progressive=True)
    start = np.vstack([first, np.random.default_rng(0).random((192, 2))])
    result = ots.sample(256, TORUS, init=start, fixed=np.arange(256) < 64, progressive=True)
    np.testing.assert_array_equal(result.points[:64], first)
    assert measures(result.points[:128])[0] < 0.25


@pytest.mark.parametrize("period", [None, np.array([1.0, 0.0, 1.0])])
def test_without_shares_farthest_point_order_is_that_of_the_definition(period, monkeypatch):
    monkeypatch.setitem(farthest._SLACK, 3, np.inf)
    rng = np.random.default_rng(0)
    points, scale = rng.random((150, 3)) - 0.5, rng.uniform(0.5, 2, 150)
    gaps, expected = np.full(150, 10.0), []
    chosen = farthest.farthest_first(points, scale, gaps, period, 150)
    for _ in points:
        expected.append(np.argmax(gaps * scale))
        apart = points - points[expected[-1]]
        apart -= 0 if period is None else period * np.rint(apart)
        gaps = np.minimum(gaps, (apart**2).sum(axis=1))
    np.testing.assert_array_equal(chosen, expected)


@pytest.mark.parametrize("seed", [0, 1])
def test_three_classes_and_their_union_are_blue_noise(seed):
    classes = [each.points for each in ots.sample_classes([512] * 3, TORUS, rng=seed)]
    for points in *classes, np.concatenate(classes):
        energy, mean, least = measures(points)
        assert energy <= 0.170
        assert mean >= 0.85
        assert least >= 0.6


def test_classes_follow_their_own_densities_and_avoid_one_another():
    ramps = lambda x, y: x, lambda x, y: 1 - x  # their mixture is uniform
    targets = [ots.Target.box((0, 0), (1, 1), density=ramp) for ramp in ramps]
    classes = ots.sample_classes([400, 400], targets, rng=0)
    for result, mean in zip(classes, (2 / 3, 1 / 3), strict=True):
        assert_solved(result)
        assert result.points[:, 0].mean() == pytest.approx(mean, abs=0.005)
    union = np.concatenate([each.points for each in classes])
    assert KDTree(union).query(union, [2])[0].min() > 0.6 * (2 / 3**0.5 / 800) ** 0.5
    assert 800 * ots.transport(union).wasserstein ** 2 < 0.185


def test_bits_depend_neither_on_threads_nor_on_the_last_solve():
    results = ots.sample_classes([1, 40, 9], rng=3, workers=1)
    for result, points in zip(results, class_points([1, 40, 9], rng=3, workers=3), strict=True):
        np.testing.assert_array_equal(result.points, points)
    for n in 1, 2, 17, 90:
        np.testing.assert_array_equal(
            ots.sample(n, rng=3, progressive=True, workers=1).points,
            sample_points(n, rng=3, progressive=True, workers=3),
        )


@pytest.mark.parametrize(
    ("counts", "target", "message"),
    [
        (5, None, "a list with a number for each class"),
        ([], None, "a list with a number for each class"),
        ([5, 0], None, "each of counts"),
        ([5, [2, 3]], None, "each of counts"),
        ([5, 5], [None], "one target, or 2"),
        ([5, 5], [None, TORUS], "different domains"),
        ([5, 5], [None, shapely.box(1, 0, 2, 1)], "different domains"),
    ],
)
def test_bad_classes_are_refused(counts, target, message):
    with pytest.raises(ValueError, match=message):
        ots.sample_classes(counts, target)


def test_progressive_points_are_not_polished():
    with pytest.raises(ValueError, match="leave polish out"):
        ots.sample(50, progressive=True, polish=True)
