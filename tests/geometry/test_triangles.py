import numba
import numpy as np
import pytest
import shapely

from otsampling.geometry.measure import Scratch, Walls, integrate
from otsampling.geometry.triangles import Triangles
from tests.domains import HOLED_L, scattered
from tests.geometry.polygons import convex, moments, records


def density(x, y):
    return 1 + 2 * x + 3 * y


CORNERS = shapely.get_coordinates(shapely.constrained_delaunay_triangles(HOLED_L))
CORNERS = CORNERS.reshape(-1, 4, 2)[:, :3]
TRIANGLES = Triangles.indexed(CORNERS, density(*CORNERS.T).T)


@numba.njit
def run_integral(scratch, count, walls, triangles):
    return integrate(scratch, count, 0.0, 0.0, walls, triangles, None)


def test_points_are_found_in_their_triangles():
    points = scattered(2000)
    values, depth = TRIANGLES.at(points)
    inside = shapely.contains_xy(HOLED_L, points)
    assert np.array_equal(depth > 0, inside)
    np.testing.assert_allclose(values[inside], density(*points[inside].T))


@pytest.mark.parametrize("seed", range(6))
def test_a_polygon_is_integrated_over_its_intersection_with_the_triangles(seed):
    polygon = records(convex(seed))
    scratch = Scratch.sized(len(polygon), TRIANGLES)
    scratch.polygon[: len(polygon)] = polygon
    found = run_integral(scratch, len(polygon), Walls(2.0, 2.0, False, False), TRIANGLES)
    np.testing.assert_allclose(found, moments(convex(seed) & HOLED_L, density), rtol=1e-11)
