import pickle
import subprocess
import sys
from itertools import product

import numpy as np
import pytest
import shapely

import otsampling as ots
from otsampling.geometry.ragged import fan
from otsampling.targets.simplices import sizes
from tests.solids import cuboid, globe, joined

UNIT = (0, 0, 0), (1, 1, 1)
CUBE = ots.Target.box(*UNIT)
TARGETS = {
    "box": lambda: ots.Target.box((0, 0, 0), (1, 0.8, 0.7)),
    "torus": lambda: ots.Target.box(*UNIT, periodic=True),
    "slab": lambda: ots.Target.box((0, 0, 0), (1, 1, 0.05), periodic=(True, False, True)),
    "voxels": lambda: ots.Target.box(*UNIT, density=np.arange(60.0).reshape(3, 4, 5) % 7),
    "function": lambda: ots.Target.box(*UNIT, density=lambda x, y, z: 1 + x * y + z),
    "tiled": lambda: ots.Target.box(*UNIT, density=lambda x, y, z: 2 + x * y, periodic=True),
    "hollow": lambda: ots.Target.solid(*joined(globe(1, 8), cuboid((0.8, 0.8, 0.8)))),
    "parts": lambda: ots.Target.solid(*joined(cuboid(), cuboid((0.5, 0.6, 0.7), (1, 0.2, 0)))),
}


@pytest.fixture(scope="module", params=TARGETS)
def result(request):
    return ots.sample(200, TARGETS[request.param](), rng=0)


def lattice(side):
    return (np.indices((side,) * 3).reshape(3, -1).T + 0.5) / side


def face_volumes(diagram):
    """Each cell's volume, by the divergence theorem about a point that is on no face."""
    corners, starts, cell, _ = diagram.tessellation.faces()
    face, triangles = fan(starts)
    cones = np.linalg.det(corners[triangles] - (3, 4, 5)) / 6 * diagram.target.frame.scale**3
    return np.bincount(cell[face], cones, len(diagram.points))[diagram.site_of]


def test_samples_lie_inside_and_have_equal_masses(result):
    assert result.target.contains(result.points).all()
    fresh = ots.power_diagram(result.points, result.power_weights, result.target)
    np.testing.assert_allclose(fresh.masses, 1 / 200, rtol=1.01e-6)


def test_locate_finds_the_least_power(result):
    lower, upper = np.reshape(result.target.bounds, (2, 3))
    points = np.random.default_rng(0).uniform(lower - 0.3, upper + 0.3, (500, 3))
    gaps = points[:, None] - result.points
    gaps -= (upper - lower) * np.rint(gaps / (upper - lower)) * result.target.periodic_axes
    nearest = ((gaps**2).sum(axis=2) - result.power_weights).argmin(axis=1)
    np.testing.assert_array_equal(result.locate(points), nearest)


def test_tetrahedra_hold_the_masses_and_the_cost(result):
    diagram = result.tessellation
    owner, corners, density = map(np.concatenate, zip(*diagram.fragments(), strict=True))
    volume = sizes(corners)
    masses = np.bincount(owner, volume * density.mean(axis=1))
    np.testing.assert_allclose(masses[result.site_of], result.masses, rtol=1e-10)
    # This rule of five nodes is exact for cubics.
    nodes, weights = np.vstack([np.full(4, 1 / 4), 1 / 6 + np.eye(4) / 3]), [-0.8, *[0.45] * 4]
    squares = ((nodes @ corners - diagram.sites[owner, None]) ** 2).sum(axis=2)
    cost = volume @ (squares * (density @ nodes.T)) @ weights * result.target.frame.scale**2
    assert cost == pytest.approx(result.cost, rel=1e-10)


def test_faces_enclose_each_cell_s_part_of_the_domain(result):
    volumes = face_volumes(result)
    assert volumes.sum() == pytest.approx(result.target.area, rel=1e-9)
    if result.target.uniform:
        np.testing.assert_allclose(volumes / result.target.area, result.masses, rtol=1e-8)
    assert shapely.has_z(result.cells).all()


def test_borders_give_the_derivatives_of_masses_and_moments(result):
    diagram, change = result.tessellation, 1e-8 * np.random.default_rng(0).normal(size=200)
    first, second, conductance, midpoint = diagram.integrate().edges
    assert (first < second).all()
    assert (np.diff(first.astype(int)) >= 0).all()
    flow = conductance * (change[first] - change[second])
    up, down = (diagram.update(diagram.weights + sign * change).integrate() for sign in (1, -1))
    expected = np.bincount(first, flow, 200) - np.bincount(second, flow, 200)
    np.testing.assert_allclose((up.mass - down.mass) / 2, expected, atol=1e-13)
    gain, loss = flow * midpoint[:, 0, 1], flow * midpoint[:, 1, 1]
    expected = np.bincount(first, gain, 200) - np.bincount(second, loss, 200)
    np.testing.assert_allclose((up.moment - down.moment)[:, 1] / 2, expected, atol=1e-13)


def test_faces_that_lie_along_the_boundary_of_a_solid_count_once():
    cubes = [cuboid((0.5,) * 3, center) for center in lattice(2)[:7]]
    diagram = ots.power_diagram(lattice(4), None, ots.Target.solid(*joined(*cubes)))
    inside = (lattice(4) < 0.5).any(axis=1)
    np.testing.assert_allclose(face_volumes(diagram), inside / 64, atol=1e-13)
    assert [cell.is_empty for cell in diagram.cells] == list(~inside)


@pytest.mark.parametrize("periodic", [False, True])
@pytest.mark.parametrize("noise", [0, 1e-16, 3e-15, 1e-13])
def test_a_grid_has_cubes_for_cells(noise, periodic):
    points = lattice(7) + noise * np.random.default_rng(0).normal(size=(343, 3))
    diagram = ots.power_diagram(points, None, ots.Target.box(*UNIT, periodic=periodic))
    np.testing.assert_allclose(diagram.masses, 1 / 343, rtol=1e-10)
    assert diagram.neighbors.sum() == 6 * 49 * (7 if periodic else 6)


def test_a_cell_may_have_any_number_of_faces():
    around = np.random.default_rng(0).normal(size=(3000, 3))
    around *= 0.4 / np.linalg.norm(around, axis=1, keepdims=True)
    diagram = ots.power_diagram(0.5 + np.vstack([[0, 0, 0], around]), None, CUBE)
    assert diagram.neighbors[[0]].sum() == len(diagram.cells[0].geoms) == 3000
    assert diagram.masses[0] == pytest.approx(4 / 3 * np.pi * 0.2**3, rel=0.01)
    assert diagram.masses.sum() == pytest.approx(1, abs=1e-12)


@pytest.mark.parametrize("kind", ["box", "slab"])
def test_an_update_is_the_diagram_made_afresh(kind):
    rng, target = np.random.default_rng(0), TARGETS[kind]()
    diagram = ots.power_diagram(rng.random((2000, 3)), None, target).tessellation
    for noise, slope in (1e-3, 0), (0.1, 0), (1e-4, 0.8), (0, 0):
        weights = noise * rng.random(2000) + slope * (diagram.sites**2).sum(axis=1)
        diagram = diagram.update(weights)
        fresh = type(diagram)(target, diagram.sites, weights, diagram.workers).integrate().mass
        np.testing.assert_allclose(diagram.integrate().mass, fresh, atol=1e-14)
        assert fresh.sum() == pytest.approx(1, abs=1e-12)


HARD_SITES = {
    "duplicates": lambda x: np.vstack([x, x[:50], x[:1]]),
    "squeezed": lambda x: x / 100,
    "far": lambda x: x + 1000,
    "plane": lambda x: x * (1, 1, 0),
    "line": lambda x: x[:, :1] * (1, 0.7, 0.2),
    "sphere": lambda x: 0.5 + (x - 0.5) / np.linalg.norm(x - 0.5, axis=1, keepdims=True),
    "grid": lambda x: lattice(6) / 2,
}


@pytest.mark.parametrize(("sites", "kind"), [*product(HARD_SITES, ["box"]), ("far", "parts")])
def test_hard_sites_get_their_prescribed_masses(sites, kind):
    rng = np.random.default_rng(0)
    points = HARD_SITES[sites](rng.random((200, 3)))
    masses = rng.lognormal(0, 0.5, len(points))
    result = ots.transport(points, TARGETS[kind](), masses=masses)
    np.testing.assert_allclose(result.masses, masses / masses.sum(), rtol=1.01e-6)


@pytest.mark.parametrize("kind", ["torus", "hollow"])
def test_the_number_of_workers_changes_no_bit(kind):
    target = TARGETS[kind]()
    one, five = (ots.sample(3000, target, rng=0, iterations=1, workers=k) for k in (1, 5))
    assert one.points.tobytes() == five.points.tobytes()
    assert one.power_weights.tobytes() == five.power_weights.tobytes()


def test_the_default_stops_between_sdot_s_energy_and_a_crystal_s():
    energy = 4096 ** (2 / 3) * ots.sample(4096, CUBE, rng=0).wasserstein ** 2 / 3
    assert 0.0805 < energy <= 0.0815


def test_a_result_can_be_pickled():
    result = ots.sample(20, TARGETS["parts"](), rng=0)
    assert list(pickle.loads(pickle.dumps(result)).cells) == list(result.cells)


def test_many_sets_are_those_of_sample():
    sets = ots.sample_many(2, 50, CUBE, rng=0)
    second = np.random.default_rng(0).spawn(2)[1]
    np.testing.assert_array_equal(sets[1], ots.sample(50, CUBE, rng=second).points)


def test_a_planar_job_imports_nothing_of_volumes():
    job = "import sys, otsampling; otsampling.sample(20); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", job], text=True).split()
    words = ("volume", "polyhedron", "partition", "lanes", "solid")
    assert not [m for m in loaded if m.startswith("otsampling") and any(w in m for w in words)]
