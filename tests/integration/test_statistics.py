"""Rates, bias and coverage, against Gauss-Legendre rules on parallelograms."""

import numpy as np
import pytest
import shapely
from scipy import stats

import otsampling as ots
from otsampling import Target
from otsampling.integration.estimate import checked_method, integrand_on
from otsampling.integration.sums import sums_of
from otsampling.targets import function

# A parallelogram is a corner and its two sides.
SQUARE = [((0, 0), (1, 0), (0, 1))]
L_SHAPE = [((0, 0), (1, 0), (0, 0.4)), ((0, 0.4), (0.4, 0), (0, 0.6))]
CHEVRON = [((0, 0), (0.5, 0.5), (0, 0.4)), ((1, 0), (-0.5, 0.5), (0, 0.4))]
THIN = [((0, 0), (1, 0.7), (0, 0.003))]
ISLANDS = [
    ((0, 0), (0.5, 0), (0, 0.5)),
    ((0.8, 0.7), (0.2, 0), (0, 0.3)),
    ((0.7, 0.1), (0.1, 0), (0, 0.05)),
    ((0.1, 0.9), (0.03, 0), (0, 0.03)),
]


def region(parts, density=None):
    rings = [np.cumsum([corner, a, b, np.negative(a)], axis=0) for corner, a, b in parts]
    return Target.polygon(shapely.union_all(shapely.polygons(rings)), density=density)


def gauss(f, parts):
    roots, weights = np.polynomial.legendre.leggauss(60)
    u, v = (grid.ravel() for grid in np.meshgrid((roots + 1) / 2, (roots + 1) / 2))
    total = 0
    for corner, a, b in parts:
        values = f(*(corner + np.outer(u, a) + np.outer(v, b)).T)
        total += values @ np.outer(weights, weights).ravel() * abs(np.linalg.det([a, b])) / 4
    return total


def smooth(x, y=0.3):
    hill = np.exp(-9 * ((x - 0.43) ** 2 + (y - 0.58) ** 2))
    return np.array([np.exp(x + y / 2), np.cos(9 * x + 5 * y), hill, np.sin(7 * x * (1 + y))])


def bump(x, y):
    return np.exp(-((x - 0.4) ** 2 + (y - 0.6) ** 2) / 0.02)


def check_many_runs(f, cells, exact, runs=400):
    """Each integrand's mean error is chance, and in all they are covered 92 to 98% of the time."""
    rng = np.random.default_rng(0)
    estimates = [ots.integrate(f, cells, rng=rng, workers=1) for _ in range(runs)]
    errors = np.array([estimate.value - exact for estimate in estimates])
    assert (np.abs(errors.mean(axis=0)) < 4 * errors.std(axis=0) / runs**0.5).all()
    low, high = np.swapaxes([estimate.interval for estimate in estimates], 0, 1)
    assert 0.92 < np.mean((low < exact) & (exact < high)) < 0.98


@pytest.mark.parametrize(
    ("parts", "n"), [(SQUARE, 6), (SQUARE, 48), (L_SHAPE, 24), (THIN, 32), (ISLANDS, 32)]
)
def test_intervals_are_honest(parts, n):
    cells = ots.sample(n, region(parts), rng=0)
    check_many_runs(smooth, cells, gauss(smooth, parts))


@pytest.mark.parametrize("density", [lambda x, y: 1 + 3 * x + y, [[1, 3], [2, 0.5]]])
def test_intervals_are_honest_with_an_importance_density(density):
    square = Target.mesh([(0, 0), (1, 0), (1, 1), (0, 1)], [(0, 1, 2, 3)], density=density)
    check_many_runs(smooth, ots.sample(24, square, rng=0), gauss(smooth, SQUARE))


def check_one_long_run(f, target, n, exact, runs=400):
    """`check_many_runs` for means, where cutting cells along a density for each run is too slow."""
    method = checked_method("ot", 3, 8 * runs, 0, 1)
    sums = sums_of(map(integrand_on(f, target, method, mean=True), method.rules(target, n)))
    errors = sums.integral - np.outer(sums.measure, exact)
    assert (np.abs(errors.mean(axis=0)) < 4 * errors.std(axis=0) / len(errors) ** 0.5).all()
    errors = errors.reshape(runs, 8, -1)
    scores = errors.mean(axis=1) / errors.std(axis=1, ddof=1) * 8**0.5
    assert 0.92 < np.mean(np.abs(scores) < stats.t.ppf(0.975, 7)) < 0.98


def test_intervals_are_honest_under_a_density_with_tails():
    exact = gauss(lambda x, y: smooth(x, y) * bump(x, y), SQUARE) / gauss(bump, SQUARE)
    check_one_long_run(smooth, region(SQUARE, bump), 50, exact)


def test_intervals_are_honest_where_the_only_error_is_at_a_jump_of_the_density():
    disc = region(SQUARE, lambda x, y: np.hypot(x - 0.5, y - 0.5) < 0.3)
    check_one_long_run(lambda x, y: [x, y, x * y, (x - y) ** 2], disc, 32, [0.5, 0.5, 0.25, 0.045])


def test_long_cells_in_tails_and_cusps_are_split():
    line = Target.box([-6], [6], density=stats.norm.pdf)
    cusp = Target.polygon([(x, x**3) for x in np.linspace(0, 1, 30)] + [(1, 0)])
    for target in (line, cusp):
        cells, means = ots.sample(1000, target, rng=0), []
        for seed in range(32):
            nodes, weights = ots.cubature(cells, rng=seed)
            weights *= target.given_density(nodes)
            means.append(np.average(np.cos(2 * nodes[:, 0]), weights=weights))
        for where in (target, cells):
            split = ots.expectation(lambda *x: np.cos(2 * x[0]), where, 1000, replicates=32, rng=0)
            assert split.evaluations == 32_000
            assert split.standard_error < stats.sem(means) / 5


def test_intervals_are_honest_on_a_line():
    exact = gauss(lambda x, y: smooth(x), SQUARE)
    check_many_runs(smooth, ots.sample(16, Target.box([0], [1]), rng=0), exact)


def test_the_fit_does_not_amplify_the_pale_rim_of_an_image():
    radius = np.hypot(*(np.indices((200, 200)) - 99.5))
    image = np.select([radius < 90, radius < 91], [1, 0.02])
    cells = ots.sample(512, Target.box((0, 0), (1, 1), density=image), rng=0)
    fitted, plain = (
        ots.integrate(lambda x, y: 1 + x, cells, degree=degree, replicates=400, rng=0)
        for degree in (3, None)
    )
    assert fitted.standard_error < plain.standard_error
    assert abs(fitted.value - 1.5 * (image > 0).mean()) < 4 * fitted.standard_error


def test_cells_of_unequal_masses_add_no_bias():
    cells = ots.power_diagram(np.random.default_rng(0).random((30, 2)) ** 2)
    estimate = ots.integrate(smooth, cells, replicates=1500, rng=0)
    assert (np.abs(estimate.value - gauss(smooth, SQUARE)) < 4 * estimate.standard_error).all()


def test_a_mean_uses_the_density_itself_and_not_its_approximation(monkeypatch):
    monkeypatch.setitem(function.TOLERANCE, 3, 1.0)
    monkeypatch.setitem(function._SURVEY, 3, 0.4)
    monkeypatch.setattr(function, "_around_features", lambda _, corners, parent: (corners, parent))
    monkeypatch.setattr(function, "_BUDGETS", [(0, 1.0)])
    target = region(SQUARE, bump)
    points = np.random.default_rng(0).random((1000, 2))
    assert np.abs(target.pdf(points) - bump(*points.T) / gauss(bump, SQUARE)).mean() > 0.1
    estimate = ots.expectation(smooth, target, 1024, replicates=64, rng=0)
    exact = gauss(lambda x, y: smooth(x, y) * bump(x, y), SQUARE) / gauss(bump, SQUARE)
    assert (np.abs(estimate.value - exact) < 4 * estimate.standard_error).all()
    assert estimate.standard_error.max() < 1e-3


@pytest.mark.parametrize("degree", [None, 1, 2, 3])
@pytest.mark.parametrize("target", [None, Target.box([0], [1])])
def test_the_rate_of_each_degree(degree, target):
    """A residual of order hᵏ⁺¹ in each of n independent cells, where h = n^(−1/d)."""
    sizes = [128, 512, 2048]
    study = ots.convergence(smooth, target, sizes=sizes, methods="ot", degree=degree, rng=0)
    rate = 0.5 + ((degree or 0) + 1) / (2 if target is None else 1)
    # Cells at the border extrapolate. They make a larger error, which falls a little faster.
    assert -0.15 < -study.slopes["ot"] - rate < 0.55


@pytest.mark.parametrize(("parts", "gain"), [(SQUARE, 100), (CHEVRON, 1000)])
def test_smooth_integrands_are_far_more_accurate_than_with_sobol(parts, gain):
    def error(method):
        estimate = ots.integrate(smooth, region(parts), 4096, method=method, replicates=48, rng=0)
        assert (np.abs(estimate.value - gauss(smooth, parts)) < 5 * estimate.standard_error).all()
        return estimate.standard_error

    assert (error("sobol") / error("ot")).min() > gain


def test_an_indicator_is_about_as_accurate_as_with_sobol():
    def discs(x, y):
        return [np.hypot(x - 0.43, y - 0.58) < radius for radius in np.linspace(0.2, 0.4, 12)]

    ot, sobol = (
        ots.integrate(discs, n=4096, method=method, replicates=24, rng=0).standard_error
        for method in ("ot", "sobol")
    )
    assert np.linalg.norm(ot) < 1.4 * np.linalg.norm(sobol)
