"""Sampling scattered and concentrated targets: the log is true, and parts get good counts."""

from functools import cache, partial

import hard
import numpy as np
import pytest
from scipy import ndimage
from scipy.spatial import KDTree

from otsampling import Target, read_target, sample, transport
from otsampling.samplers.sample import sample_points
from otsampling.solvers.dual import Dual
from tests.solids import cuboid, joined

KINDS = hard.PLANAR | hard.SURFACES
KINDS |= {
    "lettering": partial(hard.lettering, 6),
    "scan": partial(hard.scan, 5),
    "maze": partial(hard.maze, 9),
    "islands": partial(hard.islands, 60),
    "population": partial(hard.population, 120),
    "stars": partial(hard.stars, 60),
    "crates": partial(hard.crates, 30),
    "bricks": partial(hard.bricks, 6),
    "dashes": hard.dashes,
}


@cache
def made(kind):
    return KINDS[kind]()


def check_log(n, target, **options):
    steps = []
    result = sample(n, target, rng=0, callback=steps.append, **options)
    true = [
        transport(step.points, target, initial_weights=step.power_weights, tol=1e-4).wasserstein
        for step in steps
    ]
    np.testing.assert_allclose(result.history.wasserstein / true, 1, rtol=0, atol=0.02)
    np.testing.assert_allclose(result.masses, 1 / n, rtol=1.001e-6)


@pytest.mark.parametrize("n", [12, 300])
@pytest.mark.parametrize("kind", KINDS)
def test_every_logged_distance_is_that_of_its_points(kind, n):
    check_log(min(n, 60) if kind == "tube" else n, made(kind))  # its diagrams are slow


@pytest.mark.parametrize("kind", ["islands", "hot_spot"])
def test_the_log_is_true_from_a_random_start(kind):
    check_log(100, made(kind), init="random", iterations=5)


def test_the_log_is_true_on_norway(data):
    check_log(3000, read_target(data / "geo" / "norway.geojson"))


def with_fixed_counts(n, target, moves=10):
    """W₂ after Lloyd's moves from the sampler's own start, with each site kept on its part."""
    lower, upper = np.reshape(target.bounds, (2, 2))
    lattice = lower + (upper - lower) * (np.moveaxis(np.indices((500, 500)), 0, 2) + 0.5) / 500
    parts = ndimage.label(target.pdf(lattice.reshape(-1, 2)).reshape(500, 500) > 0)[0]
    # A third coordinate keeps the parts further apart than any two points of one.
    places = np.c_[lattice[parts > 0], 10 * (upper - lower).max() * parts[parts > 0]]
    result, tree = sample(n, target, rng=0, iterations=0, tol=1e-3), KDTree(places)
    own = places[KDTree(places[:, :2]).query(result.points)[1], 2]
    for _ in range(moves):
        points = places[tree.query(np.c_[result.barycenters, own])[1], :2]
        result = transport(points, target, tol=1e-3)
    return result.wasserstein


@pytest.mark.parametrize(("kind", "n"), [("lettering", 400), ("islands", 300)])
def test_sites_change_parts_where_that_lowers_the_distance(kind, n):
    assert sample(n, made(kind), rng=0).wasserstein <= 0.9 * with_fixed_counts(n, made(kind))


@pytest.mark.parametrize(
    ("make", "n", "before"), [(hard.lettering, 3000, 0.005443), (hard.islands, 1000, 0.010267)]
)
def test_the_distance_is_a_tenth_below_that_of_version_0_1(make, n, before):
    assert sample(n, make(), rng=0).wasserstein <= 0.9 * before


def test_the_last_moves_do_not_raise_the_distance_on_peaks():
    distances = sample(300, made("peaks"), rng=0).history.wasserstein
    assert distances[-1] <= 1.05 * distances[-5:].min()


@pytest.fixture
def diagrams(monkeypatch):
    """Gains an entry for each diagram that a solver makes from another."""
    calls, at = [], Dual.at
    monkeypatch.setattr(Dual, "at", lambda *arguments: calls.append(1) or at(*arguments))
    return calls


@pytest.mark.parametrize("kind", ["islands", "hot_spot", "crates", "dashes"])
def test_points_alone_are_the_same_and_take_fewer_diagrams(kind, diagrams):
    points = sample_points(100, made(kind), rng=0)
    alone = len(diagrams)
    np.testing.assert_array_equal(points, sample(100, made(kind), rng=0).points)
    assert alone < len(diagrams) - alone


def test_the_faces_of_touching_cubes_take_few_diagrams(diagrams):
    cubes = joined(*(cuboid(center=center) for center in np.ndindex(4, 4, 4)))
    result = sample(300, Target.mesh(*cubes), rng=0)
    np.testing.assert_allclose(result.masses, 1 / 300, rtol=1.001e-6)
    assert len(diagrams) < 500
