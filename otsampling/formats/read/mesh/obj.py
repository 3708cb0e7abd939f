"""Wavefront OBJ. Textures, normals and materials are ignored, so UV seams split no vertex."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from otsampling.formats.read.mesh import records
from otsampling.formats.read.source import Lines, decode

# A backslash continues a line only before more numbers: comments and paths may end in one too.
_CONTINUED = re.compile(r"(?m)^(?:[^#\n]*\\ *\n(?= *[-+.\d\\]))+.*")
_NOT_IGNORED = re.compile(r"(?i)\ufeff?(?:surf\b|(?:v|fo?)[\W\d]|-?\d+\b)")
"""A free-form surface, a misspelt vertex or face, or the stray half of one."""


def read(file: Path) -> records.Mesh:
    """The vertices and faces of all objects in the file."""
    text = decode(file.read_bytes()).replace("\t", " ")
    if "\\" in text:
        text = _CONTINUED.sub(_join, text)
    lines = records.filled_lines(text)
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
    indices, sizes = face_lines.parse(_corners, "a face of three or more vertex numbers")

    # Indices count from 1, or backwards from the last vertex before the face.
    defined = np.repeat(np.searchsorted(vertex_lines.numbers, face_lines.numbers), sizes)
    corners = records.Ragged(np.where(indices < 0, indices + defined, indices - 1), sizes)
    return vertices, records.faces_of(corners, len(vertices), face_lines)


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
