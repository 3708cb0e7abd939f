"""glTF, trimesh's objects, masks on meshes, and environment maps."""

import json
import sys

import numpy as np
import OpenEXR
import pytest
import trimesh
from PIL import Image

import otsampling as ots
from otsampling.formats.read.image.density import read_density

ROOF = """v 0 0 0\nv 1 0 1\nv 1 1 1\nv 0 1 0\nv 2 0 0\nv 2 1 0
vt 0 0\nvt 1 0\nvt 1 .5\nvt 0 .5\nvt 1 1\nvt 0 1
f 1/1 2/2 3/3 4/4\nf 2/-3 5/3 6/5 3/6
"""


def write_gltf(folder, **changes):
    """A triangle, twice: mirrored, and turned and stretched under a camera that is moved."""
    data = np.float32([0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 1, 1, 1, 0, 0]).tobytes()
    (folder / "my data.bin").write_bytes(data)
    half = 0.5**0.5
    tree = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0, 1]}],
        "nodes": [
            {"mesh": 0, "scale": [-1, 1, 1]},
            {"translation": [0, 0, 5], "children": [2], "camera": 0},
            {"mesh": 0, "rotation": [half, 0, 0, half], "scale": [2, 3, 1]},
        ],
        "cameras": [{"type": "perspective", "perspective": {"yfov": 1, "znear": 1}}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 1}}]}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3"},
            {"bufferView": 0, "byteOffset": 36, "componentType": 5126, "count": 3, "type": "VEC2"},
        ],
        "bufferViews": [{"buffer": 0, "byteLength": 60}],
        "buffers": [{"uri": "my%20data.bin", "byteLength": 60}],
    }
    (folder / "scene.gltf").write_text(json.dumps(tree | changes))
    return folder / "scene.gltf"


def test_gltf_nodes_are_in_their_places(tmp_path):
    target = ots.read_target(write_gltf(tmp_path))
    assert target.area == pytest.approx(3.5)
    assert target.bounds == pytest.approx((-1, 0, 0, 2, 1, 8))
    mirrored = ots.power_diagram([[-0.2, 0.2, 0]], None, target)
    assert mirrored.normals[0] == pytest.approx([0, 0, 1])


def test_gltf_texture_coordinates_count_from_the_top(tmp_path):
    target = ots.read_target(write_gltf(tmp_path), density=np.array([[1, 1], [0, 0]]))
    assert target.pdf([[-0.1, 0.7, 0], [-0.1, 0.2, 0]]) == pytest.approx([4 / 3.5, 0])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"extensionsUsed": ["KHR_draco_mesh_compression"]}, "uses KHR_draco"),
        ({"meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "mode": 6}]}]}, "fan"),
        ({"buffers": [{"uri": "missing.bin"}]}, "must lie in the same folder"),
        ({"accessors": []}, "damaged"),
        ({"scenes": [{}]}, "no faces"),
    ],
)
def test_what_gltf_cannot_give_is_named(tmp_path, changes, message):
    with pytest.raises(ValueError, match=message):
        ots.read_target(write_gltf(tmp_path, **changes))


def write_textured(folder, texture, sampler=None, **material):
    """A square of ground. Its first set of coordinates is (x, z), and its second (z, x)."""
    uv = np.float32([[0, 0], [1, 0], [1, 1], [0, 0], [1, 1], [0, 1]])
    data = np.insert(uv, 1, 0, axis=1).tobytes() + uv.tobytes() + uv[:, ::-1].tobytes()
    (folder / "ground.bin").write_bytes(data)
    base = {} if texture is None else {"baseColorTexture": {"index": 0} | texture}
    attributes = {"POSITION": 0, "TEXCOORD_0": 1, "TEXCOORD_1": 2}
    return write_gltf(
        folder,
        scenes=[{"nodes": [0]}],
        nodes=[{"mesh": 0}],
        meshes=[{"primitives": [{"attributes": attributes, "material": 1}]}],
        materials=[{}, {"pbrMetallicRoughness": base} | material],
        textures=[{"sampler": 0}],
        samplers=[sampler or {}],
        accessors=[
            {"bufferView": 0, "byteOffset": start, "componentType": 5126, "count": 6, "type": kind}
            for start, kind in [(0, "VEC3"), (72, "VEC2"), (120, "VEC2")]
        ],
        bufferViews=[{"buffer": 0, "byteLength": len(data)}],
        buffers=[{"uri": "ground.bin", "byteLength": len(data)}],
    )


def transformed(**transform):
    return {"extensions": {"KHR_texture_transform": transform}}


NUMBERED = np.arange(1, 17).reshape(4, 4)
CLAMPED = {"wrapS": 33071, "wrapT": 33071}


@pytest.mark.parametrize(
    ("options", "seen"),
    [
        ({"texture": None}, NUMBERED),
        ({"texture": {}, "sampler": CLAMPED}, NUMBERED),
        ({"texture": {"texCoord": 1}, "normalTexture": {"index": 0}}, NUMBERED.T),
        ({"texture": transformed(texCoord=1)}, NUMBERED.T),
        ({"texture": None, "normalTexture": {"index": 0, "texCoord": 1, "scale": 2}}, NUMBERED.T),
        (
            {"texture": transformed(offset=[0, 0.25]), "sampler": {"wrapS": 33071}},
            np.roll(NUMBERED, -1, axis=0),
        ),
        (  # The extension's own example: the lower left quadrant, turned clockwise.
            {"texture": transformed(offset=[0, 1], rotation=np.pi / 2, scale=[0.5, 0.5])},
            np.kron(np.rot90(NUMBERED[2:, :2], -1), np.ones((2, 2))),
        ),
    ],
)
def test_an_image_lies_where_a_gltf_material_puts_its_texture(tmp_path, options, seen):
    target = ots.read_target(write_textured(tmp_path, **options), density=NUMBERED)
    z, x = (np.indices((4, 4)).reshape(2, -1) + 0.4) / 4
    assert target.pdf(np.column_stack([x, z])) == pytest.approx(seen.ravel() / seen.mean())


@pytest.mark.parametrize(
    "options",
    [
        {"texture": transformed(scale=[2, 1]), "sampler": CLAMPED},
        {"texture": transformed(scale=[1, 2]), "sampler": {"wrapT": 33648}},
        {
            "texture": None,
            "normalTexture": {"index": 0},
            "occlusionTexture": {"index": 0, "texCoord": 1},
        },
    ],
)
def test_a_gltf_texture_that_cannot_be_followed_is_an_error_only_for_an_image(tmp_path, options):
    file = write_textured(tmp_path, **options)
    with pytest.raises(ValueError, match="set mapping to an axis"):
        ots.read_target(file, density=NUMBERED)
    assert ots.read_target(file, density=NUMBERED, mapping="y").area == pytest.approx(1)


def test_a_trimesh_a_scene_and_a_glb_file_are_targets(tmp_path):
    cuboid, scene = trimesh.creation.box((1, 2, 3)), trimesh.Scene()
    points = ots.sample(30, cuboid, rng=0).points
    assert np.abs(points / (0.5, 1, 1.5)).max(axis=1) == pytest.approx(1)
    scene.add_geometry(cuboid, transform=np.diag([2, 2, 2, 1]))
    scene.export(tmp_path / "box.glb")
    assert ots.read_target(scene).area == ots.read_target(tmp_path / "box.glb").area == 88
    assert ots.read_target(tmp_path / "box.glb", solid=True).area == pytest.approx(48)


def test_a_mask_lies_on_an_obj_by_its_texture_coordinates(tmp_path):
    (tmp_path / "roof.obj").write_text(ROOF)
    Image.fromarray(np.uint8([[150, 150], [50, 50]])).save(mask := tmp_path / "mask.png")
    places = [[0.5, 0.2, 0.5], [0.5, 0.8, 0.5], [1.5, 0.2, 0.5]]
    for source in (tmp_path / "roof.obj", trimesh.load_mesh(tmp_path / "roof.obj")):
        target = ots.read_target(source, density=mask, raw=True)
        assert target.pdf(places) * target.area == pytest.approx([0.5, 0.5, 1.5])
    above = ots.read_target(tmp_path / "roof.obj", density=mask, raw=True, mapping="z")
    assert above.pdf(places) * above.area == pytest.approx([0.5, 1.5, 0.5])


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_raw_values_pass_through_no_curve(tmp_path, dtype):
    Image.fromarray(np.array([[0, 20, 200]], dtype)).save(tmp_path / "mask.tif")
    values = read_density(tmp_path / "mask.tif", raw=True)[0]
    assert values / values.max() == pytest.approx([0, 0.1, 1])


def test_environment_maps_give_their_luminance(tmp_path):
    rgb = np.zeros((2, 4, 3), np.float32)
    rgb[0, 2, 1], rgb[1, 0, 0] = 128, 256
    OpenEXR.File({}, {"RGB": rgb}).write(str(tmp_path / "sky.exr"))
    rgbe = np.zeros((2, 4, 4), np.uint8)
    rgbe[0, 2], rgbe[1, 0] = (0, 128, 0, 136), (128, 0, 0, 137)
    head = b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 2 +X 4\n"
    (tmp_path / "sky.hdr").write_bytes(head + rgbe.tobytes())
    for name in ("sky.exr", "sky.hdr"):
        green, red = ots.read_target(tmp_path / name).pdf([[0.48, 0.6, 0.64], [-0.48, -0.6, -0.64]])
        assert green / red == pytest.approx(0.7152 / (2 * 0.2126), rel=1e-3)
    OpenEXR.File({}, {"Y": np.ones((4, 4), np.float32)}).write(str(tmp_path / "square.exr"))
    with pytest.raises(ValueError, match="twice as wide"):
        ots.read_target(tmp_path / "square.exr")


@pytest.mark.parametrize(
    ("name", "module", "extra"),
    [("a.glb", "trimesh", "gltf"), ("a.exr", "OpenEXR", "hdr"), ("a.hdr", "imagecodecs", "hdr")],
)
def test_a_damaged_file_and_a_missing_extra_are_named(tmp_path, monkeypatch, name, module, extra):
    (tmp_path / name).write_bytes(b"glTF")
    with pytest.raises(ValueError, match=f"{name}: this is not"):
        ots.read_target(tmp_path / name)
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ValueError, match=rf"otsampling\[{extra}\]"):
        ots.read_target(tmp_path / name)
