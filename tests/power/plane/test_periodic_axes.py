"""A box that is periodic along one axis and has walls across the other."""

import numpy as np
import pytest
import shapely

import otsampling as ots
from tests.domains import grid
from tests.oracle import check_diagram, check_transport, oracle_masses

LOWER, SIZE = np.array([-1.0, 2.0]), np.array([2.0, 1.0])
RASTER = np.random.default_rng(0).random((5, 7))
pytestmark = pytest.mark.parametrize("axes", [(True, False), (False, True)], ids=str)


def cylinder(axes, density=None):
    return ots.Target.box(LOWER, LOWER + SIZE, density=density, periodic=axes)


def scattered(count):
    return LOWER + SIZE * np.random.default_rng(count).random((count, 2))


@pytest.mark.parametrize("raster", [None, RASTER], ids=["uniform", "raster"])
@pytest.mark.parametrize("count", [1, 2, 3, 40])
def test_cells_match_the_oracle(axes, raster, count):
    target, points = cylinder(axes, raster), scattered(count)
    points[0] += SIZE * ~np.array(axes)  # beyond a wall
    weights = 0.3 * np.random.default_rng(1).normal(size=count) / count
    diagram = ots.power_diagram(points, weights, target)
    expected = oracle_masses(points, weights, target.outline, raster, axes)
    np.testing.assert_allclose(diagram.masses, expected, rtol=0, atol=1e-12)
    areas = oracle_masses(points, weights, target.outline, None, axes) * target.area
    np.testing.assert_allclose(shapely.area(diagram.cells), areas, rtol=0, atol=1e-11)
    assert shapely.union_all(diagram.cells).symmetric_difference(target.outline).area < 1e-11
    check_diagram(diagram)


def test_only_the_periodic_axis_wraps(axes):
    target, inside = cylinder(axes), LOWER + SIZE / 4
    assert (target.periodic, target.periodic_axes) == (True, axes)
    np.testing.assert_allclose(
        target.wrap(np.array([inside + 3 * SIZE]))[0], inside + 3 * SIZE * ~np.array(axes)
    )
    np.testing.assert_array_equal(target.pdf(inside + np.diag(SIZE)) > 0, axes)
    np.testing.assert_array_equal(target.contains(LOWER + SIZE / 2 - np.diag(SIZE / 2)), axes)
    on_sides = np.vstack([LOWER + SIZE / 2 + side * np.diag(SIZE / 2) for side in (-1, 1)])
    site_of = ots.power_diagram(on_sides, None, target).site_of
    np.testing.assert_array_equal(site_of[:2] == site_of[2:], axes)


def test_a_grid_has_neighbours_across_one_pair_of_sides(axes):
    diagram = ots.power_diagram(LOWER + SIZE * grid(4), None, cylinder(axes))
    np.testing.assert_allclose(diagram.masses, 1 / 16)
    assert diagram.neighbors.nnz == 2 * (16 + 12)


@pytest.mark.parametrize("density", [None, RASTER], ids=["uniform", "raster"])
def test_transport_from_beyond_a_wall_is_the_same_after_whole_periods(axes, density):
    target, points = cylinder(axes, density), scattered(150) + 2 * SIZE * ~np.array(axes)
    result = ots.transport(points, target)
    check_transport(result)
    assert ots.transport(points + 3 * SIZE * axes, target).cost == pytest.approx(result.cost)


def test_samples_keep_off_the_walls_and_are_even(axes):
    result = ots.sample(400, cylinder(axes), rng=0)
    check_transport(result)
    gap = np.minimum(result.points - LOWER, LOWER + SIZE - result.points).min(axis=0)
    spacing = np.sqrt(SIZE.prod() / 400)
    assert (gap >= 0).all()
    np.testing.assert_array_equal(gap < 0.15 * spacing, axes)
    assert result.cost < 0.175 * spacing**2  # hexagons have 0.160


def test_flags_must_match_the_axes(axes):
    for flags in (*axes, True), axes[:1], ("no", "yes"), (2, 0):
        with pytest.raises(ValueError, match="periodic must be"):
            cylinder(flags)
