"""Wavefront OBJ. Textures, normals and materials are ignored, so UV seams split no vertex."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from otsampling.formats.mesh import records
from otsampling.formats.source import decode

_CONTINUED = re.compile(r"(?m)^(?:.*\\\n)+.*")


def read(file: Path) -> records.Mesh:
    """The vertices and faces of all objects in the file."""
    text = decode(file.read_bytes())
    if "\\\n" in text:
        text = _CONTINUED.sub(_join, text)
    lines = records.filled_lines(text.replace("\t", " "))
    keywords = np.array(lines.texts, dtype="U2")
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
    return continued[0].replace("\\\n", " ") + "\n" * continued[0].count("\n")


def _corners(texts: Sequence[str]) -> records.Ragged:
    """The vertex numbers of lines such as ``f 1/4/2 2/5/2 3/6/2``."""
    bare = re.sub(r"/\S*", "", "\n".join(texts))[1:].split("\nf")
    if not all(map(str.strip, bare)):
        raise ValueError
    corners = records.rows(bare, np.int64)
    if corners.sizes.min() < 3:
        raise ValueError
    return corners
