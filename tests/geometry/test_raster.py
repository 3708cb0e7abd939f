import numba
import numpy as np
import pytest
import shapely

from otsampling.geometry.polygon import SIDE
from otsampling.geometry.raster import Raster, integrate_raster
from tests.domains import patchy
from tests.geometry.polygons import convex, moments, records

VALUES = patchy((5, 7))
RASTER = Raster.over(VALUES, np.zeros(2), np.ones(2))
PIXELS = [
    (value, shapely.box(column / 7, (4 - row) / 5, (column + 1) / 7, (5 - row) / 5))
    for (row, column), value in np.ndenumerate(VALUES)
]


@numba.njit
def run_integral(polygon, raster, sides):
    return integrate_raster(polygon, len(polygon), 0.0, 0.0, raster, sides)


@pytest.mark.parametrize("seed", range(6))
def test_integrals_are_the_sums_over_clipped_pixels(seed):
    shape = convex(seed)
    polygon, xy = records(shape), shapely.get_coordinates(shape)
    sides = np.zeros(len(polygon), SIDE)
    expected = sum(value * moments(shape & pixel) for value, pixel in PIXELS)
    np.testing.assert_allclose(run_integral(polygon, RASTER, sides), expected, rtol=1e-12)
    lines = shapely.linestrings(np.stack([xy[:-1], xy[1:]], axis=1))
    along = sum(value * shapely.length(lines & pixel) for value, pixel in PIXELS)
    taxicab = np.abs(np.diff(xy, axis=0)).sum(axis=1) / shapely.length(lines)
    np.testing.assert_allclose(sides["mass"], along * taxicab, atol=1e-13)


def test_row_0_is_at_the_top():
    centers = shapely.get_coordinates([pixel.centroid for _, pixel in PIXELS])
    assert np.array_equal(RASTER.at(centers), VALUES.ravel())
