"""glTF 2, as text or as binary GLB: the default scene at rest, with its nodes' transforms."""

import io
import json
import struct
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from otsampling._types import Floats, Indices
from otsampling.formats.read.mesh import records
from otsampling.formats.read.mesh.gltf_textures import Placement, only_placement, placements_of
from otsampling.formats.read.source import check_size, decoding, extra

_TRIANGLE_FAN = 6
_UNREAD = (
    "KHR_draco_mesh_compression",
    "EXT_meshopt_compression",
    "KHR_meshopt_compression",
    "KHR_mesh_quantization",
    "EXT_mesh_gpu_instancing",
)
"""Extensions that change the geometry, which trimesh would get wrong and not say so."""


def read(file: Path) -> records.Mesh:
    """The vertices and faces of every mesh in the scene, in metres and with y up."""
    return flattened(_scene(file, textured=False)[0])[:2]


def read_textured(file: Path) -> tuple[Floats, Indices, Floats | None]:
    """`read`, with the texture coordinates that the materials use, if every mesh has them."""
    scene, placements = _scene(file, textured=True)
    for name in {scene.graph[node][1] for node in scene.graph.nodes_geometry}:
        mesh = scene.geometry[name]
        if len(getattr(mesh, "faces", ())) and getattr(mesh.visual, "uv", None) is not None:
            placement = placements[int(mesh.visual.material.name)]
            mesh.visual.uv = placement.applied(mesh.visual.uv)
    return flattened(scene)


def _scene(file: Path, textured: bool) -> tuple[Any, list[Placement]]:
    """The trimesh Scene, whose materials are named by their row in the list of placements."""
    trimesh, data = extra("trimesh", "gltf", "glTF and GLB files"), file.read_bytes()
    with decoding("glTF 2"):
        tree, binary = _chunks(data)
        choices = [placements_of(tree, each) if textured else set() for each in _primitives(tree)]
    placements = [only_placement(each) for each in choices]
    with decoding("glTF 2"):
        tree = _only_geometry(tree, placements, textured)
        unread = _unread(tree)
        uris = [buffer.get("uri") for buffer in tree.get("buffers", [])]
    if unread:
        raise ValueError(f"it uses {unread[0]}, which is not read; export it without that")
    buffers = {
        str(k): binary if uri is None else _beside(file, uri)
        for k, uri in enumerate(uris)
        if not str(uri).startswith("data:")
    }
    with decoding("glTF 2"):
        for name in buffers:
            tree["buffers"][int(name)]["uri"] = name
        text = io.BytesIO(json.dumps(tree).encode())
        scene = trimesh.load_scene(text, "gltf", resolver=trimesh.resolvers.ZipResolver(buffers))
    return scene, placements


def flattened(scene: Any) -> tuple[Floats, Indices, Floats | None]:
    """All meshes of a trimesh Scene, in their places: vertices, faces and texture coordinates."""
    placed = [scene.graph[node] for node in scene.graph.nodes_geometry]
    meshes = [(matrix, scene.geometry[name]) for matrix, name in placed]
    meshes = [(matrix, mesh) for matrix, mesh in meshes if len(getattr(mesh, "faces", ()))]
    records.check_count("faces", sum(len(mesh.faces) for _, mesh in meshes))
    records.check_count("vertices", sum(len(mesh.vertices) for _, mesh in meshes))
    vertices, faces, start = [], [], 0
    for matrix, mesh in meshes:
        with np.errstate(invalid="ignore"):  # infinite vertices are refused later
            vertices.append(mesh.vertices @ matrix[:3, :3].T + matrix[:3, 3])
        faces.append(start + mesh.faces[:, :: -1 if np.linalg.det(matrix) < 0 else 1])
        start += len(mesh.vertices)
    uv: Any = [getattr(mesh.visual, "uv", None) for _, mesh in meshes]
    has_uv = all(each is not None for each in uv)
    return np.vstack(vertices), np.vstack(faces), np.vstack(uv) if has_uv else None


def _chunks(data: bytes) -> tuple[dict[str, Any], bytes]:
    """The JSON, and the binary chunk of a GLB file."""
    if not data.startswith(b"glTF"):
        return json.loads(data), b""
    end = 20 + struct.unpack_from("<I", data, 12)[0]
    return json.loads(data[20:end]), data[end + 8 :]


def _primitives(tree: dict[str, Any]) -> list[dict[str, Any]]:
    return [each for mesh in tree.get("meshes", []) for each in mesh["primitives"]]


def _unread(tree: dict[str, Any]) -> list[str]:
    """What the file holds that would change its shape, and is not applied."""
    found = [name for name in tree.get("extensionsUsed", []) if name in _UNREAD]
    meshes, nodes = tree.get("meshes", []), tree.get("nodes", [])
    for primitive in _primitives(tree):
        attributes = primitive["attributes"]
        used = [attributes.get("POSITION"), attributes.get("TEXCOORD_0"), primitive.get("indices")]
        accessors = [tree["accessors"][index] for index in used if index is not None]
        found += ["a sparse accessor" for each in accessors if "sparse" in each]
        found += ["quantized coordinates" for each in accessors if each.get("normalized")]
        found += ["a triangle fan"] * (primitive.get("mode") == _TRIANGLE_FAN)
    found += ["morph weights" for each in meshes + nodes if any(each.get("weights", ()))]
    return found + ["a skin" for node in nodes if "skin" in node]


def _only_geometry(
    tree: dict[str, Any], placements: list[Placement], textured: bool
) -> dict[str, Any]:
    """trimesh drops a camera's children, and reads only TEXCOORD_0, and only with a material."""
    for node in tree.get("nodes", []):
        node.pop("camera", None)
    for row, primitive in enumerate(_primitives(tree)):
        primitive["material"], attributes = row, primitive["attributes"]
        chosen = attributes.get(f"TEXCOORD_{placements[row].coordinates}")
        attributes.pop("TEXCOORD_0", None)
        if textured and chosen is not None:
            attributes["TEXCOORD_0"] = chosen
    materials = [{"name": str(row)} for row in range(len(placements))]
    return tree | {"materials": materials, "images": [], "textures": []}


def _beside(file: Path, uri: str) -> bytes:
    """A buffer in the file's folder or below it. Nothing else is ever loaded."""
    folder = file.absolute().parent.resolve()
    path = (folder / unquote(str(uri))).resolve()
    if not (path.is_relative_to(folder) and path.is_file()):
        raise ValueError(f"its buffer {uri!r} must lie in the same folder, or below it")
    check_size(path.stat().st_size)
    return path.read_bytes()
