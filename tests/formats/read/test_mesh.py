import struct
import sys

import numpy as np
import pytest
import shapely
from numpy.testing import assert_allclose
from scipy.spatial import Delaunay

import otsampling as ots

# An L of area 3, begun at a corner from which a fan would cover 4, and a triangle of area 1/2.
VERTICES = [(2, 0), (2, 1), (1, 1), (1, 2), (0, 2), (0, 0), (3, 0)]
FACES = [[1, 2, 3, 4, 5, 0], [0, 1, 6]]
OUTLINE = shapely.Polygon([(0, 0), (3, 0), (2, 1), (1, 1), (1, 2), (0, 2)])


def joined(values):
    return " ".join(map(str, values))


def obj(vertices, faces):
    lines = [f"v {joined(vertex)}" for vertex in vertices]
    return "\n".join(lines + [f"f {joined(i + 1 for i in face)}" for face in faces]).encode()


def off(vertices, faces):
    lines = ["OFF # a comment", f"{len(vertices)} {len(faces)} 0", *map(joined, vertices)]
    return "\r\n".join(lines + [f"{len(face)} {joined(face)} 0.5 0 1" for face in faces]).encode()


def ply_header(form, vertices, faces):
    return (
        f"ply\nformat {form} 1.0\ncomment by hand\nelement vertex {len(vertices)}\n"
        "property uchar red\nproperty float x\nproperty float y\nproperty double z\n"
        f"element face {len(faces)}\nproperty list uchar float texcoord\nproperty short part\n"
        "property list uchar int vertex_indices\nelement edge 0\nproperty int first\nend_header\n"
    ).encode()


def ply_text(vertices, faces):
    lines = [f"9 {joined(vertex)}" for vertex in vertices]
    lines += [f"2 0.5 0.5 7 {len(face)} {joined(face)}" for face in faces]
    return ply_header("ascii", vertices, faces) + "\n".join(lines).encode()


def ply_binary(vertices, faces, order="<"):
    form = "binary_little_endian" if order == "<" else "binary_big_endian"
    body = [struct.pack(f"{order}Bffd", 10, *vertex) for vertex in vertices]
    body += [struct.pack(f"{order}BfhB{len(face)}i", 1, 0, 7, len(face), *face) for face in faces]
    return ply_header(form, vertices, faces) + b"".join(body)


WRITERS = [
    ("a.obj", obj),
    ("a.OFF", off),
    ("text.ply", ply_text),
    ("little.ply", ply_binary),
    ("big.Ply", lambda *mesh: ply_binary(*mesh, ">")),
]
SQUARE_MSH = """$MeshFormat
2.2 0 8
$EndMeshFormat
$Nodes
8
1 0 0 0
2 1 0 0
3 1 1 0
4 0 1 0
5 2 0 0
6 1.5 -0.25 0
7 1.5 0.5 0
18 1 0.5 0
$EndNodes
$Elements
4
1 1 2 1 1 1 2
2 3 2 2 1 1 2 3 4
3 3 2 3 1 1 2 3 4
4 9 2 2 1 2 5 3 6 7 18
$EndElements
"""


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return ots.read_target(path, **options)

    return read


@pytest.mark.parametrize(("name", "write"), WRITERS)
@pytest.mark.parametrize("axis", range(3))
def test_concave_and_mixed_faces_in_any_axis_plane(read, name, write, axis):
    vertices = np.insert(VERTICES, axis, 5, axis=1).tolist()
    assert read(name, write(vertices, FACES)).outline.equals(OUTLINE)
    assert read(name, write(vertices, [FACES[0][::-1]] * 2)).area == 3


@pytest.mark.parametrize(("name", "write"), WRITERS)
def test_a_missing_vertex_or_a_short_file_is_refused(read, name, write):
    vertices = [(*vertex, 0) for vertex in VERTICES]
    with pytest.raises(ValueError, match=rf"{name}: (line \d+|face 1).* 7"):
        read(name, write(vertices, [FACES[0], [0, 1, 7]]))
    with pytest.raises(ValueError, match=r"line \d+|cut short"):
        read(name, write(vertices, FACES)[: -10 if write is off else -2])
    with pytest.raises(ValueError, match="no faces"):
        read(name, write(vertices, []))


def test_obj_as_modellers_write_it(read):
    target = read(
        "a.obj",
        "\ufeffmtllib absent.mtl\no first\nv 0 0 0 1 0 0\nv\t1 0 0 1 0 0\nv 1 1 0 # red\nvt 0 0\n"
        "vn 0 0 1\nf -3/1/1 -2/1/1 -1/1/1\nl 1 2\n\ng second\n  v 0 1 0\nf 1//1 \\\n -1//1 3//1\n",
        density=[1, 1, 1, 4],
    )
    assert target.outline.equals(shapely.box(0, 0, 1, 1))
    assert_allclose(target.pdf([[0.75, 0.25], [0.25, 0.75]]), np.array([1, 2.5]) / 1.5)


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("v 0 0 0\nv 1 0 0\nv 0,5 1 0\nf 1 2 3", 3),
        ("v 0 0 0\n\nv nan 0 0\nv 0 1 0\nf 1 2 3", 3),
        ("v 0 0 0\nv 1 0\nv 0 1 0\nf 1 2 3", 2),
        ("v 0 0\nv 1 0\nv 0 1\nf 1 \\\n2 3\nf 0 1 2", 6),
        ("v 0 0\nv 1 0\nv 0 1\nf 1 2 3\nf 1 2 x", 5),
    ],
)
def test_a_bad_line_of_obj_is_named(read, text, line):
    with pytest.raises(ValueError, match=f"line {line}: "):
        read("a.obj", text)


def test_a_tiny_mesh_with_a_seam_stays_whole(read):
    vertices = 1e-9 * np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 0, 0), (1, 1, 0), (0, 1, 0)])
    target = read("a.obj", obj(vertices, [[0, 1, 2], [3, 4, 5]]))
    assert target.outline.equals(shapely.box(0, 0, 1e-9, 1e-9))


@pytest.mark.parametrize("form", ["stl", "stl_ascii", "ply", "off", "obj"])
def test_files_that_another_library_writes(read, form):
    trimesh = pytest.importorskip("trimesh")
    flat = trimesh.creation.box().submesh([[4, 6]])[0]
    content = flat.export(file_type=form)
    if form == "stl":
        content = b"solid" + content[5:]
    target = read(f"a.{form[:3]}", content)
    assert (target.area, target.vertices.shape) == (1, (4, 2))
    if "stl" in form:
        with pytest.raises(ValueError, match="cut short"):
            read("a.stl", content[:-20])


def test_gmsh_with_mixed_repeated_and_curved_elements(read):
    pytest.importorskip("meshio")
    assert read("a.msh", SQUARE_MSH).area == pytest.approx(1.625)
    for end in (-20, -150):
        with pytest.raises(ValueError, match="cut short"):
            read("a.msh", SQUARE_MSH[:end])


def test_second_order_elements_with_straight_sides_leave_no_cracks(tmp_path):
    meshio = pytest.importorskip("meshio")
    corners = np.random.default_rng(0).random((200, 2))
    triangles = Delaunay(corners).simplices
    sides = np.sort(np.stack([triangles, np.roll(triangles, -1, axis=1)], axis=2), axis=2)
    edges, side_edge = np.unique(sides.reshape(-1, 2), axis=0, return_inverse=True)
    nodes = np.vstack([corners, corners[edges].mean(axis=1).round(12)])
    elements = np.hstack([triangles, len(corners) + side_edge.reshape(-1, 3)])
    meshio.gmsh.write(tmp_path / "a.msh", meshio.Mesh(nodes, [("triangle6", elements)]))
    target = ots.read_target(tmp_path / "a.msh")
    assert len(target.faces) == len(triangles)
    assert target.outline.equals(shapely.multipoints(corners).convex_hull)


def test_gmsh_without_its_extra(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "meshio", None)
    with pytest.raises(ValueError, match=r"pip install 'otsampling\[gmsh\]'"):
        read("a.msh", SQUARE_MSH)


@pytest.mark.parametrize(
    ("name", "area"),
    [
        ("square", 1),
        ("disc", np.pi / 4),
        ("l_shape", 0.75),
        ("annulus", 3 * np.pi / 16),
        ("crescent", 3 * np.pi / 16),
        ("star", 0.5 * np.sin(np.pi / 5)),
    ],
)
def test_example_domains(meshes, name, area):
    target = ots.read_target(meshes / f"{name}.obj")
    assert target.area == pytest.approx(area, rel=2e-4)
    assert shapely.get_num_geometries(target.outline) == 1


def test_the_archipelago_has_six_islands_and_a_lake(meshes):
    islands = shapely.get_parts(ots.read_target(meshes / "archipelago.obj").outline)
    assert sorted(shapely.get_num_interior_rings(islands)) == [0, 0, 0, 0, 0, 1]


SQUARE_OBJ = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nf 1 2 3\n{}f 1 3 4\n"


@pytest.mark.parametrize(
    "line", ["# C:\\models\\\n", "usemtl C:\\wood\\\n", "f 1 2 3 # a\\\n", "f 1 \\ \n2\\\n 3\n"]
)
def test_a_backslash_in_obj_hides_no_face(read, line):
    assert read("a.obj", SQUARE_OBJ.format(line)).area == 1


@pytest.mark.parametrize("line", ["surf 0 1 0 1 1 2 4 3\n", "F 1 2 4\n", "\ufeffv 0 0 0\n", "4\n"])
def test_obj_ignores_no_line_that_holds_geometry(read, line):
    with pytest.raises(ValueError, match="line 6: "):
        read("a.obj", SQUARE_OBJ.format(line))


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("faces", [[], [[6, 8, 7]]])
def test_triangle_strips_in_ply(read, binary, faces):
    vertices = [(x, y, 0) for x in range(4) for y in (1, 0)] + [(4, 0, 0)]
    strips = [[0, 1, 2, 3, -1, 2, 3, 4, 4], [4, 5, 6, 7, -1], [4, 3, 5]]
    header = (
        f"ply\nformat {'binary_little_endian' if binary else 'ascii'} 1.0\n"
        "comment not in format binary, and before end_header\n"
        "element vertex 9\nproperty int x\nproperty int y\nproperty int z\n"
        f"element face {len(faces)}\nproperty list int int vertex_indices\n"
        "element tristrips 3\nproperty list int int vertex_indices\nend_header\n"
    )
    rows = [*vertices, *([len(row), *row] for row in [*faces, *strips])]
    body = [np.array(r, "<i4").tobytes() if binary else f"{joined(r)}\n".encode() for r in rows]
    target = read("a.ply", header.encode() + b"".join(body))
    assert target.area == 3 + len(faces) / 2
    assert target.faces[len(faces) :].tolist() == [
        *[[0, 1, 2], [2, 1, 3], [2, 3, 4]],
        *[[4, 5, 6], [6, 5, 7], [4, 3, 5]],
    ]


@pytest.mark.parametrize("write", [ply_text, ply_binary])
def test_a_ply_header_that_understates_its_faces(read, write):
    content = write([(*vertex, 0) for vertex in VERTICES], FACES)
    assert read("a.ply", content + b"\r\n").area == 3.5
    with pytest.raises(ValueError, match=r"than (its|the) header"):
        read("a.ply", content.replace(b"face 2", b"face 1"))


def test_an_stl_header_that_understates_its_faces(read):
    halves = [[0, 0, 0, 1, 0, 0, 1, 1, 0], [0, 0, 0, 1, 1, 0, 0, 1, 0]]
    body = b"".join(struct.pack("<12x9f2x", *half) for half in halves)
    for trailer in (b"", b"endsolid", bytes(100)):
        assert read("a.stl", struct.pack("<80xI", 2) + body + trailer).area == 1
    for count in (0, 1):
        with pytest.raises(ValueError, match="more than its header"):
            read("a.stl", struct.pack("<80xI", count) + body)


# From version 4.2, a curve or surface ends with the number of entities embedded in it.
SQUARE_MSH_42 = """$MeshFormat
4.2 0 8
$EndMeshFormat
$PhysicalNames
1
2 1 "Fläche"
$EndPhysicalNames
$Entities
0 2 1 0
1 0 0 0 2 0 0 0 0 0
2 0 1 0 2 1 0 0 0 0
1 0 0 0 2 1 0 1 1 2 1 2 0
$EndEntities
$Nodes
1 4 1 4
2 1 0 4
1
2
3
4
0 0 0
2 0 0
2 1 0
0 1 0
$EndNodes
$Elements
2 3 1 3
1 1 1 1
1 1 2
2 1 2 2
2 1 2 3
3 1 3 4
$EndElements
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_default_output_of_gmsh_5(read, encoding):
    pytest.importorskip("meshio")
    assert read("a.msh", SQUARE_MSH_42.replace("\n", "\r\n").encode(encoding)).area == 2


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize(("version", "named"), [("2.2", "2.2"), ("4.0", "4"), ("4.1", "4.2")])
def test_gmsh_versions_as_gmsh_names_them(read, tmp_path, version, named, binary):
    meshio = pytest.importorskip("meshio")
    mesh = meshio.Mesh(2 * np.eye(3)[[2, 0, 1]] * (1, 1, 0), [("triangle", [[0, 1, 2]])])
    meshio.gmsh.write(tmp_path / "b.msh", mesh, version, binary)
    content = (tmp_path / "b.msh").read_bytes().replace(version.encode(), named.encode(), 1)
    assert read("a.msh", content).area == 2


def test_gmsh_with_more_elements_than_it_counts(read):
    pytest.importorskip("meshio")
    for content in (
        SQUARE_MSH.replace("$Elements\n4", "$Elements\n3"),
        SQUARE_MSH_42.replace("\n2 1 2 2\n", "\n2 1 2 1\n"),
    ):
        with pytest.raises(ValueError, match="more elements than its header"):
            read("a.msh", content)
    with pytest.raises(ValueError, match="several"):
        read("a.msh", 2 * SQUARE_MSH)
