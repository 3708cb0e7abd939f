"""STL, binary or text. It repeats each vertex in every triangle, so equal ones are joined."""

from pathlib import Path

import numpy as np

from otsampling._types import Floats
from otsampling.formats.read.mesh import records
from otsampling.formats.read.source import decode

_HEADER_BYTES = 84  # a title of 80, then the number of triangles
_TRIANGLE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("colour", "<u2")])


def read(file: Path) -> records.Mesh:
    """The distinct vertices, in order of first use, and the triangles."""
    data = file.read_bytes()
    # Binary files may start with "solid" too, but text cannot spell a count that fits the size.
    count = int.from_bytes(data[_HEADER_BYTES - 4 : _HEADER_BYTES], "little")
    if (spare := len(data) - _HEADER_BYTES - count * _TRIANGLE.itemsize) >= 0:
        if spare >= _TRIANGLE.itemsize:  # a shorter trailer cannot be a triangle
            records.check_padding(data[-spare:])
        records.check_count("faces", count)
        corners = np.frombuffer(data, _TRIANGLE, count, _HEADER_BYTES)["corners"].reshape(-1, 3)
    else:
        corners = _text_corners(decode(data).lower())
    order = np.lexsort(corners.T)
    is_new = np.r_[True, (corners[order[1:]] != corners[order[:-1]]).any(axis=1)]
    first_use = np.empty_like(order)
    first_use[order] = order[is_new][np.cumsum(is_new) - 1]
    used, faces = np.unique(first_use, return_inverse=True)
    return corners[used], faces.reshape(-1, 3)


def _text_corners(text: str) -> Floats:
    lines = records.filled_lines(text)
    chosen = [i for i, line in enumerate(lines.texts) if line.startswith("vertex")]
    ended = any(line.startswith(("endsolid", "end solid")) for line in lines.texts[-2:])
    if not ended or len(chosen) != 3 * sum(line.startswith("facet") for line in lines.texts):
        raise ValueError("this is not an STL file, or it is damaged or cut short")
    return records.coordinates(lines.pick(chosen), (1, 2, 3))
