"""Far sites, ties, coarse-to-fine solving and refilling."""

import hard
import numpy as np
import pytest
import shapely

from otsampling import ConvergenceError, Target, power_diagram, transport
from otsampling._threads import Workers
from otsampling.power.sites import arrange
from otsampling.solvers.refill import refilled
from otsampling.solvers.transport import first_dual
from tests.domains import ISLANDS, SQUARE, scattered
from tests.oracle import check_transport, oracle_masses
from tests.solids import cuboid


def test_raw_ages_and_incomes_are_ranked_on_the_disc():
    rng, disc = np.random.default_rng(0), shapely.Point(0, 0).buffer(1)
    people = np.c_[rng.uniform(18, 80, 10_000), rng.lognormal(10.5, 0.7, 10_000)]
    np.testing.assert_allclose(transport(people, disc).masses, 1e-4, rtol=1.001e-6)


@pytest.mark.parametrize(("scale", "offset"), [(1, 1e6), (1e5, 0), (300, -1e7)])
def test_shifting_and_scaling_all_sites_changes_no_cell(scale, offset):
    sites = scattered(1000)
    near, far = transport(sites), transport(scale * sites + offset)
    np.testing.assert_allclose(far.masses, 1e-3, rtol=1.001e-6)
    np.testing.assert_allclose(far.barycenters, near.barycenters, atol=1e-6)
    # Each cell costs its own variance, and the squared distance from its barycenter to its site.
    variance = near.cost - near.masses @ ((near.barycenters - sites) ** 2).sum(axis=1)
    travel = ((near.barycenters - far.points) ** 2).sum(axis=1).mean()
    assert far.wasserstein**2 == pytest.approx(variance + travel, rel=1e-6)


def test_far_sites_take_their_own_weights_back():
    sites = 40 * scattered(100) + 100
    solved = transport(sites)
    np.testing.assert_allclose(oracle_masses(sites, solved.power_weights, SQUARE), 0.01, rtol=1e-5)
    assert len(transport(sites, initial_weights=solved.power_weights, tol=1e-5).history) == 1


def test_two_boxes_far_apart():
    boxes, sites = SQUARE | shapely.box(1000, 700, 1000.6, 700.5), scattered(5000)
    sites[3846:] = sites[3846:] * (0.6, 0.5) + (1000, 700)
    np.testing.assert_allclose(transport(sites, boxes).masses, 1 / 5000, rtol=1.001e-6)


def test_a_face_of_ties_is_named_as_the_cause():
    # The border is a level plane. Just under the top face, the upper cell has 1/6; on it, none.
    with pytest.raises(ConvergenceError, match="split a flat face") as caught:
        transport([[0, 0, 0.5], [0, 0, -0.5]], Target.mesh(*cuboid()), masses=[1, 9])
    assert len(caught.value.result.history) < 200


@pytest.mark.parametrize("name", hard.TRANSPORTS)
def test_hard_transports_take_few_steps(name):
    arguments = hard.TRANSPORTS[name](400)
    result = transport(**arguments, max_iterations=100)
    shares = arguments.get("masses", np.ones(400))
    np.testing.assert_allclose(result.masses, shares / shares.sum(), rtol=1.001e-6)


def test_multiscale_finds_the_same_transport(target):
    sites = hard.clusters(100, np.random.default_rng(0))
    result = transport(sites, target, solver="multiscale")
    check_transport(result)
    assert result.wasserstein == pytest.approx(transport(sites, target).wasserstein, rel=1e-8)


@pytest.mark.parametrize("make", [hard.dashes, lambda: hard.crates(8), lambda: hard.bricks(4)])
def test_multiscale_serves_intervals_surfaces_and_solids(make):
    target = make()
    sites = np.random.default_rng(0).random((60, target.dimension))
    result = transport(sites, target, solver="multiscale")
    np.testing.assert_allclose(result.masses, 1 / 60, rtol=1.001e-6)
    assert result.wasserstein == pytest.approx(transport(sites, target).wasserstein, rel=1e-8)


def test_coarser_problems_remove_most_of_the_error_in_one_entry():
    history = transport(hard.clusters(1000, np.random.default_rng(0)), solver="multiscale").history
    assert history.l1_error[1] < history.l1_error[0] / 2


@pytest.mark.parametrize("kept", [1, 20, 70])
@pytest.mark.parametrize("outline", [SQUARE, ISLANDS], ids=["square", "islands"])
def test_refilling_gives_every_site_a_cell(outline, kept):
    target, points = Target.polygon(outline), scattered(80)
    weights = -10.0 * (np.arange(80) >= kept)
    assert np.count_nonzero(power_diagram(points, weights, target).masses) <= kept
    with Workers(1) as pool:
        sites = arrange(target, points, pool)
        dual = refilled(first_dual(target, sites, np.full(80, 1 / 80), weights, pool), 20)
    weights = dual.tessellation.weights[sites.site_of] * target.frame.scale**2
    assert oracle_masses(points, weights, outline).min() >= 1e-3 / 80
