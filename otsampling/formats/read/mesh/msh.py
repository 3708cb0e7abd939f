"""Gmsh files, through meshio."""

import contextlib
import io
import re
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from otsampling._types import Floats, Indices, Mask
from otsampling.formats.read.mesh import records
from otsampling.formats.read.source import decode, decoding, extra

# For each kind of element, its corners and the nodes within each side.
_ELEMENTS = {
    **{"triangle": (3, 0), "triangle6": (3, 1), "triangle10": (3, 2), "triangle15": (3, 3)},
    **{"triangle21": (3, 4), "triangle28": (3, 5), "quad": (4, 0), "quad8": (4, 1)},
    **{"quad9": (4, 1), "quad16": (4, 2), "quad25": (4, 3), "quad36": (4, 4), "quad49": (4, 5)},
}
_FACES = {
    kind: [list(map(int, face)) for face in faces.split()]
    for kind, faces in {
        "tetra": "021 013 123 032",
        "tetra10": "064 415 652 465 047 418 783 487 158 529 893 598 076 739 692 679",
        "hexahedron": "0321 4567 0154 1265 2376 3047",
        "wedge": "021 345 0143 1254 2035",
        "pyramid": "0321 014 124 234 304",
    }.items()
}
"""The faces of each volume element, as digits that number its nodes in meshio's order."""
_STRAIGHT = 1e-6  # of a side's length: a node this near its chord is off it only by rounding
_BINARY = re.compile(rb"\$MeshFormat\s+\S+\s+1\s")
_SECTIONS = (b"MeshFormat", b"Nodes", b"Elements")
"""meshio is shown no others, since it fails on partitions and on the entities of version 4.2."""


def read(file: Path) -> records.Mesh:
    """The nodes, and each triangle or quadrangle as the polygon through its boundary nodes."""
    return _surface(_load(file))


def read_solid(file: Path) -> records.Mesh:
    """The nodes, and the faces that only one volume element has; without any, the surface."""
    mesh = _load(file)
    blocks = [block for block in mesh.cells if block.dim == 3 and len(block.data)]
    if not blocks:
        return _surface(mesh)
    by_size: dict[int, list[Indices]] = {}
    for block in blocks:
        if block.type not in _FACES:
            raise ValueError(f"{block.type} elements cannot be read; save the mesh at order 1")
        for face in _FACES[block.type]:
            by_size.setdefault(len(face), []).append(block.data[:, face])
    outer = [_unshared(np.concatenate(faces)) for faces in by_size.values()]
    sizes = np.repeat(list(by_size), list(map(len, outer)))
    corners = records.Ragged(np.concatenate([faces.ravel() for faces in outer]), sizes)
    return mesh.points, records.faces_of(corners, len(mesh.points))


def _unshared(faces: Indices) -> Indices:
    nodes = np.sort(faces, axis=1)
    order = np.lexsort(nodes.T)
    differs = np.r_[True, np.diff(nodes[order], axis=0).any(axis=1), True]
    return faces[order[differs[:-1] & differs[1:]]]


def _surface(mesh: Any) -> records.Mesh:
    blocks = [block for block in mesh.cells if block.dim == 2 and len(block.data)]
    if not blocks:
        raise ValueError(
            "there are no triangles or quadrangles here; in Gmsh, mesh the surfaces and put them "
            "in a physical group"
        )
    sides = [_sides(block.type, block.data, len(mesh.points)) for block in blocks]
    # Nodes on a straight side would add only slivers, and rounding opens cracks along those.
    is_kept = np.zeros(len(mesh.points), dtype=bool)
    for side in sides:
        is_kept[side[..., 0]] = True
        if side.shape[2] > 1:
            is_kept[side[_is_curved(mesh.points[side])]] = True
    corners = records.Ragged(
        np.concatenate([side[is_kept[side]] for side in sides]),
        np.concatenate([is_kept[side].sum(axis=(1, 2)) for side in sides]),
    )
    return mesh.points, records.faces_of(corners, len(mesh.points))


def _load(file: Path) -> Any:
    meshio = extra("meshio", "gmsh", "Gmsh files")
    data = file.read_bytes()
    is_text = not _BINARY.search(data)
    if is_text:
        data = "\n".join(filter(None, map(str.strip, decode(data).split("\n")))).encode()
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "sections.msh")  # meshio reads only real files
        with decoding("a Gmsh file"):
            head, nodes, elements = (_section(data, name) for name in _SECTIONS)
        # Gmsh writes version 4.0 as "4", which meshio takes for 4.1, with its four counts.
        if not is_text or len(nodes.split(b"\n", 2)[1].split()) == 2:
            head = re.sub(rb"\n4 ", b"\n4.0 ", head)
        copy.write_bytes(b"\n".join([head, nodes, elements, b""]))
        # meshio prints warnings about tags, which are not used here.
        with decoding("a Gmsh file"), contextlib.redirect_stderr(io.StringIO()):
            mesh = meshio.gmsh.read(copy)
    # Text has a line for each element and, from version 4, for each block of them.
    rows = sum(len(block.data) + head.split()[1].startswith(b"4") for block in mesh.cells)
    if is_text and elements.count(b"\n") - 2 > rows:
        raise ValueError("the file holds more elements than its header lists; export it again")
    return mesh


def _section(data: bytes, name: bytes) -> bytes:
    """From ``$Name`` to ``$EndName``."""
    start = re.search(rb"\$%b\r?\n" % name, data)
    stop = data.rfind(b"$End" + name)
    if not start or stop < start.end():
        raise ValueError(f"it has no whole ${name.decode()} section")
    if data.find(b"$End" + name, start.end()) != stop:
        raise ValueError(f"it has several ${name.decode()} sections")
    return data[start.start() : stop + len(b"$End" + name)]


def _is_curved(sides: Floats) -> Mask:
    """For (elements, sides, nodes, 3) positions: whether a side leaves its chord."""
    start = sides[:, :, :1]
    chord = np.roll(start, -1, axis=1) - start
    with np.errstate(all="ignore"):  # absurd coordinates are refused with the whole mesh
        bulge = np.abs(np.cross(sides - start, chord)).max(axis=(2, 3))
        return bulge > _STRAIGHT * (chord**2).sum(axis=(2, 3))


def _sides(kind: str, nodes: Indices, node_count: int) -> Indices:
    """For each side of each element, its first corner and the nodes along it.

    Gmsh lists the corners, then the nodes of each side in turn, then those inside.
    """
    if kind not in _ELEMENTS:
        raise ValueError(f"{kind} elements cannot be read; save the mesh at a lower order")
    corners, per_side = _ELEMENTS[kind]
    sides = corners + np.arange(corners * per_side).reshape(corners, per_side)
    ring = np.column_stack([np.arange(corners), sides])
    if (
        nodes.ndim != 2
        or nodes.shape[1] < ring.size
        or nodes.min() < 0
        or nodes.max() >= node_count
    ):
        raise ValueError(f"a {kind} element lacks some of its nodes")
    return nodes[:, ring]
