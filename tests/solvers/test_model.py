"""Crossings against closed forms, and the model's maximum against a dense solve."""

import numpy as np
import pytest
import shapely
from scipy.optimize import minimize

from otsampling import Target
from otsampling._threads import Workers
from otsampling.power.sites import arrange
from otsampling.solvers import interior_point
from otsampling.solvers.crossings import find_crossings
from otsampling.solvers.draws import Draws
from otsampling.solvers.transport import first_dual
from tests.domains import ISLANDS, scattered


def voronoi(outline, points, masses):
    """The dual at equal weights, its crossings, and the site of each point."""
    target, points = Target.polygon(outline), np.asarray(points, float)
    with Workers(1) as pool:
        sites = arrange(target, points, pool)
        dual = first_dual(target, sites, masses / np.sum(masses), np.zeros(len(points)), pool)
        return dual, find_crossings(dual, Draws(target, len(points))), sites.site_of


@pytest.mark.parametrize("masses", [(1, 2), (1, 1)], ids=["solved", "unsolved"])
def test_the_slack_is_the_change_of_weight_that_carries_a_border_over_the_gap(masses):
    shores = shapely.box(0, 0, 1, 1) | shapely.box(3, 0, 5, 1)
    dual, crossings, site_of = voronoi(shores, [[0.5, 0.5], [4, 0.5]], masses)
    records, scale = crossings.records, dual.tessellation.target.frame.scale
    assert len(records) == 2
    # The border is at x = 2.25, and moves by δ / (2 × 3.5). The draws lie just behind the shore.
    for taker, way in zip(site_of, (3 - 2.25, 2.25 - 1), strict=True):
        (slack,) = records["slack"][records["taker"] == taker]
        assert slack * scale**2 == pytest.approx(7 * way, abs=7 * 0.005)


def test_a_square_has_no_crossings():
    assert len(voronoi(shapely.box(0, 0, 1, 1), scattered(50), np.ones(50))[1].records) == 0


def dense_model(dual, crossings):
    """g·x − x·Lx / 2 − Σ k max(xᵢ − xⱼ − t, 0)² / 2, as a function; and its maximum."""
    rows, records, edges = np.eye(len(dual.wanted)), crossings.records, crossings.edges
    borders = rows[edges.first] - rows[edges.second]
    laplacian = borders.T @ (edges.conductance[:, None] * borders)
    across, k = rows[records["taker"]] - rows[records["donor"]], records["conductance"]

    def loss(x):
        depth = np.maximum(across @ x - records["slack"], 0)
        value = x @ laplacian @ x / 2 + k @ depth**2 / 2 - dual.gradient @ x
        return value, laplacian @ x + across.T @ (k * depth) - dual.gradient

    best = minimize(loss, 0 * rows[0], jac=True, method="BFGS", options={"gtol": 1e-10})
    assert np.abs(best.jac).max() < 1e-6
    return lambda x: -loss(x)[0], best.x


@pytest.fixture(params=range(3))
def problem(request):
    rng = np.random.default_rng(request.param)
    points = rng.random((60, 2))
    points = points[shapely.contains_xy(ISLANDS, points)]
    dual, crossings, _ = voronoi(ISLANDS, points, rng.uniform(1, 2, len(points)))
    assert dual.disconnected(1e-6)
    return dual, crossings


def test_the_interior_point_method_converges_to_the_maximum(problem, monkeypatch):
    monkeypatch.setattr(interior_point, "_WORST", 1e-7)
    value, best = dense_model(*problem)
    found = interior_point.maximize(*problem, problem[0].gradient, 1e-10)
    assert found.gain == pytest.approx(value(best), rel=1e-5)
    assert value(found.change) == pytest.approx(value(best), rel=1e-5)


def test_its_early_stop_keeps_the_distance_within_two_percent(problem):
    (value, best), dual = dense_model(*problem), problem[0]
    found = interior_point.maximize(*problem, dual.gradient, 0.05)
    assert value(found.change) > 0.8 * value(best)
    assert (dual.value + found.gain) ** 0.5 == pytest.approx(
        (dual.value + value(best)) ** 0.5, rel=0.02
    )
