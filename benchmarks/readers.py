"""Time every reader beside a library that only parses the same file.

python benchmarks/readers.py [N ...] [FILE ...]

N counts rows or vertices; an image has 12 N pixels. FILE picks cases, as in "grid.obj".
Needs the test extra.
"""

import json
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import meshio
import numpy as np
import pyogrio
import shapely
import svgelements
import trimesh
from PIL import Image

import otsampling as ots

SIZES = (1_000, 10_000, 100_000)
VERTICES_A_PART = 50


def points(n):
    return np.random.default_rng(n).random((n, 2))


def write_spreadsheet(path, n):
    rows = (f"site {i};{x!r};{y!r}\n" for i, (x, y) in enumerate(points(n).tolist()))
    path.write_text("name;x;y\n" + "".join(rows).replace(".", ","))


def parse_spreadsheet(path):
    def number(cell):
        return float(cell.replace(",", "."))

    return np.loadtxt(path, delimiter=";", skiprows=1, usecols=(1, 2), converters=number)


def write_grid(path, n):
    side = round(n**0.5)
    vertices = np.column_stack([*np.divmod(np.arange(side**2), side), np.zeros(side**2)]) / side
    corner = np.arange(side**2).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    faces = (corner + np.array([0, 1, side, 1, side + 1, side])).reshape(-1, 3)
    if path.suffix == ".msh":
        meshio.gmsh.write(path, meshio.Mesh(vertices, [("triangle", faces)]))
    else:
        trimesh.Trimesh(vertices, faces, process=False).export(path)


def coast(n):
    """One ring, rough at every scale, in degrees."""
    spectrum = np.exp(2j * np.pi * points(n // 2)[:, 0]) * np.arange(2.0, n // 2 + 2) ** -1.5
    radius = 1 + 0.3 * n * np.fft.irfft(spectrum, n)
    ring = 10 + 50j + radius * np.exp(2j * np.pi * np.arange(n) / n)
    return [shapely.Polygon(np.column_stack([ring.real, ring.imag]))]


def districts(n):
    """Polygons that share their borders, in degrees."""
    count = max(n // VERTICES_A_PART, 2)
    cells = shapely.voronoi_polygons(shapely.multipoints(points(count)))
    cells = shapely.intersection(shapely.get_parts(cells), shapely.box(0, 0, 1, 1))
    return shapely.segmentize(cells, 4 / count**0.5 / VERTICES_A_PART)


def write_map(shapes, path, n):
    shapes = shapes(n)
    if path.suffix == ".wkt":
        path.write_text("\n".join(shapely.to_wkt(shapes, rounding_precision=-1)))
    else:
        fields = [np.arange(len(shapes))], ["number"]
        pyogrio.raw.write(
            path, shapely.to_wkb(shapes), *fields, geometry_type="Polygon", crs="EPSG:4326"
        )


def write_drawing(body, path, n):
    path.write_text(f'<svg xmlns="http://www.w3.org/2000/svg">{body(n)}</svg>')


def traced(n):
    pairs = (f"{x!r},{y!r}" for x, y in shapely.get_coordinates(coast(n)).tolist())
    return f'<path d="M{" ".join(pairs)}z"/>'


def dots(n):
    count = max(n // VERTICES_A_PART, 2)
    radius = 0.2 / count**0.5
    return "".join(f'<circle cx="{x}" cy="{y}" r="{radius}"/>' for x, y in points(count))


def write_photo(path, n):
    noise = Image.fromarray(np.random.default_rng(n).integers(0, 256, (30, 40, 3), np.uint8))
    noise.resize((round(4 * n**0.5), round(3 * n**0.5))).save(path)


def cases():
    """For each file: how it is written, our reader, and a library's parser."""
    table, target = ots.read_points, ots.read_target
    yield "points.txt", lambda path, n: np.savetxt(path, points(n)), table, np.loadtxt
    yield "spreadsheet.csv", write_spreadsheet, table, parse_spreadsheet
    yield "points.npy", lambda path, n: np.save(path, points(n)), table, np.load
    for extension in ("obj", "off", "ply", "stl"):
        yield f"grid.{extension}", write_grid, target, trimesh.load
    yield "grid.msh", write_grid, target, meshio.gmsh.read
    parsers = {
        "wkt": lambda path: shapely.from_wkt(path.read_text().split("\n")),
        "geojson": lambda path: json.loads(path.read_bytes()),
        "shp": pyogrio.raw.read,
        "gpkg": pyogrio.raw.read,
    }
    for shapes in (coast, districts):
        for extension, parser in parsers.items():
            yield f"{shapes.__name__}.{extension}", partial(write_map, shapes), target, parser
    for body in (traced, dots):
        yield f"{body.__name__}.svg", partial(write_drawing, body), target, svgelements.SVG.parse
    for extension in ("jpg", "png"):
        yield f"photo.{extension}", write_photo, target, lambda path: Image.open(path).load()


def seconds(read, path):
    """Processor time, which other programs on the machine disturb least."""
    start = time.process_time()
    read(path)
    return time.process_time() - start


def main():
    sizes = [int(word) for word in sys.argv[1:] if word.isdecimal()] or SIZES
    names = [word for word in sys.argv[1:] if not word.isdecimal()]
    print(f"{'seconds, and ratio to parsing':<30}" + "".join(f"{n:>18,}" for n in sizes))
    for name, write, ours, theirs in cases():
        if names and name not in names:
            continue
        row = []
        for n in (200, *sizes):  # the first round compiles and imports
            with tempfile.TemporaryDirectory() as folder:
                write(path := Path(folder, name), n)
                taken = seconds(ours, path)
                row.append(f"{taken:10.3f} {taken / seconds(theirs, path):6.1f}x")
        print(f"{name:<30}" + "".join(row[1:]), flush=True)


if __name__ == "__main__":
    main()
