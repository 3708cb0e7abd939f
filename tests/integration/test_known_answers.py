"""Integrals whose values are known in closed form, or from SciPy's adaptive quadrature."""

import numpy as np
import pytest
from scipy import stats
from scipy.integrate import quad

import otsampling as ots
from otsampling import Target

METHODS = ["ot", "random", "sobol", "hit-or-miss"]


def check(estimate, exact, accuracy):
    assert abs(estimate.value - exact) < 5 * estimate.standard_error < 5 * accuracy * abs(exact)


def test_a_parabola_is_exact():
    check(ots.integrate(lambda x: x**2 + 2 * x, Target.box([0], [3]), rng=0), 18, 1e-13)


def test_crude_intervals_cover_a_parabola():
    target, rng = Target.box([0], [3]), np.random.default_rng(0)
    runs = [
        ots.integrate(lambda x: x**2 + 2 * x, target, 64, method="random", rng=rng).interval
        for _ in range(600)
    ]
    assert 0.92 < np.mean([low < 18 < high for low, high in runs]) < 0.98


def test_square_roots():
    check(ots.integrate(lambda x: np.sqrt(1 - x**2), Target.box([-1], [1]), rng=0), np.pi / 2, 1e-5)
    check(ots.integrate(np.sqrt, Target.box([0], [1]), rng=0), 2 / 3, 1e-5)


@pytest.mark.parametrize(("method", "accuracy"), [("ot", 1e-8), ("random", 1e-3), ("sobol", 1e-5)])
def test_a_sine_with_an_importance_density(method, accuracy):
    target = Target.box([0], [1], density=lambda x: 6 * x * (1 - x))
    estimate = ots.integrate(lambda x: np.sin(np.pi * x), target, method=method, rng=0)
    check(estimate, 2 / np.pi, accuracy)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("density", [None, stats.norm(0.5, 0.05).pdf])
def test_the_tail_of_a_beta_distribution(method, density):
    beta, target = stats.beta(50, 50), Target.box([0], [0.55], density=density)
    assert beta.cdf(0.55) == pytest.approx(0.8413478)
    estimate = ots.integrate(beta.pdf, target, method=method, rng=1)
    check(estimate, beta.cdf(0.55), 1e-4 if method == "ot" else 0.04)


def test_a_quadratic_on_a_rectangle_is_exact():
    check(ots.integrate(lambda x, y: 2 * x**2 + y**2, Target.box((0, 0), (2, 1)), rng=0), 6, 1e-13)


def test_an_ab_test():
    a, b = stats.beta(13, 89), stats.beta(20, 82)
    exact = quad(lambda x: a.pdf(x) * b.sf(x), 0, 1, epsabs=1e-13)[0]

    def joint(x, y):
        return a.pdf(x) * b.pdf(y)

    for density, accuracy in [(None, 0.03), (joint, 1e-4)]:
        triangle = Target.polygon([(0, 0), (1, 1), (0, 1)], density=density)
        check(ots.integrate(joint, triangle, rng=0), exact, accuracy)


@pytest.mark.parametrize("density", [None, lambda x, y, z: z])
@pytest.mark.parametrize("power", [1, 20])
def test_lobes_on_the_hemisphere(density, power):
    sky = Target.sphere(hemisphere=True, density=density)
    check(ots.integrate(lambda x, y, z: z**power, sky, rng=0), 2 * np.pi / (power + 1), 1e-4)


@pytest.mark.parametrize(("method", "accuracy"), [("ot", 1e-6), ("sobol", 1e-3), ("random", 0.02)])
def test_an_exponential_on_the_sphere(method, accuracy):
    estimate = ots.integrate(
        lambda x, y, z: np.exp((2 * x + y - 2 * z) / 3), Target.sphere(), 1023, method=method, rng=0
    )
    check(estimate, 4 * np.pi * np.sinh(1), accuracy)


def test_cells_on_the_sphere_give_unit_directions_and_solid_angles():
    cells = ots.sample(300, Target.sphere(), rng=0)
    assert np.linalg.norm(ots.cubature(cells, rng=0)[0], axis=1) == pytest.approx(1, abs=1e-14)
    check(ots.integrate(lambda x, y, z: np.exp(x), cells, rng=0), 4 * np.pi * np.sinh(1), 1e-4)


@pytest.mark.parametrize("method", ["ot", "random"])
def test_the_surface_of_an_octahedron(method):
    faces = [(x, y, z) for x in (0, 3) for y in (1, 4) for z in (2, 5)]
    surface = Target.mesh(10 * np.vstack([np.eye(3), -np.eye(3)]), faces)
    estimate = ots.integrate(lambda x, y, z: x**2, surface, 400, method=method, rng=0)
    check(estimate, 4e4 * np.sqrt(3) / 6, 2e-3 if method == "ot" else 0.05)


@pytest.mark.parametrize("density", [None, lambda *x: np.exp(sum(x)) * (1 + x[0] * x[1])])
@pytest.mark.parametrize("method", ["ot", "sobol", "random"])
def test_a_box_of_four_dimensions(method, density):
    box = Target.box([0] * 4, [1, 2, 1, 1], density=density)
    estimate = ots.integrate(lambda *x: np.exp(sum(x)), box, 256, method=method, rng=0)
    check(estimate, (np.e - 1) ** 3 * (np.e**2 - 1), 0.03 if method == "random" else 0.01)


@pytest.mark.parametrize("method", METHODS)
def test_moments_of_a_normal_distribution(method):
    target = Target.box((-8, -8), (8, 8), density=lambda x, y: 7 * np.exp(-(x**2 + y**2) / 2))
    estimate = ots.expectation(lambda x, y: [x**2, np.cos(x + y), 1], target, method=method, rng=0)
    assert (np.abs(estimate.value - [1, np.exp(-1), 1]) < 5 * estimate.standard_error).all()
    assert estimate.standard_error.max() < {"ot": 1e-3, "hit-or-miss": 0.1}.get(method, 0.03)
