"""Cells on surfaces, against counts of random points, the plane, and closed forms."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
import shapely
from scipy.spatial import SphericalVoronoi
from scipy.spatial.transform import Rotation
from scipy.stats import chi2

import otsampling as ots
from tests.oracle import check_diagram
from tests.solids import areas, cuboid, globe, joined, scatter, sheet

TURN = Rotation.from_rotvec([0.3, -0.8, 0.5]).as_matrix()


def flawed_cube():
    """With a repeated face, a face wound backwards, a line, a point and a sliver."""
    vertices, faces = cuboid()
    vertices = np.vstack([vertices, vertices[:2].mean(axis=0) + np.array([[0], [1e-13]])])
    faces[3] = faces[3, ::-1]
    return vertices, np.vstack([[0, 8, 1], [2, 2, 2], faces, [0, 9, 1]])


def soup():
    rng = np.random.default_rng(0)
    corners = 3 * rng.random((20, 1, 3)) + 0.4 * rng.random((20, 3, 3))
    return corners.reshape(-1, 3), np.arange(60).reshape(-1, 3)


MESHES = {
    "cube": cuboid(),
    "flawed cube": flawed_cube(),
    "thin plate": cuboid((1, 0.6, 1e-4)),
    "needle": cuboid((1, 1e-3, 1e-3)),
    "saddle": sheet(lambda u, v: (u, v, (u - 0.5) * (v - 0.5)), 40, 40),
    "nested shells": joined(globe(), globe(0.9), globe(0.5)),
    "nested boxes": joined(cuboid(), cuboid((0.8, 0.8, 0.8))),
    "far apart": joined(cuboid(), cuboid(0.5, (3, 0, 0)), cuboid(0.01, (0, 9, 0))),
    "crossing": joined(cuboid(), cuboid(center=(0.5, 0.3, 0.2))),
    "soup": soup(),
}


def check_by_counting(result, probes):
    """The power-nearest sites of random points occur as often as the masses say."""
    check_diagram(result)
    levels = np.square(result.points).sum(axis=1) - result.power_weights
    owner = (levels - 2 * probes @ result.points.T).argmin(axis=1)
    assert (result.locate(probes) == owner).all()
    counts, expected = np.bincount(owner, minlength=len(levels)), len(probes) * result.masses
    assert not counts[expected == 0].any()
    misfit = np.square(counts - expected)[expected > 0] / expected[expected > 0]
    assert misfit.sum() < chi2.isf(1e-4, len(misfit) - 1)
    squares = np.square(probes - result.points[owner]).sum(axis=1)
    assert abs(result.cost - squares.mean()) < 4.5 * squares.std() / len(probes) ** 0.5


def check_on_faces(result):
    target, shares = result.target, result.barycentric
    assert (shares >= 0).all()
    rebuilt = np.einsum("nk,nkd->nd", shares, target.vertices[target.faces[result.face_index]])
    size = np.abs(target.bounds).max()
    np.testing.assert_allclose(rebuilt, result.points, rtol=0, atol=1e-12 * size)


def check_sample(target, n, density=None, **options):
    result = ots.sample(n, target, rng=0, **options)
    np.testing.assert_allclose(result.masses, 1 / n, rtol=1e-6)
    check_on_faces(result)
    check_by_counting(result, scatter(target.vertices, target.faces, 100_000, density))
    return result


@pytest.mark.parametrize("name", MESHES)
def test_cells_have_equal_areas(name):
    check_sample(ots.Target.mesh(*MESHES[name]), 150)


@pytest.mark.parametrize("name", ["spot_low_resolution.obj", "torus.obj", "plate_holes.stl"])
def test_cells_have_equal_areas_on_public_meshes(data, name):
    check_sample(ots.read_target(data / "mesh3d" / name), 300)


@pytest.mark.parametrize("n", [1, 2, 3])
def test_very_few_points(n):
    result = ots.sample(n, ots.Target.mesh(*cuboid()), rng=0)
    np.testing.assert_allclose(result.masses, 1 / n, rtol=1e-6)
    check_on_faces(result)


@pytest.mark.parametrize("solver", ["newton", "gradient"])
def test_lloyd_lowers_the_distance(solver):
    target = ots.Target.mesh(*MESHES["saddle"])
    result = check_sample(target, 30, method="lloyd", solver=solver, iterations=3, init="random")
    assert (np.diff(result.history.wasserstein) < 0).all()


def test_a_vertex_density_with_a_gap():
    vertices, faces = globe()
    density = np.maximum(np.abs(vertices[:, 2] + 0.1) - 0.6, 0)
    target = ots.Target.mesh(vertices, faces, density=density)
    result = check_sample(target, 100, density)
    assert ((result.barycentric * density[faces[result.face_index]]).sum(axis=1) > 0).all()


def test_no_point_lies_where_a_density_function_is_zero():
    target = ots.Target.mesh(*cuboid(), density=lambda x, y, z: 1.0 * (x + y > 0.2))
    assert (ots.sample(200, target, rng=0).points[:, :2].sum(axis=1) > 0.2).all()


def test_many_points_on_twelve_triangles():
    result = ots.sample(10_000, ots.Target.mesh(*cuboid()), rng=0)
    np.testing.assert_allclose(result.masses, 1e-4, rtol=1e-6)
    check_on_faces(result)
    assert 0.1603 < 10_000 * result.wasserstein**2 / 6 < 0.166  # hexagons have 0.16037


def test_a_fine_mesh_has_the_cells_of_a_coarse_one():
    def roof(steps):
        return ots.Target.mesh(*sheet(lambda u, v: (u, v, abs(u - 0.5)), steps, steps))

    fine = ots.sample(100, roof(300), rng=0)
    coarse = ots.power_diagram(fine.points, fine.power_weights, roof(2))
    np.testing.assert_allclose(coarse.masses, fine.masses, rtol=1e-10)
    np.testing.assert_allclose(coarse.barycenters, fine.barycenters, atol=1e-12)
    assert (coarse.neighbors != fine.neighbors).nnz == 0


@pytest.mark.parametrize("name", ["cube", "nested shells", "far apart"])
@pytest.mark.parametrize(("size", "shift"), [(1, -0.5), (0.01, 0), (0.1, 30)])
def test_transport_from_sites_off_the_surface(name, size, shift):
    rng = np.random.default_rng(0)
    points, masses = shift + size * rng.random((60, 3)), rng.uniform(1, 3, 60)
    result = ots.transport(points, ots.Target.mesh(*MESHES[name]), masses=masses)
    np.testing.assert_allclose(result.masses, masses / masses.sum(), rtol=1e-6)
    check_by_counting(result, scatter(*MESHES[name], 50_000))


def test_transport_when_a_spike_is_nearest_to_all_sites():
    """Shrinking the sites opens no cells here: two spikes point at the middle."""
    spike = np.array([[0.3, 0, 0], [1, 0.1, 0], [1, -0.1, 0.05]]), np.array([[0, 1, 2]])
    mesh = joined(spike, (-spike[0], spike[1]))
    points = np.random.default_rng(0).normal(0, 0.01, (40, 3))
    result = ots.transport(points, ots.Target.mesh(*mesh))
    np.testing.assert_allclose(result.masses, 1 / 40, rtol=1e-6)
    check_by_counting(result, scatter(*mesh, 50_000))


def test_wild_weights_leave_cells_empty():
    rng = np.random.default_rng(0)
    result = ots.power_diagram(rng.random((300, 3)), rng.random(300), ots.Target.mesh(*cuboid()))
    assert (result.masses == 0).sum() > 200
    assert (shapely.is_empty(result.cells) == (result.masses == 0)).all()
    check_by_counting(result, scatter(*cuboid(), 50_000))


def test_borders_along_the_sides_of_the_mesh():
    """A site in the middle of each face of a cube owns that face."""
    result = ots.transport(np.vstack([np.eye(3), -np.eye(3)]) / 2, ots.Target.mesh(*cuboid()))
    assert result.wasserstein**2 == pytest.approx(1 / 6, rel=1e-12)
    assert (result.neighbors.sum(axis=1) == 4).all()
    np.testing.assert_allclose(result.normals, 2 * result.points)
    for cell in result.cells:
        corners = shapely.get_coordinates(cell, include_z=True).reshape(-1, 4, 3)[:, :3]
        triangles = np.arange(3 * len(corners)).reshape(-1, 3)
        assert areas(corners.reshape(-1, 3), triangles).sum() == pytest.approx(1)


def test_conductances_are_the_derivatives_of_the_masses():
    vertices, faces = MESHES["nested shells"]
    target = ots.Target.mesh(vertices, faces, density=2 + vertices[:, 0])
    diagram = ots.sample(80, target, rng=0).tessellation
    change = 1e-7 * np.random.default_rng(0).normal(size=80)
    first, second, conductance, _ = diagram.integrate().edges
    flow = conductance * (change[first] - change[second])
    more, less = (diagram.update(diagram.weights + s * change).integrate().mass for s in (1, -1))
    expected = np.bincount(first, flow, 80) - np.bincount(second, flow, 80)
    np.testing.assert_allclose((more - less) / 2, expected, atol=1e-5 * np.abs(expected).max())


def lifted(points):
    return np.pad(points, ((0, 0), (0, 1))) @ TURN.T + (3, -1, 2)


@pytest.mark.parametrize("name", ["square", "annulus", "archipelago"])
@pytest.mark.parametrize("sloped", [False, True])
def test_a_rotated_plane_has_the_planar_transport(meshes, name, sloped):
    mesh = ots.read_target(meshes / f"{name}.obj")
    density = 1 + np.square(mesh.vertices[:, 0]) if sloped else None
    flat = ots.Target.mesh(mesh.vertices, mesh.faces, density=density)
    tilted = ots.Target.mesh(lifted(mesh.vertices), mesh.faces, density=density)
    points = ots.sample(100, flat, init="random", iterations=0, rng=0).points
    planar = ots.transport(points, flat, tol=1e-10)
    spatial = ots.transport(lifted(points), tilted, tol=1e-10)
    assert spatial.wasserstein == pytest.approx(planar.wasserstein, rel=1e-9)
    np.testing.assert_allclose(spatial.barycenters, lifted(planar.barycenters), atol=1e-8)
    assert np.ptp(spatial.power_weights - planar.power_weights) < 1e-8
    assert (spatial.neighbors != planar.neighbors).nnz == 0


def test_a_rotated_square_relaxes_as_the_planar_one():
    tilted = ots.Target.mesh(lifted(np.array([[0, 0], [1, 0], [1, 1], [0, 1]])), [[0, 1, 2, 3]])
    start, options = np.random.default_rng(0).random((1024, 2)), {"method": "lloyd", "tol": 1e-9}
    planar = ots.sample(1024, init=start, iterations=10, **options)
    spatial = ots.sample(1024, tilted, init=lifted(start), iterations=10, **options)
    np.testing.assert_allclose(spatial.points, lifted(planar.points), rtol=0, atol=1e-8)
    assert 1024 * spatial.wasserstein**2 == pytest.approx(0.167478, abs=1e-6)


@pytest.mark.parametrize(("scale", "shift"), [(1e9, 0), (1e-9, 0), (100, 5_118_000)])
def test_scale_and_place_do_not_matter(scale, shift):
    vertices, faces = cuboid((1, 0.7, 0.4))
    near = ots.sample(100, ots.Target.mesh(vertices, faces), rng=0)
    target = ots.Target.mesh(scale * vertices + shift, faces)
    far = ots.transport(scale * near.points + shift, target)
    assert far.wasserstein == pytest.approx(scale * near.wasserstein, rel=1e-8)
    check_on_faces(ots.sample(100, target, rng=0))


@pytest.mark.parametrize("hemisphere", [False, True])
def test_directions_are_unit_vectors_with_true_spacing(hemisphere):
    target = ots.Target.sphere(hemisphere=hemisphere)
    result = ots.sample(400, target, rng=0)
    points = result.points
    np.testing.assert_allclose(np.linalg.norm(points, axis=1), 1, rtol=1e-15)
    np.testing.assert_allclose(result.normals, points, atol=1e-15)
    cosines = points @ points.T - 2 * np.eye(400)
    hexagonal = (2 * target.area / (3**0.5 * 400)) ** 0.5
    assert np.arccos(cosines.max()) > 0.7 * hexagonal
    rays = np.einsum(
        "nk,nkd->nd", result.barycentric, target.vertices[target.faces[result.face_index]]
    )
    np.testing.assert_allclose(rays / np.linalg.norm(rays, axis=1)[:, None], points, atol=1e-7)
    probes = np.random.default_rng(0).normal(size=(50_000, 3))
    if hemisphere:
        assert points[:, 2].min() > 0
        probes[:, 2] = np.abs(probes[:, 2])
    check_by_counting(result, probes / np.linalg.norm(probes, axis=1, keepdims=True))


def test_masses_on_the_sphere_are_solid_angles():
    points = ots.sample(500, ots.Target.sphere(), rng=0).points
    masses = ots.power_diagram(points, None, ots.Target.sphere()).masses
    exact = SphericalVoronoi(points).calculate_areas() / (4 * np.pi)
    np.testing.assert_allclose(masses, exact, rtol=2e-5)


def test_cosine_weighted_directions():
    target = ots.Target.sphere(hemisphere=True, density=lambda x, y, z: z)
    assert ots.sample(500, target, rng=0).points[:, 2].mean() == pytest.approx(2 / 3, abs=2e-3)


@pytest.mark.parametrize("degree", [None, 3])
@pytest.mark.parametrize("sloped", [False, True])
def test_cubature_is_unbiased(degree, sloped):
    vertices, faces = cuboid(center=(0.5, 0.5, 0.5))
    target = ots.Target.mesh(vertices, faces, density=1 + vertices[:, 1] if sloped else None)
    cells, exact = ots.sample(120, target, rng=0), 1 + np.e + 4 * (np.e - 1)
    rules = [ots.cubature(cells, degree=degree, rng=seed) for seed in range(100)]
    values = np.array([weights @ np.exp(nodes[:, 0]) for nodes, weights in rules])
    assert abs(values.mean() - exact) < 4 * values.std() / 10
    assert values.std() < 0.1  # independent points give 0.35
    np.testing.assert_allclose(np.abs(rules[0][0] - 0.5).max(axis=1), 0.5)


def test_threads_and_pickling_change_nothing():
    target = ots.Target.mesh(*globe())
    one, three = (ots.sample(4000, target, rng=0, iterations=2, workers=k) for k in (1, 3))
    three = pickle.loads(pickle.dumps(three))
    for name in ("points", "power_weights", "face_index", "barycentric"):
        assert (getattr(one, name) == getattr(three, name)).all()
        assert not getattr(three, name).flags.writeable


def test_planar_work_imports_no_surface_code(meshes, tmp_path):
    script = (
        "import sys, otsampling as ots\n"
        "result = ots.sample(20, ots.read_target(sys.argv[1]))\n"
        "ots.save(result, sys.argv[2]), ots.cubature(result), hasattr(result, 'face_index')\n"
        "print(*sys.modules)"
    )
    command = [sys.executable, "-c", script, meshes / "star.obj", tmp_path / "star.svg"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    ours = [name for name in loaded if name.startswith("otsampling")]
    assert "otsampling.power.plane.tessellation" in ours
    assert not [name for name in ours if any(k in name for k in ("surface", "facets", "shaded"))]
