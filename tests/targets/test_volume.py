import numpy as np
import pytest
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation
from scipy.special import erf

import otsampling as ots
from tests.solids import cuboid, globe, joined

UNIT = (0, 0, 0), (1, 1, 1)
VERTICES, FACES = cuboid()
TURN = Rotation.from_rotvec([0.3, 0.5, 0.7]).as_matrix()
SOLIDS = {
    "any winding": ((VERTICES, np.vstack([FACES[:5], FACES[5:, ::-1]])), 1),
    "a face twice": ((VERTICES, np.vstack([FACES, FACES[:1]])), 1),
    "two-sided": ((VERTICES, np.vstack([FACES, FACES[:, ::-1]])), 1),
    "soup": ((VERTICES[FACES].reshape(-1, 3), np.arange(36).reshape(-1, 3)), 1),
    "cavity": (joined(cuboid((2, 2, 2)), cuboid()), 7),
    "filled cavity": (joined(cuboid((2, 2, 2)), (VERTICES, FACES[:, ::-1]), cuboid()), 8),
    "cavity listed twice": (joined(cuboid((2, 2, 2)), cuboid(), cuboid()), 7),
    "two-sided, with a cavity": (
        joined(*[(k * VERTICES, faces) for k in (1, 2) for faces in (FACES, FACES[:, ::-1])]),
        7,
    ),
    "island in a cavity": (joined(cuboid((3, 3, 3)), cuboid((2, 2, 2)), cuboid()), 20),
    "touching": (joined(cuboid(), cuboid(center=(1, 0, 0)), cuboid(center=(2, 1, 0))), 3),
    "overlapping": (joined(cuboid(), cuboid(center=(0.5, 0.5, 0.5))), 1.875),
    "overlapping along an edge": (joined(cuboid(), cuboid((2, 0.5, 1), (0.5, -0.25, 0))), 1.5),
    "far parts": (joined(cuboid(), cuboid(center=(1000, 700, 300))), 2),
    "seam and poles": (globe(), ConvexHull(globe()[0]).volume),
}


@pytest.mark.parametrize("name", SOLIDS)
@pytest.mark.parametrize("turned", [False, True])
def test_a_solid_has_the_volume_that_its_mesh_encloses(name, turned):
    (vertices, faces), volume = SOLIDS[name]
    solid = ots.Target.solid(vertices @ TURN + 50 if turned else vertices, faces)
    assert solid.area == pytest.approx(volume, rel=1e-9)
    assert solid.contains(solid.frame.outward(solid.draw(100, np.random.default_rng(0)))).all()


def wound(mesh, how):
    vertices, faces = mesh
    flipped = {"out": [], "in": slice(None), "mixed": [0, 3, 4]}[how]
    faces = faces.copy()
    faces[flipped] = faces[flipped, ::-1]
    return vertices, faces


def volume_of(*meshes):
    vertices, faces = joined(*meshes)
    return ots.Target.solid(vertices @ TURN + 50, faces).area


@pytest.mark.parametrize("first", ["out", "in", "mixed"])
@pytest.mark.parametrize("second", ["out", "in", "mixed"])
def test_parts_that_share_an_edge_unite_however_they_are_wound(first, second):
    a, b = cuboid((2, 1, 1), (1, 0.5, 0)), cuboid((1, 2, 1), (0.5, 1, 0))
    assert volume_of(wound(a, first), wound(b, second)) == pytest.approx(3)
    beside = cuboid(center=(1, 0, 0))
    assert volume_of(wound(cuboid(), first), wound(beside, second)) == pytest.approx(2)


def test_voxels_wound_at_random_keep_their_void():
    cubes = [cuboid(center=at) for at in np.ndindex(3, 3, 3) if at != (1, 1, 1)]
    vertices, faces = joined(*cubes)
    assert volume_of((vertices, np.random.default_rng(0).permuted(faces, axis=1))) == pytest.approx(
        26
    )


def test_overlapping_parts_that_share_a_face_must_be_wound_alike():
    longer = cuboid((2, 1, 1), (0.5, 0, 0))
    assert volume_of(cuboid(), longer) == pytest.approx(2)
    vertices, faces = joined(wound(cuboid(), "mixed"), longer)
    with pytest.raises(ValueError, match=r"ambiguous at \(9.5, .*Wind each part"):
        ots.Target.solid(vertices + 10, faces)


def quartered(vertices, faces):
    a, b, c = vertices[faces].transpose(1, 0, 2)
    x, y, z = (a + b) / 2, (b + c) / 2, (c + a) / 2
    corners = np.stack([a, x, z, x, b, y, z, y, c, x, y, z], axis=1).reshape(-1, 3)
    return corners, np.arange(len(corners)).reshape(-1, 3)


QUADS = np.column_stack([FACES[::2], FACES[1::2, 2]])
FILLINGS = {
    "same triangles": cuboid(),
    "other diagonals": (VERTICES, QUADS[:, [1, 2, 3, 1, 3, 0]].reshape(-1, 3)),
    "some other diagonals": (VERTICES * (-1, 1, 1), FACES[:, ::-1]),
    "finer": quartered(*cuboid()),
}


@pytest.mark.parametrize("name", FILLINGS)
def test_a_part_fills_a_cavity_however_it_is_triangulated(name):
    assert volume_of(cuboid((2, 2, 2)), wound(cuboid(), "in"), FILLINGS[name]) == pytest.approx(8)


@pytest.mark.parametrize(
    ("name", "how"),
    [
        ("same triangles", "mixed"),
        ("finer", "mixed"),
        ("finer", "out"),
        ("other diagonals", "out"),
        ("some other diagonals", "out"),
    ],
)
def test_a_filling_that_may_be_a_repeated_cavity_is_refused(name, how):
    with pytest.raises(ValueError, match=r"ambiguous at \(.*Delete the repeat"):
        volume_of(cuboid((2, 2, 2)), wound(cuboid(), how), FILLINGS[name])
    assert volume_of(wound(cuboid(), "mixed"), FILLINGS["finer"]) == pytest.approx(1)


def test_long_slanted_triangles_make_a_small_shallow_tree():
    angle = np.linspace(0, 2 * np.pi, 500, endpoint=False)
    ends = [np.column_stack([np.cos(angle), np.sin(angle), 0 * angle + z]) for z in (0, 5)]
    prism = ConvexHull(np.vstack(ends) @ TURN)
    solid = ots.Target.solid(prism.points, prism.simplices)
    assert solid.area == pytest.approx(prism.volume, rel=1e-9)
    assert len(solid.domain.planes) < 20 * len(prism.simplices)
    nodes = np.zeros(1, int)
    for _ in range(100):
        nodes = solid.domain.children[nodes[nodes >= 0]].ravel()
    assert not len(nodes)


def test_draws_fill_a_thin_slanted_rod():
    rod = ots.Target.solid(VERTICES * (1, 1e-3, 1e-3) @ TURN, FACES)
    points = rod.frame.outward(rod.draw(20_000, np.random.default_rng(0))) @ TURN.T
    np.testing.assert_allclose(points.std(axis=0) * 12**0.5, (1, 1e-3, 1e-3), rtol=0.02)


def test_a_hole_is_reported_with_its_place():
    with pytest.raises(ValueError, match=r"not closed.* 4 edges.*from \(9.5, .*\) to \(9.5, "):
        ots.Target.solid(VERTICES + 10, FACES[2:])


@pytest.mark.parametrize("vertices", [VERTICES[:, :2], VERTICES * (1, 1, 0)])
def test_a_flat_mesh_has_no_inside(vertices):
    with pytest.raises(ValueError, match="flat"):
        ots.Target.solid(vertices, FACES)


@pytest.mark.parametrize("density", [np.ones((2, 2)), np.zeros((2, 2, 2)), -np.ones((2, 2, 2))])
def test_bad_voxels_are_refused(density):
    with pytest.raises(ValueError, match="density"):
        ots.Target.box(*UNIT, density=density)


@pytest.mark.parametrize("even", [False, True])
@pytest.mark.parametrize(
    ("make", "mean"),
    [
        (lambda: ots.Target.box(*UNIT, density=[[[1, 0]], [[0, 3]]]), (0.625, 0.5, 0.625)),
        (lambda: ots.Target.box(*UNIT, density=lambda x, y, z: x * y * y), (2 / 3, 0.75, 0.5)),
        (lambda: ots.Target.solid(VERTICES, FACES, density=lambda x, y, z: z + 0.5), (0, 0, 1 / 6)),
        (
            lambda: ots.Target.solid(*joined(cuboid((0.1,) * 3), cuboid((0.2,) * 3, (0.9,) * 3))),
            0.8,
        ),
    ],
)
def test_draws_and_integrals_follow_the_density(make, mean, even):
    target = make()
    points = target.frame.outward(target.draw(20_000, np.random.default_rng(0), even=even))
    np.testing.assert_allclose(points.mean(axis=0), mean, atol=0.001 if even else 0.008)
    estimate = ots.expectation(lambda x, y, z: z, target, method="sobol", rng=0)
    assert abs(estimate.value - np.broadcast_to(mean, 3)[2]) < 0.02


@pytest.mark.parametrize("width", [0.3, 0.02])
def test_a_density_function_gives_nearly_its_own_masses(width):
    center = np.array([0.43, 0.52, 0.61])

    def peak(*xyz):
        return np.exp(-sum((x - c) ** 2 for x, c in zip(xyz, center, strict=True)) / width**2)

    x = center[0] + width * np.linspace(-1, 1, 9)
    sites = np.column_stack([x, x * 0, x * 0])
    diagram = ots.power_diagram(sites, None, ots.Target.box(*UNIT, density=peak))
    exact = np.diff(erf((np.r_[0, (x[1:] + x[:-1]) / 2, 1] - center[0]) / width))
    assert np.abs(diagram.masses - exact / exact.sum()).sum() < 3e-4


@pytest.mark.parametrize("center", [(0.53, 0.41, 0.3), (0.502, 0.249, 0.751), (0.2, 0.7, 0.9)])
def test_a_narrow_peak_on_a_background_is_found_whole(center):
    def density(*xyz):
        squared = sum((x - c) ** 2 for x, c in zip(xyz, center, strict=True))
        return 1 + np.exp(-squared / 0.005**2) / (np.pi**1.5 * 0.005**3)

    target = ots.Target.box(*UNIT, density=density)
    slabs = ots.power_diagram([[0.75, 0, 0], [1.05, 0, 0]], None, target)
    assert slabs.masses[1] == pytest.approx(0.1 / 2, rel=2e-3)


def test_a_density_function_is_evaluated_only_inside_a_solid():
    ball = ots.Target.solid(*globe(rows=8), density=lambda x, y, z: 1 - x * x - y * y - z * z)
    halves = ots.power_diagram([[-1, 0, 0], [1, 0, 0]], None, ball)
    np.testing.assert_allclose(halves.masses, 0.5, atol=1e-3)


def test_noise_is_refused_as_a_density(monkeypatch):
    monkeypatch.setattr("otsampling.targets.affine_boxes._BUDGETS", ((64, 0.05),))
    noisy = ots.Target.box(*UNIT, density=lambda x, y, z: np.sin(1e6 * x * y * z) ** 2)
    with pytest.raises(ValueError, match="cannot be approximated"):
        ots.sample(10, noisy)


def gmsh(nodes, kind, elements):
    rows = [f"{k + 1} {x} {y} {z}" for k, (x, y, z) in enumerate(nodes)]
    cells = [f"{k + 1} {kind} 2 1 1 {nodes}" for k, nodes in enumerate(elements)]
    lines = ["$MeshFormat", "2.2 0 8", "$EndMeshFormat", "$Nodes", len(rows), *rows, "$EndNodes"]
    return "\n".join(map(str, [*lines, "$Elements", len(cells), *cells, "$EndElements", ""]))


CORNERS = np.vstack([[0, 0, 0], np.eye(3)])
MIDDLES = CORNERS[[[0, 1], [1, 2], [0, 2], [0, 3], [2, 3], [1, 3]]].mean(axis=1)


@pytest.mark.parametrize(
    ("nodes", "kind", "elements", "volume"),
    [
        ([*CORNERS, (1, 1, 1)], 4, ["1 2 3 4", "2 3 4 5"], 1 / 2),
        ([*CORNERS, *MIDDLES], 11, ["1 2 3 4 5 6 7 8 9 10"], 1 / 6),
        (VERTICES, 5, ["1 5 7 3 2 6 8 4"], 1),
        (VERTICES, 6, ["1 5 7 2 6 8", "1 7 3 2 8 4"], 1),
        (VERTICES, 7, ["1 5 7 3 2"], 1 / 3),
        (VERTICES, 2, [" ".join(map(str, face + 1)) for face in FACES], 1),
    ],
)
def test_gmsh_elements_make_a_solid(tmp_path, nodes, kind, elements, volume):
    pytest.importorskip("meshio")
    (tmp_path / "a.msh").write_text(gmsh(nodes, kind, elements))
    assert ots.read_target(tmp_path / "a.msh", solid=True).area == pytest.approx(volume)


def test_only_a_mesh_can_be_solid(tmp_path):
    (tmp_path / "a.wkt").write_text("POLYGON ((0 0, 1 0, 0 1, 0 0))")
    with pytest.raises(ValueError, match="solid applies only to meshes"):
        ots.read_target(tmp_path / "a.wkt", solid=True)
