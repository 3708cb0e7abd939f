"""Densities that are tiny, underflow or jump to zero inside their domain."""

from functools import cache

import numpy as np
import pytest
from scipy import stats

import otsampling as ots
from otsampling import Target

OCTAHEDRON = (
    np.vstack([np.eye(3), -np.eye(3)]),
    [(x, y, z) for x in (0, 3) for y in (1, 4) for z in (2, 5)],
)


def gaussian(sigma):
    return lambda *x: np.prod(stats.norm.pdf(x, 0.5, sigma), axis=0)


def lobe(x, y, z):
    """Von Mises-Fisher, with κ = 1000."""
    return 1000 / (2 * np.pi) * np.exp(1000 * ((x + 2 * y + 2 * z) / 3 - 1))


def normal(*x):
    return np.exp(-np.square(x).sum(axis=0) / 2)


def cube(d, density, periodic=False):
    return Target.box([0] * d, [1] * d, density=density, periodic=periodic)


def tip(x, y, z):
    """The octahedron has the area 4√3 (1 − z) dz at the height z."""
    return np.exp(1000 * (z - 1)) * 1e6 / (4 * np.sqrt(3))


# A density of integral 1, and what makes its target.
PEAKS = {
    "interval": (gaussian(0.01), lambda p: cube(1, p)),
    "beta": (stats.beta(5000, 5000).pdf, lambda p: cube(1, p)),
    "square": (gaussian(0.01), lambda p: cube(2, p)),
    "square, no underflow": (gaussian(0.02), lambda p: cube(2, p)),
    "torus": (gaussian(0.01), lambda p: cube(2, p, periodic=True)),
    "triangle": (gaussian(0.01), lambda p: Target.polygon([(0, 0), (2, 0), (0, 1.5)], density=p)),
    "sphere": (lobe, lambda p: Target.sphere(density=p)),
    "hemisphere": (lobe, lambda p: Target.sphere(hemisphere=True, density=p)),
    "surface": (tip, lambda p: Target.mesh(*OCTAHEDRON, density=p)),
    "3-D box": (gaussian(0.01), lambda p: cube(3, p)),
    "6-D box": (gaussian(0.05), lambda p: cube(6, p)),
}


@cache
def peak(name):
    density, make = PEAKS[name]
    return density, make(density)


def check(estimate, exact, accuracy):
    assert np.all(np.abs(estimate.value - exact) < 5 * estimate.standard_error)
    assert np.all(estimate.standard_error < accuracy * np.abs(exact))


@pytest.mark.parametrize("name", PEAKS)
def test_a_peak_hides_neither_itself_nor_the_rest_of_the_domain(name):
    p, target = peak(name)
    ot = 5e-3 if target.intrinsic_dimension < 3 else 0.02
    others = [("sobol", 0.03), ("hit-or-miss", 0.1)] * (name != "surface")
    for method, accuracy in [("ot", ot), ("random", 0.04), *others]:
        estimate = ots.integrate(lambda *x: [p(*x), p(*x) + 1], target, method=method, rng=0)
        check(estimate, np.array([1, 1 + target.area]), accuracy)


@pytest.mark.parametrize(("name", "rules"), [("interval", 100), ("square", 8), ("sphere", 8)])
def test_the_cells_of_a_peak_reach_the_whole_domain(name, rules):
    p, target = peak(name)
    cells = ots.sample(256, target, rng=0)
    check(ots.integrate(lambda *x: p(*x) + 1, cells, rng=0), 1 + target.area, 0.02)
    sums = []
    for seed in range(rules):
        nodes, weights = ots.cubature(cells, degree=None, rng=seed)
        assert (cells.locate(nodes) == np.arange(256)).all()
        sums.append([weights @ p(*nodes.T), weights.sum()])
    error = np.abs(np.mean(sums, axis=0) - [1, target.area])
    assert (error < 5 * stats.sem(sums)).all()
    assert (error < [0.02, 0.5 * target.area]).all()


def test_the_area_under_an_underflowing_density_has_no_bias():
    check(ots.integrate(lambda x, y: 1, peak("square")[1], 256, replicates=1000, rng=0), 1, 1e-3)


@pytest.mark.parametrize(
    ("make", "area"),
    [
        (lambda: cube(1, [1e-9, 1, 0, 1e-30]), 0.75),
        (lambda: cube(2, [[1e-9, 1], [0, 1e-320]]), 0.75),
        (lambda: Target.mesh(*OCTAHEDRON, density=[1e-9, 1e-9, 1, 1e-9, 1e-9, 1e-9]), 4 * 3**0.5),
        (lambda: cube(2, lambda x, y: np.where(np.hypot(x - 0.3, y - 0.4) < 0.05, 1e-9, 1)), 1),
    ],
)
@pytest.mark.parametrize("method", ["ot", "random"])
def test_faint_bins_pixels_faces_and_spots_count_in_full(make, area, method):
    estimate = ots.integrate(lambda *x: 1, make(), method=method, replicates=32, rng=0)
    check(estimate, area, 0.01)


@pytest.mark.parametrize(
    ("density", "area"),
    [
        (lambda x, y: gaussian(0.03)(x, y) * (x > 0.47), 0.53),
        (lambda x, y: (gaussian(0.003)(x, y) + 1) * (x > 0.3), 0.7),
        (lambda x, y: np.where(x > 0.3, np.exp(-0.1 / (x - 0.3)), 0), 0.7),
    ],
)
def test_a_true_zero_still_ends_the_support(density, area):
    def one(x, y):
        assert (x > 1 - area).all()
        return np.ones(len(x))

    check(ots.integrate(one, cube(2, density), rng=0), area, 0.01)


def test_an_entropy_survives_underflow():
    p, target = peak("square")
    entropy = ots.integrate(lambda x, y: -p(x, y) * np.log(p(x, y)), target, rng=0)
    check(entropy, np.log(2 * np.pi * np.e * 1e-4), 1e-3)
    with pytest.raises(ValueError, match="must be finite"):
        ots.integrate(lambda x, y: np.log(x - 0.5), target, rng=0)


def test_the_mean_under_a_lobe():
    target = peak("sphere")[1]
    for where in (target, ots.sample(1024, target, rng=0)):
        check(ots.expectation(lambda x, y, z: (x + 2 * y + 2 * z) / 3, where, rng=0), 0.999, 1e-6)


@pytest.mark.parametrize(("d", "accuracy"), [(1, 1e-8), (2, 1e-4)])
def test_the_cells_of_a_sample_give_a_variance_as_well_as_the_target(d, accuracy):
    target = Target.box([-30] * d, [30] * d, density=normal)
    own, given = (
        ots.expectation(lambda *x: x[0] ** 2, where, replicates=32, rng=0)
        for where in (target, ots.sample(1024, target, rng=0))
    )
    check(own, 1, accuracy)
    check(given, 1, accuracy)
    assert given.standard_error < 3 * own.standard_error


def test_cells_far_from_their_sites_are_kept():
    cells = ots.transport(2 + 0.1 * np.random.default_rng(0).random((300, 2)) ** 3)
    check(ots.integrate(lambda x, y: np.exp(x), cells, rng=0), np.e - 1, 1e-6)


@pytest.mark.parametrize(("height", "width"), [(1e305, 1e5), (1e-305, 1e-20)])
def test_the_scale_of_a_density_does_not_matter_to_a_mean(height, width):
    target = Target.box([0], [width], density=lambda x: height * (1 + x / width))
    check(ots.expectation(lambda x: x, target, rng=0), 5 / 9 * width, 1e-9)


@pytest.mark.parametrize(
    ("make", "area"),
    [
        (lambda: cube(2, lambda x, y: np.hypot(x - 0.5, y - 0.5) < 0.3), 0.09 * np.pi),
        (lambda: Target.sphere(density=lambda x, y, z: z > 0.9), 0.2 * np.pi),
    ],
)
def test_each_cell_at_a_jump_has_a_node_of_its_own(make, area):
    cells, areas = ots.sample(200, make(), rng=0), []
    for seed in range(8):
        nodes, weights = ots.cubature(cells, rng=seed)
        assert len(np.unique(nodes, axis=0)) == np.count_nonzero(weights) == 200
        assert (cells.locate(nodes) == np.arange(200)).all()
        assert cells.target.contains(nodes).all()
        areas.append(weights.sum())
    assert abs(np.mean(areas) - area) < 5 * stats.sem(areas)


def test_nodes_drawn_again_add_no_bias():
    """The approximation misses the slits, so three draws in ten fall outside the support."""
    target = cube(1, lambda x: 1 + 0 * x)
    target.function = lambda x: (1000 * x) % 1 > 0.3
    cells = ots.power_diagram(np.linspace(0, 1, 200)[:, None], None, target)
    for degree in (None, 3):
        rules = [ots.cubature(cells, degree=degree, rng=seed) for seed in range(100)]
        areas = [weights.sum() for _, weights in rules]
        assert abs(np.mean(areas) - 0.7) < 4 * stats.sem(areas) < 0.03


def test_a_cut_and_an_underflow_together_are_refused_where_they_matter():
    one_sided = Target.box([-1], [100], density=stats.halfnorm.pdf)
    halved = Target.box((0, 0), (1, 1), density=lambda x, y: gaussian(0.01)(x - 0.1, y) * (x > 0.5))
    for target in (one_sided, halved):
        with pytest.raises(ValueError, match="put the cut in the target's domain"):
            ots.integrate(lambda x, *_: 1 + 0 * x, target, 256, rng=0)
    assert ots.integrate(stats.halfnorm.pdf, one_sided, rng=0).value == pytest.approx(1, rel=1e-2)
    mended = Target.box([0], [100], density=stats.halfnorm.pdf)
    assert ots.integrate(lambda x: 1 + 0 * x, mended, rng=0).value == pytest.approx(100, rel=1e-2)
