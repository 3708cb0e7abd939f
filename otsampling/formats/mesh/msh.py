"""Gmsh files, through meshio."""

import contextlib
import io
from pathlib import Path

import numpy as np

from otsampling._types import Array
from otsampling.formats.mesh import records
from otsampling.formats.source import decoding, extra

# For each kind of element, its corners and the nodes within each side.
_ELEMENTS = {
    **{"triangle": (3, 0), "triangle6": (3, 1), "triangle10": (3, 2), "triangle15": (3, 3)},
    **{"triangle21": (3, 4), "triangle28": (3, 5), "quad": (4, 0), "quad8": (4, 1)},
    **{"quad9": (4, 1), "quad16": (4, 2), "quad25": (4, 3), "quad36": (4, 4), "quad49": (4, 5)},
}


def read(file: Path) -> records.Mesh:
    """The nodes, and each triangle or quadrangle as the polygon through its boundary nodes."""
    meshio = extra("meshio", "gmsh", "Gmsh files")
    # meshio reports an unfinished section only by printing.
    with decoding("a Gmsh file"), contextlib.redirect_stderr(io.StringIO()) as printed:
        mesh = meshio.gmsh.read(file)
        if "not closed" in printed.getvalue():
            raise ValueError("a section has no end")
    blocks = [block for block in mesh.cells if block.dim == 2 and len(block.data)]
    if not blocks:
        raise ValueError(
            "there are no triangles or quadrangles here; in Gmsh, mesh the surfaces and put them "
            "in a physical group"
        )
    rings = [_boundary(block.type, block.data) for block in blocks]
    corners = records.Ragged(
        np.concatenate([ring.ravel() for ring in rings]),
        np.concatenate([np.full(len(ring), ring.shape[1]) for ring in rings]),
    )
    return mesh.points, records.faces_of(corners, len(mesh.points))


def _boundary(kind: str, nodes: Array) -> Array:
    """Gmsh lists the corners, then the nodes of each side in turn, then those inside."""
    if kind not in _ELEMENTS:
        raise ValueError(f"{kind} elements cannot be read; save the mesh at a lower order")
    corners, per_side = _ELEMENTS[kind]
    sides = corners + np.arange(corners * per_side).reshape(corners, per_side)
    ring = np.column_stack([np.arange(corners), sides]).ravel()
    if nodes.ndim != 2 or nodes.shape[1] < len(ring):
        raise ValueError(f"a {kind} element lacks some of its nodes")
    return nodes[:, ring]
