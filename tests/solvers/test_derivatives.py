"""What optimisers use: derivatives against finite differences, border lengths and zero masses."""

import numpy as np
import pytest
import shapely

import otsampling as ots
from otsampling import Target, power_diagram, transport
from tests.domains import HOLED_L, TORUS, grid, patchy, scattered
from tests.oracle import check_diagram, oracle_cells
from tests.solids import cuboid, globe, sheet

TARGETS = {
    "interval": lambda: Target.box(-3, 9, density=lambda x: 4 + x),
    "plane": lambda: Target.polygon(HOLED_L, density=1 + patchy()),
    "large plane": lambda: Target.box((100, 0), (400, 50)),
    "torus": lambda: Target.box((0, 0), (5, 3), periodic=True),
    "cylinder": lambda: Target.box((0, 0), (1, 1), periodic=(True, False)),
    "surface": lambda: Target.mesh(*globe(3.0, 6)),
    "volume": lambda: Target.box((0, 0, 0), (4, 5, 6), periodic=(False, True, False)),
    "solid": lambda: Target.solid(*globe(3.0, 4)),
}


def problem(target, count=12):
    """Random points in the bounding box, and uneven masses."""
    rng, (lower, upper) = np.random.default_rng(0), np.reshape(target.bounds, (2, -1))
    return rng.uniform(lower, upper, (count, target.dimension)), rng.uniform(1, 2, count)


def check_gradient(points, target, masses, step, rel=1e-5):
    def solve(points):
        return transport(points, target, masses=masses, tol=1e-10)

    move = step * np.random.default_rng(1).normal(size=points.shape)
    change = (solve(points + move).wasserstein ** 2 - solve(points - move).wasserstein ** 2) / 2
    assert np.vdot(solve(points).gradient, move) == pytest.approx(change, rel=rel, abs=0)


def check_jacobian(result, change):
    more, less = (
        power_diagram(result.points, result.power_weights + sign * change, result.target).masses
        for sign in (1, -1)
    )
    expected = (more - less) / 2
    error = result.mass_jacobian @ change - expected
    assert np.abs(error).max() < 1e-4 * np.abs(expected).max()


@pytest.mark.parametrize("kind", TARGETS)
def test_derivatives_match_finite_differences(kind):
    target = TARGETS[kind]()
    (points, masses), size = problem(target), np.ptp(target.bounds)
    check_gradient(points, target, masses, 1e-6 * size)
    change = 1e-7 * size**2 * np.random.default_rng(2).normal(size=len(points))
    check_jacobian(transport(points, target, masses=masses), change)


def test_derivatives_at_far_points():
    points = 100 * scattered(12) + [300, -200]
    check_gradient(points, None, None, 1e-4)
    result = transport(points)
    assert result.tessellation.sites.max() < 2
    check_jacobian(result, 1e-4 * np.random.default_rng(2).normal(size=12))


@pytest.mark.parametrize(
    ("bounds", "crs"),
    [((5, 58, 30, 71), 4326), ((-60, 70, 60, 90), 4326), ((6e6, 2e6, 6.1e6, 2.1e6), 2227)],
    ids=["degrees", "polar", "feet"],
)
def test_on_a_map_the_gradient_is_by_the_maps_own_coordinates(bounds, crs, tmp_path):
    pytest.importorskip("pyproj")
    (tmp_path / "map.wkt").write_text(shapely.box(*bounds).wkt)
    target = ots.read_target(tmp_path / "map.wkt", crs=crs)
    points, masses = problem(target)
    check_gradient(points, target, masses, 1e-5 * (bounds[3] - bounds[1]))
    check_jacobian(transport(points, target), 1e-7 * target.area * (masses - 1.5))


def test_the_gradient_goes_the_short_way_round_a_torus():
    result = transport([[0.01, 0.5], [0.11, 0.5]], TORUS, tol=1e-12)
    np.testing.assert_allclose(result.barycenters[:, 0], [0.81, 0.31])
    np.testing.assert_allclose(result.gradient, [[0.2, 0], [-0.2, 0]], atol=1e-12)


def test_the_gradient_of_a_voronoi_diagram_is_that_of_its_cost():
    points, move = scattered(20), 1e-6 * (scattered(20, 1) - 0.5)
    change = (power_diagram(points + move).cost - power_diagram(points - move).cost) / 2
    assert np.vdot(power_diagram(points).gradient, move) == pytest.approx(change, rel=1e-6, abs=0)


def test_coincident_points_share_their_derivatives_by_mass():
    points = scattered(5)
    whole = transport(points, masses=[4, 1, 1, 1, 1])
    split = transport(points[[0, 1, 2, 3, 4, 0]], masses=[1, 1, 1, 1, 1, 3])
    np.testing.assert_allclose(split.gradient[[0, 5]], whole.gradient[0] * [[0.25], [0.75]])
    check = split.mass_jacobian @ np.array([1.0, 2, 3, 4, 5, 1])
    expected = whole.mass_jacobian @ np.array([1.0, 2, 3, 4, 5])
    np.testing.assert_allclose(check, expected[[0, 1, 2, 3, 4, 0]] * [0.25, 1, 1, 1, 1, 0.75])
    lengths = split.border_lengths.toarray()
    np.testing.assert_allclose(lengths[5, :5], whole.border_lengths.toarray()[0])


def test_border_lengths_lie_within_the_domain_whatever_the_density():
    outline, points = shapely.transform(HOLED_L, lambda xy: 10 * xy), 10 * scattered(15)
    result = transport(points, Target.polygon(outline, density=patchy()))
    corners = oracle_cells(points, result.power_weights, outline.envelope)
    sides = shapely.intersection(shapely.boundary(corners), outline)
    expected = shapely.length(shapely.intersection(sides[:, None], shapely.buffer(corners, 1e-9)))
    np.fill_diagonal(expected, 0)
    np.testing.assert_allclose(result.border_lengths.toarray(), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("target", "points", "length"),
    [
        (lambda: Target.box(0, 8), [[1], [5]], 1),
        (lambda: Target.box(0, 8, periodic=True), [[1], [4]], 2),
        (lambda: Target.box((0, 0), (8, 3), periodic=True), [[1, 1], [4, 1]], 6),
        (lambda: Target.box((0, 0, 0), (8, 3, 5)), [[1, 1, 1], [4, 1, 1]], 15),
        (lambda: Target.solid(*cuboid((8, 3, 5))), [[-1, 1, 1], [2, 1, 1]], 15),
        (lambda: Target.mesh(*cuboid((8, 3, 5))), [[-1, 1, 1], [2, 1, 1]], 16),
        (lambda: Target.mesh(*cuboid((4, 4, 4))), [[-1, 1, 0], [1, -1, 0]], 8 + 8 * 2**0.5),
        (lambda: None, [[500, 0.5], [900, 0.5]], 1),
    ],
)
def test_the_border_of_two_cells(target, points, length):
    lengths = transport(points, target()).border_lengths.toarray()
    np.testing.assert_allclose(lengths, [[0, length], [length, 0]], rtol=1e-9)


@pytest.mark.parametrize("x", [(0.25, 0.75), (0.1, 0.7), (0.3, 0.45), (0.6, 0.9)])
@pytest.mark.parametrize(
    ("target", "length"),
    [
        (lambda: Target.polygon([(0, 0.5), (0.5, 0), (1, 0.5), (0.5, 1)]), 1),
        (lambda: Target.mesh(*sheet(lambda u, v: (u, v), 8, 8), density=np.ones(81)), 1),
        (lambda: Target.mesh(*cuboid((8, 3, 5), (0.5, 0, 0))), 16),
    ],
)
def test_a_border_along_sides_of_the_triangles_counts_once(target, length, x):
    target = target()
    for axes in [slice(None)] + [slice(None, None, -1)] * (target.dimension == 2):
        points = np.column_stack([x, np.full((2, target.dimension - 1), 0.3)])[:, axes]
        result = transport(points, target, tol=1e-12)
        assert result.border_lengths[0, 1] == pytest.approx(length)
        conductance = length / (2 * (x[1] - x[0]) * target.area)
        assert result.mass_jacobian[0, 0] == pytest.approx(conductance)


def test_cells_that_meet_at_a_point_have_no_border():
    result = power_diagram(grid(4))
    np.testing.assert_allclose(result.border_lengths.data, np.full(48, 0.25))
    assert ((result.border_lengths > 0) != result.neighbors).nnz == 0
    assert power_diagram([[0.5, 0.5]]).border_lengths.nnz == 0
    assert power_diagram([[0.5, 0.5]]).mass_jacobian.toarray() == 0


@pytest.mark.parametrize("kind", [*TARGETS, "far"])
def test_points_without_mass_change_nothing_and_get_nothing(kind):
    target = TARGETS.get(kind, TARGETS["plane"])()
    points, masses = problem(target)
    points[3], masses[[0, 3, 7]] = points[4], 0
    points += 200 * (kind == "far")
    kept = masses > 0
    result = transport(points, target, masses=masses)
    without = transport(points[kept], target, masses=masses[kept])
    assert result.wasserstein == pytest.approx(without.wasserstein, rel=1e-9)
    np.testing.assert_allclose(result.gradient[kept], without.gradient, rtol=1e-5)
    assert not (result.masses[~kept].any())
    assert not (result.gradient[~kept].any())
    assert np.isnan(result.barycenters[~kept]).all()
    assert shapely.is_empty(result.cells[~kept]).all()
    for matrix in result.neighbors, result.border_lengths, result.mass_jacobian:
        assert not matrix.toarray()[~kept].any()
    assert kept[result.locate(points)].all()
    assert kept[result.mesh.cell].all()
    again = power_diagram(points, result.power_weights, target)
    np.testing.assert_allclose(again.masses, result.masses, rtol=1e-6)
    if kind == "plane":
        check_diagram(result)


def test_points_without_mass_are_saved_and_get_no_node(tmp_path):
    masses = np.arange(20) % 3
    result = transport(scattered(20), masses=masses)
    ots.save(result, tmp_path / "cells.csv")
    saved = ots.read_points(tmp_path / "cells.csv", mass=True)[1]
    np.testing.assert_allclose(saved, masses / masses.sum(), rtol=1e-6)
    nodes, _ = ots.cubature(result, degree=None, rng=0)
    assert result.locate(nodes).tolist() == np.flatnonzero(masses).tolist()
    with pytest.raises(ValueError, match="masses must be positive"):
        ots.sample(20, masses=masses)
