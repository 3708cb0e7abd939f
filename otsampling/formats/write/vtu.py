"""VTU out: the cells as a VTK unstructured grid, with the fields of a CSV file as cell data."""

import base64
from collections.abc import Mapping
from pathlib import Path
from typing import BinaryIO

import numpy as np

from otsampling._types import Indices
from otsampling.formats.write.csv import point_columns
from otsampling.power.mesh import CellMesh
from otsampling.render.samples import Samples
from otsampling.render.style import Style

_BY_CORNERS = np.array([0, 1, 3, 5, 7], np.uint8)
"""VTK's types of cell with 1, 2, 3 and more corners: vertex, line, triangle and polygon."""
_POLYHEDRON = 42
_TYPES = {"f": ("Float64", "<f8"), "i": ("Int64", "<i8"), "u": ("UInt8", "u1")}


def write(samples: Samples, path: Path, style: Style) -> None:
    """Write one element for each cell or piece of one. Without cells, it is one for each point."""
    columns = point_columns(samples, barycenters=style.barycenters)
    with_cells = bool(samples.results) and style.cells
    mesh = _joined(samples) if with_cells else _dots(samples)
    if with_cells:  # coincident points have one cell, which holds the mass of them all
        masses = [np.bincount(each.site_of, each.masses)[each.site_of] for each in samples.results]
        columns["mass"] = np.concatenate(masses)
    rows, topology = _polyhedra(mesh) if with_cells and samples.in_volume else _polygons(mesh)
    data = {name: column[rows] for name, column in columns.items() if column.dtype.kind in "fi"}

    vertices = np.pad(mesh.vertices, ((0, 0), (0, 3 - samples.dimension)))
    if samples.targets and (embedding := samples.targets[0].embedding):
        vertices = embedding.place(mesh.vertices)
    with path.open("wb") as stream:
        stream.write(
            '<?xml version="1.0"?>\n<VTKFile type="UnstructuredGrid" version="1.0" '
            'byte_order="LittleEndian" header_type="UInt64">\n<UnstructuredGrid>\n'
            f'<Piece NumberOfPoints="{len(vertices)}" NumberOfCells="{len(rows)}">\n'.encode()
        )
        _section(stream, "Points", {"Points": vertices})
        _section(stream, "Cells", topology)
        _section(stream, "CellData", {"cell": rows} | data)
        stream.write(b"</Piece>\n</UnstructuredGrid>\n</VTKFile>\n")


def _dots(samples: Samples) -> CellMesh:
    points = np.concatenate(samples.sets)
    steps = np.arange(len(points) + 1)
    return CellMesh(points, steps[:-1], steps, steps[:-1])


def _joined(samples: Samples) -> CellMesh:
    """The meshes of all results, with their points numbered in one sequence."""
    parts, vertices, corners, rows = [], 0, 0, 0
    for result in samples.results:
        mesh = result.mesh
        ends = mesh.offsets[1:] + corners
        parts.append((mesh.vertices, mesh.corners + vertices, ends, mesh.cell + rows))
        vertices, corners = vertices + len(mesh.vertices), corners + len(mesh.corners)
        rows += len(result.points)
    joined = CellMesh(*map(np.concatenate, zip(*parts, strict=True)))
    return joined._replace(offsets=np.r_[0, joined.offsets])


def _polygons(mesh: CellMesh) -> tuple[Indices, dict[str, Indices]]:
    """Each element's point, and VTK's arrays for elements that are the mesh's polygons."""
    types = _BY_CORNERS.take(np.diff(mesh.offsets), mode="clip")
    return mesh.cell, {"connectivity": mesh.corners, "offsets": mesh.offsets[1:], "types": types}


def _polyhedra(mesh: CellMesh) -> tuple[Indices, dict[str, Indices]]:
    """The same for elements that are bounded by the polygons of one cell.

    In ``faces``, an element is its number of faces, then each face's size and corners.
    """
    sizes = np.diff(mesh.offsets)
    rows, first, counts = np.unique(mesh.cell, return_index=True, return_counts=True)
    faces = np.insert(mesh.corners, mesh.offsets[:-1], sizes)
    starts = mesh.offsets[first] + first
    faces = np.insert(faces, starts, counts)
    pairs = np.sort(mesh.cell.repeat(sizes) * len(mesh.vertices) + mesh.corners)
    cell, vertex = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], len(mesh.vertices))
    return rows, {
        "connectivity": vertex,
        "offsets": cell.searchsorted(rows, "right"),
        "types": np.full(len(rows), _POLYHEDRON, np.uint8),
        "faces": faces,
        "faceoffsets": np.r_[(starts + np.arange(len(rows)))[1:], len(faces)],
    }


def _section(stream: BinaryIO, tag: str, arrays: Mapping[str, np.ndarray]) -> None:
    """Each array is the Base64 of its size in bytes, followed by the bytes."""
    stream.write(f"<{tag}>\n".encode())
    for name, array in arrays.items():
        kind, layout = _TYPES[array.dtype.kind]
        width = f' NumberOfComponents="{array.shape[1]}"' if array.ndim > 1 else ""
        stream.write(f'<DataArray type="{kind}" Name="{name}"{width} format="binary">'.encode())
        data = array.astype(layout, copy=False).tobytes()
        stream.write(base64.b64encode(len(data).to_bytes(8, "little") + data))
        stream.write(b"</DataArray>\n")
    stream.write(f"</{tag}>\n".encode())
