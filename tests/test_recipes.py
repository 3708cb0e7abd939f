"""The results of docs/recipes.md, against closed forms and other libraries."""

from types import SimpleNamespace

import numpy as np
import pytest
import shapely
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from scipy.stats import kstest, norm, qmc

from tests.test_manual import ROOT, examples


@pytest.fixture(scope="module")
def page():
    pytest.importorskip("geopandas")
    names = {}
    exec("\n".join(examples(ROOT / "docs" / "recipes.md")), names)
    return SimpleNamespace(**names)


def test_the_distance_is_near_that_of_an_assignment(page):
    data = np.random.default_rng(0).normal(size=(500, 2)) + np.array([1, 0])
    draws = norm.ppf(qmc.Halton(2, seed=0).random(1000))
    cost = cdist(draws, data.repeat(2, axis=0), "sqeuclidean")
    assert page.distance == pytest.approx(cost[linear_sum_assignment(cost)].mean() ** 0.5, rel=0.01)


def test_ranks_are_those_of_a_normal_distribution(page):
    squares = (np.linalg.solve([[3, 0], [1, 1]], page.data.T) ** 2).sum(axis=0)
    assert np.abs(page.level - (1 - np.exp(-squares / 2))).mean() < 0.05
    assert kstest(page.level, "uniform").statistic < 2000**-0.5  # a cell's width
    inside = shapely.contains_xy(shapely.make_valid(shapely.Polygon(page.contour)), page.data)
    assert inside.mean() == pytest.approx(0.5, abs=0.03)
    assert np.linalg.norm(page.median) < 0.3


def test_interpolated_cells_shrink_and_never_overlap(page):
    np.testing.assert_allclose(shapely.area(page.cells), 0.25 / 300, rtol=1e-5)
    assert shapely.union_all(page.cells).area == pytest.approx(0.25)
    np.testing.assert_allclose(shapely.get_coordinates(shapely.centroid(page.cells)), page.centers)
    assert shapely.area(page.plan.cells).sum() == pytest.approx(1)


def test_the_fit_finds_the_rectangle(page):
    np.testing.assert_allclose(page.fit.x, [3, 2.5, 2, 0.5], atol=1e-4)
    assert page.fit.fun == pytest.approx((0.4**2 + 0.1**2) / 12)


def test_the_vortex_stays_steady(page):
    error = page.velocity - page.vortex(page.position)
    assert np.linalg.norm(error) < 0.15 * np.linalg.norm(page.velocity)
    assert (page.velocity**2).sum(axis=1).mean() == pytest.approx(0.5, rel=0.05)


def test_districts_hold_equal_populations(page):
    tracts, cells = page.tracts, page.districts.geometry.to_numpy()
    shares = shapely.area(shapely.intersection(cells[:, None], tracts.geometry.to_numpy())) / 1e6
    np.testing.assert_allclose(shares @ tracts.population, tracts.population.sum() / 7, rtol=1e-5)
    assert page.districts.crs == tracts.crs
