import numpy as np
import pytest
import shapely

import otsampling as ots
from otsampling._threads import Workers
from otsampling.power.interval.initialization import IntervalInitialization
from otsampling.power.interval.tessellation import IntervalTessellation
from otsampling.samplers.projection import Support
from otsampling.solvers.draws import Draws
from otsampling.solvers.dual import Dual
from otsampling.targets.interval import Interval

DENSITIES = [None, [0, 2, 0, 0, 1, 5, 0], lambda x: np.maximum(np.sin(14 * x), 0)]
GRID = (np.arange(200_000) + 0.5) / 200_000 - 0.5


def build(density, periodic, sites, weights=None):
    sites = np.array(sites, dtype=float)[:, None]
    weights = np.zeros(len(sites)) if weights is None else weights
    target = Interval(-0.5, 0.5, density, periodic)  # the working frame is the user's
    return IntervalTessellation(target, sites, weights, Workers(1))


def solve(diagram, masses):
    return IntervalInitialization().exact(diagram, masses)


def brute_force(diagram):
    offsets = GRID[:, None] - diagram.sites[:, 0]
    if diagram.target.periodic:
        offsets -= np.round(offsets)
    owner = (offsets**2 - diagram.weights).argmin(axis=1)
    assert (diagram.locate(GRID[:, None], diagram.workers) == owner).mean() > 0.9999
    offset = offsets[np.arange(len(GRID)), owner]
    mass = diagram.target.pdf(GRID) / len(GRID)
    return [np.bincount(owner, mass * offset**k, len(diagram.sites)) for k in range(3)]


def check(diagram):
    mass, moment, cost = brute_force(diagram)
    assert diagram.integrate().mass == pytest.approx(mass, abs=5e-5)
    assert diagram.integrate().moment[:, 0] == pytest.approx(moment, abs=5e-5)
    assert diagram.integrate().cost == pytest.approx(cost, abs=5e-5)
    lengths = np.bincount(diagram.locate(GRID[:, None], diagram.workers), None, len(mass))
    assert shapely.length(diagram.shapes(mass)) == pytest.approx(lengths / len(GRID), abs=2e-5)
    owner, corners, density = next(diagram.fragments())
    pieces = np.diff(corners[:, :, 0])[:, 0] * density.mean(axis=1)
    centres = corners.mean(axis=1)[:, 0] - diagram.sites[owner, 0]
    assert np.bincount(owner, pieces, len(mass)) == pytest.approx(diagram.integrate().mass)
    assert np.bincount(owner, pieces * centres, len(mass)) == pytest.approx(moment, abs=5e-5)


@pytest.mark.parametrize("density", DENSITIES)
@pytest.mark.parametrize("periodic", [False, True])
@pytest.mark.parametrize("n", [1, 2, 3, 12])
def test_cells_and_transport_agree_with_brute_force(density, periodic, n):
    rng = np.random.default_rng(n)
    diagram = build(density, periodic, rng.uniform(-0.8, 0.8, n), rng.random(n) / 20)
    check(diagram)
    masses = rng.dirichlet(np.ones(n))
    solved = solve(diagram, masses)
    assert solved.integrate().mass == pytest.approx(masses, abs=1e-13)
    check(solved)


@pytest.mark.parametrize("periodic", [False, True])
def test_masses_are_exact_between_sites_too_close_for_weights(periodic):
    sites = np.sort(np.random.default_rng(0).random(100_000)) ** 3 - 0.5
    sites = np.unique(sites)
    solved = solve(build([1, 0, 3], periodic, sites), np.full(len(sites), 1 / len(sites)))
    assert np.abs(solved.integrate().mass * len(sites) - 1).max() < 1e-9


@pytest.mark.parametrize("periodic", [False, True])
def test_conductances_are_derivatives_of_the_masses(periodic):
    diagram = build(lambda x: 2 + np.sin(5 * x), periodic, [0.3, -0.4, 0.1, -0.1])
    step = np.array([1, -2, 0.5, 3]) * 1e-8
    first, second, conductance, _ = diagram.integrate().edges
    flow = conductance * (step[first] - step[second])
    change = np.bincount(first, flow, 4) - np.bincount(second, flow, 4)
    assert (first < second).all()
    assert diagram.update(step).integrate().mass - diagram.integrate().mass == pytest.approx(
        change, rel=1e-3
    )


def test_goals_in_a_gap_are_projected_into_their_own_cell():
    masses = np.array([0.3, 0.45, 0.25])
    diagram = solve(build([1, 0, 1], False, [-0.4, 0, 0.4]), masses)
    support = Support(Dual(diagram, masses), Draws(diagram.target, 3))
    barycenters = diagram.sites + diagram.integrate().moment / masses[:, None]
    kept, spanning, beyond = support.allowed(np.array([[-0.45], [0], [0.7]]), barycenters)[:, 0]
    assert (kept, beyond) == pytest.approx([-0.45, 5 / 12])
    assert 1 / 6 <= spanning < 1 / 6 + 1e-3  # the nearest draw to a barycenter in the gap


@pytest.mark.parametrize("solver", ["newton", "gradient"])
def test_transport_to_the_unit_interval_matches_the_closed_form(solver):
    x = np.random.default_rng(0).random(2000)
    result = ots.transport(x, ots.Target.box([0], [1]), solver=solver, tol=1e-9)
    middles = (np.argsort(np.argsort(x)) + 0.5) / len(x)
    assert result.barycenters[:, 0] == pytest.approx(middles, abs=1e-13)
    assert result.wasserstein**2 == pytest.approx(
        np.mean((x - middles) ** 2) + 1 / 12 / len(x) ** 2
    )


@pytest.mark.parametrize("density", DENSITIES)
@pytest.mark.parametrize("periodic", [False, True])
@pytest.mark.parametrize("n", [1, 2, 7, 300])
def test_samples_are_inside_with_equal_masses(density, periodic, n):
    target = ots.Target.box([3], [4], density=density, periodic=periodic)
    result = ots.sample(n, target, rng=n)
    assert result.masses == pytest.approx(1 / n, rel=1e-6)
    assert (target.pdf(result.points) > 0).all()


def test_an_unpolished_sample_sits_at_the_means_between_quantiles():
    points = ots.sample(
        20, ots.Target.box([0], [1], density=lambda x: x), rng=0, polish=False
    ).points
    borders = np.sqrt(np.arange(21) / 20)
    assert np.sort(points[:, 0]) == pytest.approx(20 * 2 / 3 * np.diff(borders**3), abs=1e-3)


@pytest.mark.parametrize("solver", ["newton", "gradient"])
def test_a_tolerance_beyond_float64_is_reported(solver):
    target = ots.Target.box([0], [1], density=[1, 0, 0, 3])
    with pytest.raises(ots.ConvergenceError, match="float64"):
        ots.transport(np.random.default_rng(0).random(1000), target, solver=solver, tol=1e-17)
