"""Surfaces in files: pictures with hidden parts removed, normals, and the command line."""

from xml.etree import ElementTree

import numpy as np
import pytest
import trimesh
from PIL import Image

import otsampling as ots
from otsampling.render.compose import compose
from otsampling.render.samples import as_samples
from otsampling.render.style import style_of
from tests.solids import cuboid, globe, joined


@pytest.fixture(scope="module")
def cube():
    return ots.sample(200, ots.Target.mesh(*cuboid()), rng=0)


def layers(result, **options):
    return {each.name: each for each in compose(as_samples(result), style_of(**options)).layers}


def circles(path):
    return len(ElementTree.parse(path).findall(".//{*}circle"))


def length(layer):
    return np.linalg.norm(np.diff(layer.paths.vertices.reshape(-1, 2, 2), axis=1), axis=2).sum()


@pytest.mark.parametrize("size", [(1, 1, 1), (1, 1, 1e-4)])
def test_only_sites_that_face_the_viewer_show(size, tmp_path):
    result = ots.sample(200, ots.Target.mesh(*cuboid(size)), rng=0)
    ots.save(result, tmp_path / "a.svg", view=(1, -2, 3))
    assert circles(tmp_path / "a.svg") == (result.normals @ (1, -2, 3) > 0).sum()


def test_a_near_part_hides_a_far_one():
    target = ots.Target.mesh(*joined(cuboid(), cuboid(0.5, (0, 0, 2))))
    result = ots.sample(400, target, rng=0)
    points, facing = result.points, result.normals[:, 2]
    covered = (points[:, 2] < 1) & (np.abs(points[:, :2]).max(axis=1) < 0.25)
    shown = layers(result, view=(0, 0, 1))["sites"].centers * target.frame.scale
    inner = np.abs(points[:, :2]).max(axis=1) % 0.25 > 1e-9  # the walls are seen edge-on
    expected = points[inner & (facing > 0) & ~covered, :2]
    np.testing.assert_allclose(shown[np.abs(shown).max(axis=1) % 0.25 > 1e-9], expected)


def test_a_cube_shows_nine_of_its_edges(cube):
    assert length(layers(cube, view=(1, 1, 1))["outline"]) == pytest.approx(
        9 * (2 / 3) ** 0.5, 0.01
    )


def test_borders_behind_are_left_out():
    """Two sites, left and right, cut a ring round the cube. Two of its four sides show."""
    halves = ots.power_diagram([[-0.5, 0, 0], [0.5, 0, 0]], None, ots.Target.mesh(*cuboid()))
    assert length(layers(halves, view=(1, 1, 1))["cells"]) == pytest.approx(
        2 * (2 / 3) ** 0.5, 0.01
    )


def test_png_shades_three_faces_differently(cube, tmp_path):
    ots.save(cube, tmp_path / "a.png", view=(1, 1, 1), cells=False, radius=1e-3)
    with Image.open(tmp_path / "a.png") as image:
        counts = sorted((count, color) for count, color in image.convert("RGB").getcolors(1 << 20))
    faces = [count for count, color in counts[-4:] if color != (255, 255, 255)]
    assert len(faces) == 3
    assert min(faces) > 0.97 * max(faces)


def test_a_picture_in_which_no_site_shows(tmp_path):
    inside = ots.power_diagram([[0, 0, 0]], None, ots.Target.mesh(*globe()))
    for name in ("a.svg", "a.png"):
        ots.save(inside, tmp_path / name, barycenters=True, arrows=True)
    ots.save(inside, tmp_path / "pen.svg", pen="0.5mm")
    assert circles(tmp_path / "pen.svg") == 0


@pytest.mark.parametrize("options", [{"view": (0, 0, 0)}, {"view": (1, 2)}, {"up": "w"}])
def test_a_bad_camera_is_refused(cube, tmp_path, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        ots.save(cube, tmp_path / "a.svg", **options)


def test_ply_and_csv_hold_normals_and_faces(cube, tmp_path):
    for name in ("a.ply", "a.csv"):
        ots.save(cube, tmp_path / name)
    cloud = trimesh.load(tmp_path / "a.ply").metadata["_ply_raw"]["vertex"]["data"]
    outward = np.where(np.isclose(np.abs(cube.points), 0.5, 0, 1e-12), 2 * cube.points, 0)
    for table in (cloud, np.genfromtxt(tmp_path / "a.csv", delimiter=",", names=True)):
        assert (np.column_stack([table[axis] for axis in "xyz"]) == cube.points).all()
        normals = np.column_stack([table[f"n{axis}"] for axis in "xyz"])
        np.testing.assert_allclose(normals, outward, atol=1e-12)
        assert (table["face_index"] == cube.face_index).all()
        assert (table["barycentric_2"] == cube.barycentric[:, 2]).all()


def test_planar_points_in_ply_have_z_zero(tmp_path):
    ots.save([[1, 2], [3, 4]], tmp_path / "a.ply")
    assert trimesh.load(tmp_path / "a.ply").vertices.tolist() == [[1, 2, 0], [3, 4, 0]]
    with pytest.raises(ValueError, match="three coordinates"):
        ots.save(np.ones((5, 4)), tmp_path / "b.ply")
