"""Write the example domains into this folder: ``python meshes/make.py``.

Each is a triangle mesh within the unit square, in the plane z = 0.
"""

from pathlib import Path

import numpy as np
import shapely

SIDES = 256
"""Of a circle: its area is then true to 0.01%."""


def polar(center, radius, count):
    """The polygon of ``count`` corners around a centre, from the top; radii may vary."""
    angle = np.arange(count) * 2 * np.pi / count
    offsets = np.column_stack([-np.sin(angle), np.cos(angle)]) * np.reshape(radius, (-1, 1))
    return shapely.Polygon(np.round(center + offsets, 12))


def disc(center, radius):
    return polar(center, radius, SIDES)


def island(center, radius, phase):
    angle = np.arange(64) * 2 * np.pi / 64
    waves = sum(0.36 / k * np.sin(k * angle + k * k * phase) for k in (2, 3, 5, 8))
    return polar(center, radius * (1 + waves), len(angle))


def archipelago():
    land = [
        island((0.32, 0.64), 0.24, 1),
        island((0.74, 0.27), 0.17, 2),
        island((0.80, 0.78), 0.11, 3),
        island((0.22, 0.17), 0.09, 4),
        island((0.45, 0.24), 0.04, 5),
        island((0.70, 0.56), 0.03, 6),
    ]
    lake = island((0.30, 0.66), 0.06, 7)
    return shapely.union_all(land) - lake


def domains():
    return {
        "square": shapely.box(0, 0, 1, 1),
        "disc": disc((0.5, 0.5), 0.5),
        "l_shape": shapely.box(0, 0, 1, 1) - shapely.box(0.5, 0.5, 1, 1),
        "annulus": disc((0.5, 0.5), 0.5) - disc((0.5, 0.5), 0.25),
        "star": polar((0.5, 0.5), [0.5, 0.2] * 5, 10),
        "archipelago": archipelago(),
        "crescent": disc((0.5, 0.5), 0.5) - disc((0.5, 0.75), 0.25),
    }


def obj_text(domain):
    triangles = shapely.orient_polygons(shapely.constrained_delaunay_triangles(domain))
    corners = shapely.get_coordinates(triangles).reshape(-1, 4, 2)[:, :3]
    vertices, faces = np.unique(corners.reshape(-1, 2), axis=0, return_inverse=True)
    lines = ["# Written by make.py"]
    lines += [f"v {x:.12g} {y:.12g} 0" for x, y in vertices]
    lines += [f"f {a} {b} {c}" for a, b, c in faces.reshape(-1, 3) + 1]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    for name, domain in domains().items():
        (Path(__file__).parent / f"{name}.obj").write_text(obj_text(domain))
