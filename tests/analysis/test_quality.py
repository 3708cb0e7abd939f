import numpy as np
import pytest
import shapely
from scipy.stats import qmc

import otsampling as ots
from otsampling import analysis


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-9, 0), (100, 5_118_000)])
def test_a_hexagonal_lattice_has_its_closed_forms_at_any_scale(scale, offset):
    column, row = np.indices((12, 14)).reshape(2, -1)
    points = np.column_stack([column + row % 2 / 2, row * np.sqrt(3) / 2]) * scale + offset
    upper = np.array([12, 7 * np.sqrt(3)]) * scale + offset
    found = analysis.summary(points, ots.Target.box((offset, offset), upper, periodic=True))
    shape = found.min_distance, found.mean_distance, found.hexagons, found.bond_order
    assert shape == pytest.approx((1, 1, 1, 1))
    assert found.energy == pytest.approx(5 / (18 * np.sqrt(3)))
    assert max(found.low_power, found.middle_power) < 1e-16


@pytest.mark.parametrize(
    ("basis", "spacing", "order", "moment"),
    [  # Steinhardt et al. (1983) give q₆, and Conway and Sloane (1982) the second moments
        ([(0, 0, 0)], 2 ** (-1 / 6), 0.353553, 1 / 12),
        ([(0, 0, 0), (1, 1, 1)], 3**0.5 / 2 ** (5 / 6), 0.510688, 19 / 192 / 2 ** (1 / 3)),
        ([(0, 0, 0), (0, 1, 1), (1, 0, 1), (1, 1, 0)], 1, 0.574524, 2 ** (-11 / 3)),
    ],
)
def test_cubic_lattices_have_their_closed_forms(basis, spacing, order, moment):
    points = (np.indices((5, 5, 5)).reshape(3, -1).T[:, None] + np.array(basis) / 2).reshape(-1, 3)
    found = analysis.summary(points + 7, ots.Target.box((7, 7, 7), (12, 12, 12), periodic=True))
    figures = found.min_distance, found.mean_distance, found.bond_order, found.energy
    assert figures == pytest.approx((spacing, spacing, order, 3 * moment), abs=1e-6)
    assert found.middle_power < 1e-16
    assert "hexagons" not in str(found)
    assert "bond order" not in str(found)


def test_a_square_grid_has_no_hexagons():
    grid = (np.indices((20, 20)).reshape(2, -1).T + 0.5) / 20
    found = analysis.summary(grid)
    assert (found.hexagons, found.bond_order) == pytest.approx((0, 0), abs=1e-6)
    assert found.min_distance == pytest.approx(np.sqrt(np.sqrt(3) / 2))
    assert found.energy == pytest.approx(1 / 6)
    assert found.discrepancy == pytest.approx(qmc.discrepancy(grid))


def test_independent_points_have_the_figures_of_a_poisson_process():
    found = analysis.summary(np.random.default_rng(0).random((4, 2000, 2)))
    assert (found.n, found.sets) == (2000, 4)
    assert found.hexagons == pytest.approx(0.2947, abs=0.015)
    assert found.mean_distance == pytest.approx(np.sqrt(np.sqrt(3) / 8), abs=0.015)


def test_spacing_follows_the_density():
    ramp = ots.Target.box((0, 0), (1, 1), density=lambda x, y: 0.1 + x)
    graded, even = (analysis.summary(ots.sample(1500, target, rng=0)) for target in (ramp, None))
    assert graded.mean_distance == pytest.approx(even.mean_distance, abs=0.01)
    assert graded.min_distance > 0.65
    assert np.isnan(graded.discrepancy)


@pytest.mark.parametrize("n", [300, 3000])
@pytest.mark.parametrize("name", ["annulus", "star"])
def test_the_sampler_stops_short_of_crystallising(meshes, name, n):
    sets = ots.sample_many(3, n, target := ots.read_target(meshes / f"{name}.obj"), rng=0)
    found = analysis.summary(sets, target)
    assert found.mean_distance > 0.88
    assert found.hexagons < (0.72 if n > 1000 else 0.8)  # few cells of 300 are clear of the edge


def test_sets_of_different_sizes_are_averaged():
    sets = [np.random.default_rng(n).random((n, 2)) for n in (100, 151)]
    both = analysis.summary(sets, periodic=True)
    each = [analysis.summary(points, periodic=True) for points in sets]
    assert (both.n, both.sets) == (125.5, 2)
    for name in ("min_distance", "hexagons", "energy", "discrepancy"):
        assert getattr(both, name) == pytest.approx(np.mean([getattr(one, name) for one in each]))


def test_a_repeated_point_has_no_spacing():
    points = np.random.default_rng(0).random((100, 2))
    assert analysis.summary(np.vstack([points, points[:1]])).min_distance == 0


def test_figures_that_two_points_lack_print_as_such():
    found = analysis.summary([(0.25, 0.75), (0.75, 0.25)])
    assert found.energy == pytest.approx(2 / 8)
    assert dict(found.lines())["hexagons"] == "n/a"
    assert "0.25000" in str(found)


@pytest.mark.parametrize(
    ("points", "options", "message"),
    [
        ([], {}, "points"),
        ([(0, 0)], {}, "at least two"),
        ([(0, 0), (np.nan, 1)], {}, "points"),
        (np.zeros((5, 4)), {}, "choose two"),
        ([(0, 0), (2, 1)], {}, "give the target"),
        ([(0, 0), (2, 1)], {"periodic": True}, "give the target"),
        (np.eye(2), {"periodic": "yes"}, "periodic"),
        (np.eye(2), {"periodic": True, "target": shapely.box(0, 0, 1, 1)}, "target is not"),
        (np.eye(2), {"target": ots.Target.sphere()}, "planar"),
    ],
)
def test_bad_input_is_named(points, options, message):
    with pytest.raises(ValueError, match=message):
        analysis.summary(points, **options)
