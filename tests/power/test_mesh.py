"""`result.mesh`, on every kind of target."""

from collections import Counter

import numpy as np
import pytest
import shapely
from scipy.spatial.transform import Rotation

import otsampling as ots
from tests.solids import areas as face_areas
from tests.solids import cuboid, globe, joined

RNG = np.random.default_rng(0)
TORUS = ots.Target.box((2, 3), (4, 4), periodic=True)


def polygons(mesh):
    return np.split(mesh.vertices[mesh.corners], mesh.offsets[1:-1])


def areas(mesh):
    """The signed area of each cell, by the shoelace formula."""
    each = [
        (x * np.roll(y, -1) - y * np.roll(x, -1)).sum() / 2
        for x, y in map(np.transpose, polygons(mesh))
    ]
    return np.bincount(mesh.cell, each)


def unmatched_sides(mesh):
    """(s, 2, d) the sides that no other polygon runs along the other way."""
    rings = np.split(mesh.corners, mesh.offsets[1:-1])
    sides = [side for ring in rings for side in zip(ring, np.roll(ring, -1), strict=True)]
    known = set(sides)
    assert len(known) == len(sides)
    return mesh.vertices[np.array([s for s in sides if s[::-1] not in known], int).reshape(-1, 2)]


def length(sides):
    return np.linalg.norm(sides[:, 0] - sides[:, 1], axis=1).sum()


@pytest.mark.parametrize("n", [1, 3, 200])
def test_planar_cells_conform_and_tile_a_domain_with_holes_and_islands(n):
    holes = shapely.buffer(shapely.points([(0.3, 0.3), (0.7, 0.6)]), [0.01, 0.2])
    domain = shapely.box(0, 0, 1, 1) - shapely.union_all(holes) | shapely.box(1.05, 0, 1.2, 1)
    result = ots.power_diagram(RNG.random((n, 2)), target=domain)
    mesh = result.mesh
    assert (np.diff(mesh.cell) >= 0).all()
    assert len(np.unique(mesh.vertices, axis=0)) == len(mesh.vertices) == len(set(mesh.corners))
    np.testing.assert_allclose(
        areas(mesh), np.trim_zeros(result.masses, "b") * domain.area, atol=1e-13
    )
    assert length(unmatched_sides(mesh)) == pytest.approx(domain.length)


def test_a_grid_gives_squares_with_one_vertex_where_four_meet():
    mesh = ots.power_diagram((np.indices((7, 7)).reshape(2, -1).T + 0.5) / 7).mesh
    assert len(mesh.vertices) == 64
    assert (np.diff(mesh.offsets) == 4).all()


@pytest.mark.parametrize("n", [1, 2, 60])
def test_cells_on_a_torus_are_whole_and_stay_with_their_points(n):
    result = ots.power_diagram(RNG.uniform(-5, 5, (n, 2)), target=TORUS)
    assert result.mesh.cell.tolist() == list(range(n))
    np.testing.assert_allclose(areas(result.mesh), 2 * result.masses)
    cells = [shapely.Polygon(ring) for ring in polygons(result.mesh)]
    assert shapely.contains_xy(cells, *result.points.T).all()


def test_coincident_points_have_one_cell_and_an_empty_cell_has_no_polygon():
    points = [(0.5, 0.5), (0.25, 0.5), (0.25, 0.5), (0.75, 0.5)]
    mesh = ots.power_diagram(points, [-1, 0, 0, 0]).mesh
    assert mesh.cell.tolist() == [1, 3]
    np.testing.assert_allclose(areas(mesh), [0, 0.5, 0, 0.5])


@pytest.mark.parametrize(
    ("periodic", "expected"),
    [(False, [[4, 8], [2, 4], [0, 2]]), (True, [[4, 7], [2, 4], [-1, 2]])],
)
def test_cells_on_an_interval_are_segments(periodic, expected):
    mesh = ots.power_diagram([5, 3, 1], target=ots.Target.box(0, 8, periodic=periodic)).mesh
    assert len(mesh.vertices) == 4
    assert mesh.vertices[mesh.corners].reshape(3, 2).tolist() == expected


def test_cells_on_a_closed_surface_make_a_closed_mesh():
    vertices = np.vstack([np.zeros(3), np.eye(3)]) + 10
    target = ots.Target.mesh(vertices, [(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)])
    result = ots.sample(60, target, rng=0)
    a, b, c = np.array(polygons(result.mesh)).transpose(1, 0, 2)
    found = np.bincount(result.mesh.cell, np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2)
    np.testing.assert_allclose(found, result.masses * target.area)
    assert not len(unmatched_sides(result.mesh))


def volumes(mesh):
    """By the divergence theorem, after a check that every cell is closed."""
    rings = np.split(mesh.corners, mesh.offsets[1:-1])
    sides = Counter(
        (cell, *side)
        for cell, ring in zip(mesh.cell, map(list, rings), strict=True)
        for side in zip(ring, ring[1:] + ring[:1], strict=True)
    )
    assert all(sides[cell, b, a] == count for (cell, a, b), count in sides.items())
    each = [p[0] @ np.cross(p, np.roll(p, -1, axis=0)).sum(axis=0) / 6 for p in polygons(mesh)]
    return np.bincount(mesh.cell, each)


def unmatched_area(mesh):
    """Of the faces that no other cell lists."""
    names = list(map(frozenset, np.split(mesh.corners, mesh.offsets[1:-1])))
    counts = Counter(names)
    alone = [p for p, name in zip(polygons(mesh), names, strict=True) if counts[name] == 1]
    return sum(np.linalg.norm(np.cross(p, np.roll(p, -1, axis=0)).sum(axis=0)) / 2 for p in alone)


def test_a_grid_in_space_gives_cubes():
    sites = np.indices((4, 4, 4)).reshape(3, -1).T + 0.5
    mesh = ots.power_diagram(sites, target=ots.Target.box((0, 0, 0), (4, 4, 4))).mesh
    assert (len(mesh.vertices), len(mesh.cell), len(mesh.corners)) == (125, 6 * 64, 24 * 64)
    np.testing.assert_allclose(volumes(mesh), 1)
    assert unmatched_area(mesh) == pytest.approx(96)


@pytest.mark.parametrize("periodic", [True, (True, False, True)])
@pytest.mark.parametrize("n", [1, 100])
def test_periodic_polyhedra_are_whole_and_stay_with_their_points(n, periodic):
    result = ots.sample(n, ots.Target.box((1, 1, 1), (3, 2, 2), periodic=periodic), rng=0)
    mesh = result.mesh
    np.testing.assert_allclose(volumes(mesh), 2 * result.masses)
    for face, point in zip(polygons(mesh), result.points[mesh.cell], strict=True):
        assert (
            np.cross(face - point, np.roll(face, -1, axis=0) - point).sum(axis=0)
            @ (face[0] - point)
            > 0
        )


@pytest.mark.parametrize("n", [1, 40])
def test_the_polyhedra_of_a_solid_with_a_cavity_are_closed_and_conform(n):
    vertices, faces = joined(cuboid((3, 2.5, 2.2)), globe(0.9, 5))
    vertices = Rotation.from_rotvec((0.3, 0.5, 0.7)).apply(vertices)
    solid = ots.Target.solid(vertices, faces)
    result = ots.sample(n, solid, rng=0)
    np.testing.assert_allclose(volumes(result.mesh), result.masses * solid.area, rtol=1e-9)
    assert unmatched_area(result.mesh) == pytest.approx(face_areas(vertices, faces).sum())


@pytest.mark.parametrize("decimals", [6, 8, 10])
def test_polyhedra_are_closed_where_a_file_has_rounded_flat_faces(decimals):
    vertices, faces = joined(cuboid((3, 2.5, 2.2)), globe(0.9, 6))
    vertices = Rotation.from_rotvec((0.3, 0.5, 0.7)).apply(vertices).round(decimals)
    solid = ots.Target.solid(vertices, faces)
    result = ots.power_diagram(np.random.default_rng(0).uniform(-1, 1, (60, 3)), None, solid)
    np.testing.assert_allclose(volumes(result.mesh), result.masses * solid.area, rtol=1e-8)
    for cell, mass in zip(result.cells, result.masses, strict=True):
        rings = [np.array(face.exterior.coords) for face in cell.geoms]
        volume = sum(p[0] @ np.cross(p[:-1], p[1:]).sum(axis=0) for p in rings) / 6
        assert volume == pytest.approx(mass * solid.area, rel=1e-8)
