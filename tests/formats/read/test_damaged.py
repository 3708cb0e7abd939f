"""However a file is damaged, reading it gives a result, or one line that names the file."""

import io
import random
import re

import numpy as np
import pytest
from PIL import Image

import otsampling as ots

ROUNDS = 150
NUMBERS = ["0", "-1", "1e-9", "1e308", "nan", "9" * 20, "180", "", "²", "null", "[]"]
MARKS = '",;\t\n #()[]{}<>/\\-.e%\0\x7f'
TRIANGLE = "0 0 0\n2 0 0\n0 1.5 0\n3 0 1 2\n"


def saved(write):
    stream = io.BytesIO()
    write(stream)
    return stream.getvalue()


FILES = {
    "csv": b'Survey 2024\n\n# note\nname;"X (m)";y;mass\na;1.234,5;0,25;1\nb;2,5;1;2\n',
    "txt": b"0.5 0.25\n0.125 0.75\n",
    "npy": saved(lambda stream: np.save(stream, np.eye(2))),
    "obj": b"v 0 0 0\nv 2 0 0\nv 1 .5 0\nv 0 2 0\nf 1/1 2/2 3/3 -1/4\n",
    "off": f"OFF\n3 1 0\n{TRIANGLE}".encode(),
    "ply": (
        "ply\nformat ascii 1.0\nelement vertex 3\nproperty float x\nproperty float y\n"
        "property float z\nelement face 1\nproperty list uchar int vertex_indices\n"
        f"end_header\n{TRIANGLE}"
    ).encode(),
    "stl": b"solid\nfacet\nvertex 0 0 0\nvertex 2 0 0\nvertex 0 1 0\nendfacet\nendsolid\n",
    "wkt": b"POLYGON ((0 0, 4 0, 4 4, 0 4, 0 0), (1 1, 2 1, 2 2, 1 1))",
    "geojson": b'{"type":"Polygon","coordinates":[[[170,0],[-170,0],[-170,2],[170,2],[160,3]]]}',
    "svg": (
        b'<svg viewBox="0 0 50 50"><style>g .a{fill:red}</style><g transform="rotate(9 5 5)">'
        b'<path id="p" class="a" d="M9 9c5 0 9 3 20 5a8 5 30 1 0-4 9z"/></g><use href="#p"/></svg>'
    ),
    "png": saved(lambda stream: Image.new("LA", (3, 2), (9, 99)).save(stream, "PNG")),
}


def damaged(data, rng):
    at = rng.randrange(len(data))
    number = rng.choice(list(re.finditer(rb"\d+|$", data)))
    return rng.choice(
        [
            data[:at],
            data[:at] + data[at + rng.randint(1, 9) :],
            data[:at] + rng.choice(MARKS).encode() + data[at:],
            data[:at] + rng.randbytes(1) + data[at + 1 :],
            data[: number.start()] + rng.choice(NUMBERS).encode() + data[number.end() :],
        ]
    )


def read(path):
    is_table = path.suffix in (".csv", ".txt", ".npy")
    return ots.read_points(path) if is_table else ots.read_target(path).area


@pytest.mark.parametrize("extension", FILES)
def test_a_result_or_one_line(tmp_path, extension):
    path, rng, messages = tmp_path / f"a.{extension}", random.Random(0), []
    path.write_bytes(FILES[extension])
    read(path)
    for _ in range(ROUNDS):
        path.write_bytes(damaged(FILES[extension], rng))
        try:
            assert np.isfinite(read(path)).all()
        except ValueError as error:
            messages.append(str(error))
    assert messages
    for message in messages:
        assert message.startswith(f"{path}: ")
        assert message.isprintable()
