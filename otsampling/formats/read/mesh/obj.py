"""Wavefront OBJ. Normals and materials are ignored. UV seams split vertices only for an image."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from otsampling._types import Floats
from otsampling.formats.read.mesh import records
from otsampling.formats.read.source import Lines, decode

# A backslash continues a line only before more numbers: comments and paths may end in one too.
_CONTINUED = re.compile(r"(?m)^(?:[^#\n]*\\ *\n(?= *[-+.\d\\]))+.*")
_NOT_IGNORED = re.compile(r"(?i)\ufeff?(?:surf\b|(?:v|fo?)[\W\d]|-?\d+\b)")
"""A free-form surface, a misspelt vertex or face, or the stray half of one."""


def read(file: Path) -> records.Mesh:
    """The vertices and faces of all objects in the file."""
    return _mesh(_lines(file))[0]


def read_textured(file: Path) -> tuple[Floats, records.Faces, Floats | None]:
    """`read`, with texture coordinates if every corner has them."""
    lines = _lines(file)
    (vertices, faces), corners, face_lines = _mesh(lines)
    numbers = re.findall(r"\d/(-?\d+)", "\n".join(face_lines.texts))
    if len(numbers) != len(corners.values):
        return vertices, faces, None
    uv_lines = lines.pick([k for k, text in enumerate(lines.texts) if text.startswith("vt ")])
    uv = records.coordinates(uv_lines, (1, 2))
    indices = records.Ragged(np.array(numbers, np.float64), corners.sizes)
    indices = _from_zero(indices, uv_lines, face_lines)
    if not ((indices.values >= 0) & (indices.values < len(uv))).all():
        raise ValueError(f"a face uses texture coordinates beyond the file's {len(uv):,}")
    pairs = corners.values * len(uv) + indices.values.astype(np.int64)
    pairs, split = np.unique(pairs, return_inverse=True)
    faces = records.faces_of(corners._replace(values=split), len(pairs))
    return vertices[pairs // len(uv)], faces, uv[pairs % len(uv)]


def _lines(file: Path) -> Lines:
    text = decode(file.read_bytes()).replace("\t", " ")
    if "\\" in text:
        text = _CONTINUED.sub(_join, text)
    return records.filled_lines(text)


def _mesh(lines: Lines) -> tuple[records.Mesh, records.Ragged, Lines]:
    """The mesh; and its faces' vertex numbers and lines."""
    keywords = np.array(lines.texts, dtype="U2")
    others = ~np.isin(keywords, ["v ", "f ", "vt", "vn"])
    _check_ignored(lines.pick(np.flatnonzero(others).tolist()))
    vertex_lines, face_lines = (
        lines.pick(np.flatnonzero(np.isin(keywords, [keyword, f"{keyword} "])).tolist())
        for keyword in "vf"
    )
    flat = all(len(line.split()) == 3 for line in vertex_lines.texts)
    vertices = records.coordinates(vertex_lines, (1, 2) if flat else (1, 2, 3))
    records.check_count("faces", len(face_lines.texts))
    corners = face_lines.parse(_corners, "a face of three or more vertex numbers")
    corners = _from_zero(corners, vertex_lines, face_lines)
    return (vertices, records.faces_of(corners, len(vertices), face_lines)), corners, face_lines


def _from_zero(corners: records.Ragged, listed: Lines, face_lines: Lines) -> records.Ragged:
    """Indices count from 1, or backwards from the last one listed before the face."""
    indices, sizes = corners
    defined = np.repeat(np.searchsorted(listed.numbers, face_lines.numbers), sizes)
    return records.Ragged(np.where(indices < 0, indices + defined, indices - 1), sizes)


def _join(continued: re.Match[str]) -> str:
    """One line, followed by blank ones that keep the later line numbers right."""
    return re.sub(r"\\ *\n", " ", continued[0]) + "\n" * continued[0].count("\n")


def _check_ignored(lines: Lines) -> None:
    """Refuse a line without which the mesh would have other faces."""
    for position, text in enumerate(lines.texts):
        if _NOT_IGNORED.match(text):
            raise lines.fault(position, "a mesh of polygons, in lines like 'v 0 0 0' and 'f 1 2 3'")


def _corners(texts: Sequence[str]) -> records.Ragged:
    """The vertex numbers of lines such as ``f 1/4/2 2/5/2 3/6/2``."""
    bare = re.sub(r"/\S*", "", "\n".join(texts))[1:].split("\nf")
    if not all(map(str.strip, bare)):
        raise ValueError
    corners = records.rows(bare, np.int64)
    if corners.sizes.min() < 3:
        raise ValueError
    return corners
