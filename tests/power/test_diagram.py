import pickle

import numpy as np
import pytest
import shapely
from shapely import affinity

from otsampling import Target, power_diagram
from tests.domains import (
    HOLED_L,
    ISLANDS,
    SQUARE,
    TORUS,
    circle,
    grid,
    patchy,
    polynomial,
    ramp,
    scattered,
)
from tests.oracle import check_diagram, oracle_cells, oracle_masses


def weighted(count, seed=0):
    rng = np.random.default_rng(seed)
    return rng.uniform(-0.1, 1.1, (count, 2)), rng.random(count) / count


def test_every_kind_of_target_is_tiled(target):
    check_diagram(power_diagram(*weighted(150), target))


@pytest.mark.parametrize("outline", [SQUARE, HOLED_L, ISLANDS])
@pytest.mark.parametrize("raster", [None, patchy()])
def test_masses_agree_with_the_oracle(outline, raster):
    points, weights = weighted(120)
    diagram = power_diagram(points, weights, Target.polygon(outline, density=raster))
    expected = oracle_masses(points, weights, outline, raster)
    np.testing.assert_allclose(diagram.masses, expected, rtol=0, atol=1e-11)


@pytest.mark.parametrize("count", [1, 2, 3, 60])
@pytest.mark.parametrize("raster", [None, patchy()])
def test_masses_on_a_torus_agree_with_the_oracle(count, raster):
    points, weights = scattered(count) * [2, 1], weighted(count)[1]
    torus = Target.box((0, 0), (2, 1), density=raster, periodic=True)
    diagram = power_diagram(points, weights, torus)
    expected = oracle_masses(points, weights, torus.outline, raster, periodic=True)
    np.testing.assert_allclose(diagram.masses, expected, rtol=0, atol=1e-11)
    check_diagram(diagram)


@pytest.mark.parametrize("periodic", [False, True])
def test_masses_of_line_art_agree_with_the_oracle(periodic):
    raster = np.zeros((85, 90))
    raster[5, :40], raster[70:, 89], raster[33:35, 47:49] = 1, 0.3, 2
    target = Target.box((0, 0), (1, 1), density=raster, periodic=periodic)
    assert len(target.measure.triangles.corners) > 2  # only the inked blocks are integrated
    points, weights = scattered(40), weighted(40)[1]
    expected = oracle_masses(points, weights, SQUARE, raster, periodic)
    masses = power_diagram(points, weights, target).masses
    np.testing.assert_allclose(masses, expected, rtol=0, atol=1e-11)


def test_shapes_barycenters_and_neighbors_agree_with_the_oracle():
    points, weights = weighted(80)
    diagram, cells = power_diagram(points, weights, HOLED_L), oracle_cells(points, weights, HOLED_L)
    full = ~shapely.is_empty(cells)
    assert shapely.area(shapely.symmetric_difference(diagram.cells, cells)).max() < 1e-13
    centroids = shapely.get_coordinates(shapely.centroid(cells[full]))
    np.testing.assert_allclose(diagram.barycenters[full], centroids, atol=1e-11)
    touching = shapely.dwithin(cells[:, None], cells, 1e-12) & ~np.eye(80, dtype=bool)
    assert (diagram.neighbors.toarray() == touching).all()


def test_an_empty_cell_has_no_mass_no_barycenter_and_no_shape():
    diagram = power_diagram(scattered(1000), np.random.default_rng(1).random(1000))
    empty = diagram.masses == 0
    assert empty.sum() > 900
    assert np.isnan(diagram.barycenters[empty]).all()
    assert (shapely.is_empty(diagram.cells) == empty).all()
    check_diagram(diagram)


@pytest.mark.parametrize(
    "points",
    [
        grid(12),
        np.column_stack([np.linspace(0, 1, 50)] * 2),
        np.column_stack([np.linspace(0, 1, 50), np.full(50, 0.5)]),
        circle(64),
        np.vstack([circle(64), [0.5, 0.5]]),
    ],
    ids=["grid", "diagonal", "row", "circle", "wheel"],
)
def test_degenerate_sites_have_exact_masses(points):
    diagram = power_diagram(points)
    expected = oracle_masses(points, np.zeros(len(points)), SQUARE)
    np.testing.assert_allclose(diagram.masses, expected, rtol=0, atol=1e-13)
    check_diagram(diagram)


def test_one_cell_can_border_on_all_the_others():
    diagram = power_diagram(np.vstack([[0.5, 0.5], circle(3000)]))
    assert diagram.neighbors[[0]].nnz == 3000
    assert diagram.masses[0] == pytest.approx(3000 * 0.15**2 * np.tan(np.pi / 3000), rel=1e-11)


def test_cells_that_meet_at_a_corner_are_not_neighbors():
    assert power_diagram(grid(10)).neighbors.nnz == 2 * 180


@pytest.mark.parametrize(
    ("scale", "offset"), [(100, (470000, 5118000)), (1e9, (0, 0)), (1e-9, (0, 0))]
)
def test_place_and_scale_do_not_matter(scale, offset):
    points, weights = weighted(200)
    outline = affinity.affine_transform(HOLED_L, [scale, 0, 0, scale, *offset])
    moved = power_diagram(points * scale + offset, weights * scale**2, outline)
    original = power_diagram(points, weights, HOLED_L)
    np.testing.assert_allclose(moved.masses, original.masses, rtol=0, atol=1e-11)
    assert moved.cost == pytest.approx(original.cost * scale**2, rel=1e-9)
    check_diagram(moved)


def test_a_function_gives_the_quadrants_their_integrals():
    diagram = power_diagram(grid(2), None, Target.box((0, 0), (1, 1), density=polynomial))
    expected = np.array([1.28125, 2.84375, 2.46875, 4.40625])  # x is the slower index
    np.testing.assert_allclose(diagram.masses, expected / expected.sum(), rtol=1e-4)


def test_vertex_values_are_integrated_exactly():
    diagram = power_diagram([[0.25, 0.5], [0.75, 0.5]], None, ramp())
    np.testing.assert_allclose(diagram.masses, [1 / 4, 3 / 4], rtol=1e-14)
    np.testing.assert_allclose(diagram.barycenters, [[1 / 3, 0.5], [7 / 9, 0.5]], rtol=1e-14)


def test_a_cell_that_crosses_the_seam_keeps_its_barycenter():
    diagram = power_diagram([[1.05, 0.5], [0.55, 0.5]], None, TORUS)
    np.testing.assert_allclose(diagram.points, [[0.05, 0.5], [0.55, 0.5]])
    np.testing.assert_allclose(diagram.barycenters, diagram.points)
    assert diagram.cost == pytest.approx(1 / 48 + 1 / 12)
    assert diagram.cells[0].geom_type == "MultiPolygon"


@pytest.mark.parametrize("gap", [0, 1e-12])
def test_coincident_sites_share_a_cell(gap):
    diagram = power_diagram([[0.25, 0.5], [0.75, 0.5], [0.25 + gap, 0.5]])
    np.testing.assert_allclose(diagram.masses, [0.25, 0.5, 0.25])
    assert diagram.cells[0].equals(diagram.cells[2])
    assert diagram.locate([0.1, 0.1]) == 0


def test_of_coincident_sites_the_heavier_takes_all():
    diagram = power_diagram([[0.5, 0.5], [0.5, 0.5]], [0, 0.1])
    assert diagram.masses.tolist() == [0, 1]
    assert diagram.cells[0].is_empty


def test_results_are_frozen_and_independent_of_their_inputs():
    points, weights = weighted(20)
    diagram = power_diagram(points, weights)
    points[:], weights[:] = 0, 0
    assert (diagram.points == weighted(20)[0]).all()
    assert (diagram.power_weights == weighted(20)[1]).all()
    for result in diagram, pickle.loads(pickle.dumps(diagram)):
        for name in "points", "power_weights", "masses", "barycenters", "cells":
            assert not getattr(result, name).flags.writeable


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("points", ([[0, np.nan]],)),
        ("points", ([[0, np.inf]],)),
        ("points", ([[0, 1e200]],)),
        ("points", ([[3e16, 1e16]],)),
        ("points", (np.empty((0, 2)),)),
        ("points", ([[0, 0, 0]],)),
        ("points", ([["a", "b"]],)),
        ("weights", ([[0, 0]], [1, 2])),
        ("weights", ([[0, 0], [1, 1]], [0, 1e300])),
        ("target", ([[0, 0]], None, "square.obj")),
    ],
)
def test_bad_arguments_are_named(name, arguments):
    with pytest.raises(ValueError, match=f"^{name}"):
        power_diagram(*arguments)
