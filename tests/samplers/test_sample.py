import numpy as np
import pytest
import shapely
from scipy.spatial.distance import pdist

from otsampling import Target, read_target, sample, save, transport
from tests.domains import HOLED_L, ISLANDS, TORUS, scattered
from tests.oracle import check_transport


def check_sample(result, count, masses=None):
    """The right number of points, inside the support, with cells of the right masses."""
    assert result.points.shape == (count, 2)
    assert (result.target.pdf(result.points) > 0).all()
    if not result.target.periodic:
        assert shapely.contains_xy(result.target.outline, result.points).all()
    check_transport(result, masses)


@pytest.mark.parametrize("count", [1, 2, 3, 40, 700])
def test_every_kind_of_target(target, count):
    check_sample(sample(count, target, rng=count), count)


@pytest.mark.parametrize(
    "options", [{"method": "lloyd"}, {"solver": "gradient", "iterations": 3}, {"init": "random"}]
)
def test_every_method(target, options):
    check_sample(sample(30, target, rng=0, **options), 30)


def test_lloyd_reaches_the_energies_that_other_solvers_agree_on():
    history = sample(1024, init=scattered(1024), method="lloyd", iterations=50).history
    energies = 1024 * history.wasserstein**2
    assert len(energies) == 51
    assert energies[[10, 50]] == pytest.approx([0.167478, 0.164058], abs=3e-6)
    assert (np.diff(energies) < 0).all()


def test_a_lloyd_move_goes_to_the_barycenters():
    moved = sample(50, init=scattered(50), method="lloyd", iterations=1, tol=1e-10)
    np.testing.assert_allclose(moved.points, transport(scattered(50), tol=1e-10).barycenters)


@pytest.mark.parametrize(("count", "energy"), [(1024, 0.1654), (16384, 0.1651)])
def test_the_default_reaches_its_energy_in_about_ten_moves(count, energy):
    result, relaxed = sample(count, rng=0), sample(count, rng=0, polish=False)
    assert 0.160375 < count * relaxed.wasserstein**2 <= energy
    assert count * result.wasserstein**2 <= energy
    assert len(relaxed.history) <= 11
    assert len(result.history) <= len(relaxed.history) + (4 if count < 2048 else 0)
    assert result.wasserstein == pytest.approx(transport(result.points).wasserstein, rel=1e-9)


def test_the_classic_pipeline(meshes, tmp_path):
    crescent, seen = read_target(meshes / "crescent.obj"), []
    options = {"solver": "gradient", "iterations": 10, "callback": seen.append}
    result = sample(256, crescent, init=scattered(256), **options)
    check_sample(result, 256)
    assert (seen[0].points == scattered(256)).all()
    assert (seen[-1].points == result.points).all()
    assert (result.history.mass_error <= 1e-6).all()
    assert (np.diff(result.history.wasserstein) < 0).all()
    assert 256 * result.wasserstein**2 / crescent.area < 0.2
    save(result, tmp_path / "crescent.svg")
    assert (tmp_path / "crescent.svg").read_text().count("<circle") == 256


@pytest.mark.parametrize("method", ["lloyd", "accelerated"])
@pytest.mark.parametrize("moves", [0, 1, 25])
def test_iterations_is_the_number_of_moves(method, moves):
    assert len(sample(60, rng=0, method=method, iterations=moves).history) == moves + 1


def test_a_thin_domain_gets_exactly_its_points():
    ribbon = shapely.LineString([(0, 0), (1, 1), (2, 0.3), (0.5, -1)]).buffer(5e-4)
    check_sample(sample(4000, ribbon, rng=0), 4000)


def test_a_barycenter_in_a_hole_is_not_returned():
    ring = shapely.Point(0, 0).buffer(1) - shapely.Point(0, 0).buffer(0.95)
    for count in 1, 2, 5:
        check_sample(sample(count, ring, rng=0), count)


def test_points_follow_the_density_and_avoid_its_zeros():
    target = Target.box((0, 0), (3, 1), density=np.array([[1, 0, 3]]))
    counts = np.bincount(sample(2000, target, rng=0).points[:, 0].astype(int))
    assert counts[1] == 0
    assert abs(counts[0] - 500) <= 3


@pytest.mark.parametrize("method", ["lloyd", "accelerated"])
@pytest.mark.parametrize("domain", [HOLED_L, ISLANDS, TORUS], ids=["holed", "islands", "torus"])
def test_init_fixed_and_masses_work_together(domain, method):
    start, masses = scattered(80), np.random.default_rng(1).uniform(1, 5, 80)
    fixed = np.arange(80) % 8 == 0
    result = sample(80, domain, init=start, fixed=fixed, masses=masses, method=method)
    check_transport(result, masses)
    assert (result.points[fixed] == start[fixed]).all()
    assert (result.target.pdf(result.points[~fixed]) > 0).all()
    assert result.wasserstein < 0.8 * transport(start, domain, masses=masses).wasserstein
    assert (start == scattered(80)).all()


def test_coincident_starts_are_moved_apart():
    result = sample(50, init=np.full((50, 2), 0.5), rng=0)
    check_sample(result, 50)
    assert pdist(result.points).min() > 0.08


def test_far_from_the_origin_the_rounded_points_are_those_solved_for():
    check_sample(sample(500, Target.box((1e9, 1e9), (1e9 + 1, 1e9 + 1)), rng=0), 500)


def test_points_come_in_random_order():
    steps = np.linalg.norm(np.diff(sample(2000, rng=0).points, axis=0), axis=1)
    assert steps.mean() == pytest.approx(0.5214, abs=0.02)  # as between independent points


def test_seeds_and_generators():
    first = sample(50, rng=7).points
    assert (sample(50, rng=np.random.default_rng(7)).points == first).all()
    assert (sample(50, rng=8).points != first).all()


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("n", {"n": 0}),
        ("n", {"n": 2.5}),
        ("n", {"n": 10**12}),
        ("rng", {"rng": "seed"}),
        ("init", {"init": "grid"}),
        ("init", {"init": scattered(4)}),
        ("fixed", {"fixed": [True, False, False]}),
        ("fixed", {"init": scattered(3), "fixed": [0, 1, 2]}),
        ("masses", {"masses": [1, 2]}),
        ("method", {"method": "fast"}),
        ("method", {"method": "accelerated", "solver": "gradient"}),
        ("iterations", {"iterations": -1}),
        ("polish", {"polish": "yes"}),
    ],
)
def test_bad_arguments_are_named(name, options):
    with pytest.raises(ValueError, match=f"^{name} "):
        sample(**{"n": 3} | options)
