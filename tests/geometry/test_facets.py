import numpy as np
import pytest

from otsampling.geometry.facets import Facets, SurfaceMeasure, barycentric
from otsampling.geometry.nearest import NOWHERE, nearest
from tests.solids import cuboid

VERTICES, FACES = cuboid()
CUBE = Facets.indexed(VERTICES[FACES])
UNIFORM = SurfaceMeasure.on(CUBE, np.ones((12, 3)))


def test_the_root_holds_the_moments_about_the_lower_corner():
    # On the unit cube's surface, the means of x, x² and x³ are 1/2, 7/18 and 1/3.
    assert UNIFORM.totals[1].tolist() == pytest.approx((1, 1 / 2, 1 / 2, 1 / 2, 7 / 6))
    ramp = SurfaceMeasure.on(CUBE, CUBE.corners[..., 0] + 0.5)
    assert ramp.totals[1].tolist() == pytest.approx((1, 7 / 9, 1 / 2, 1 / 2, 2 / 3 + 7 / 9))


def test_the_nearest_point_of_a_cube_from_inside_and_outside():
    points = np.random.default_rng(0).uniform(-1, 1, (500, 3))
    expected, rows, axis = np.clip(points, -0.5, 0.5), np.arange(500), np.abs(points).argmax(axis=1)
    expected[rows, axis] = np.sign(points[rows, axis]) / 2
    facet, feet = nearest(UNIFORM, points, np.inf)
    np.testing.assert_allclose(feet, expected, atol=1e-14)
    shares = barycentric(CUBE.corners[facet], feet)
    np.testing.assert_allclose(np.einsum("nk,nkd->nd", shares, CUBE.corners[facet]), feet)
    out_of_reach = nearest(UNIFORM, points, 0.2)[0] == NOWHERE
    assert np.array_equal(out_of_reach, np.linalg.norm(points - expected, axis=1) > 0.2)


def test_facets_without_mass_are_passed_over():
    top = (CUBE.corners[..., 2] > 0).all(axis=1)
    measure = SurfaceMeasure.on(CUBE, np.tile(top[:, None], 3))
    feet = nearest(measure, np.array([[0.1, 0.2, -0.6]]), np.inf)[1]
    np.testing.assert_allclose(feet, [[0.1, 0.2, 0.5]])
