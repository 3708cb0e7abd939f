"""Geomview's OFF, with or without colours and normals."""

import re
from pathlib import Path

from otsampling.formats.read.mesh import records
from otsampling.formats.read.source import decode

_HEADER = re.compile(r"(?:(?:ST)?C?N?OFF\s*)?(\d{1,18})[ \t]+(\d{1,18})(?:[ \t]+\d+)?(?:\n|$)")


def read(file: Path) -> records.Mesh:
    """The vertices and faces."""
    lines = records.filled_lines(decode(file.read_bytes()))
    header = _HEADER.match("\n".join(lines.texts[:2]).upper())
    if not header:
        raise ValueError("an OFF file starts with OFF and its numbers of vertices and faces")
    start, vertex_count = header[0].strip().count("\n") + 1, int(header[1])
    vertex_lines = records.section(lines, start, vertex_count, "vertices")
    face_lines = records.section(lines, start + vertex_count, int(header[2]), "faces")
    records.check_end(lines, start + vertex_count + len(face_lines.texts))
    vertices = records.coordinates(vertex_lines, (0, 1, 2))
    return vertices, records.faces_of(records.counted_lists(face_lines), vertex_count, face_lines)
