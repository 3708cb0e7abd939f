import numba
import numpy as np
import pytest
import shapely

from otsampling.geometry.polygon import CORNER, SIDE, Linear, cut, integrate_linear
from tests.geometry.polygons import convex, moments, records


@numba.njit
def run_cut(polygon, normal_x, normal_y, offset, out):
    return cut(polygon, len(polygon), normal_x, normal_y, offset, 99, out)


@numba.njit
def run_integral(polygon, density, sides):
    return integrate_linear(polygon, len(polygon), density, sides)


@pytest.mark.parametrize("seed", range(8))
def test_a_cut_is_the_intersection_with_a_half_plane_and_labels_the_new_side(seed):
    shape, normal = convex(seed), np.array([np.cos(seed), np.sin(seed)])
    on, along = shapely.get_coordinates(shape.centroid)[0], normal[::-1] * (-1, 1)
    half_plane = shapely.Polygon([on + 9 * along, on - 9 * normal, on - 9 * along])
    out = np.empty(20, CORNER)
    kept = out[: run_cut(records(shape), *normal, normal @ on, out)]
    xy = np.column_stack([kept["x"], kept["y"]])
    assert (shapely.Polygon(xy) ^ (shape & half_plane)).area < 1e-14
    (new,) = np.flatnonzero(kept["label"] == 99)
    assert xy.take([new, new + 1], 0, mode="wrap") @ normal == pytest.approx(normal @ on)


@pytest.mark.parametrize(("offset", "share"), [(-1.0, 0), (2.0, 1)])
def test_a_line_that_misses_keeps_all_or_nothing(offset, share):
    polygon = records(convex(0))
    assert run_cut(polygon, 1.0, 0.0, offset, np.empty(20, CORNER)) == share * len(polygon)


@pytest.mark.parametrize("seed", range(8))
def test_a_linear_density_is_integrated_exactly_inside_and_along_the_sides(seed):
    def density(x, y):
        return 2 + 3 * (x - 0.5) + 0.7 * (y - 0.25)

    shape = convex(seed)
    polygon, xy = records(shape), shapely.get_coordinates(shape)
    sides = np.zeros(len(polygon), SIDE)
    found = run_integral(polygon, Linear(2.0, 0.5, 0.25, 3.0, 0.7), sides)
    np.testing.assert_allclose(found, moments(shape, density), rtol=1e-13)
    taxicab = np.abs(np.diff(xy, axis=0)).sum(axis=1)
    np.testing.assert_allclose(sides["mass"], taxicab * density(*(xy[1:] + xy[:-1]).T / 2))
