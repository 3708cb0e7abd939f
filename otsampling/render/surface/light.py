"""Light and shade, as nested regions of ever darker colour."""

from typing import Any

import contourpy
import numpy as np
import shapely

from otsampling._types import Floats, Geometries, Mask
from otsampling.render.scene import Paths, Shapes
from otsampling.render.surface.screen import Screen

_LIGHT = np.array([-0.36, 0.48, 0.8])  # from over the viewer's left shoulder
_ENDS = ((244, 249, 255), (96, 136, 190))  # RGB of the lightest and the darkest shade
_SHADES = 32  # more steps than the eye tells apart behind the dots
_TOLERANCE = 0.8  # in pixels: enough to straighten a staircase


def shading(
    screen: Screen, normals: Floats, chosen: Mask | bool = True, ends: Any = _ENDS
) -> Shapes:
    """Shape k is all of the chosen triangles that has shade k or darker, lit from either side."""
    facing = np.copysign(1, normals[:, 2]) * (normals @ _LIGHT) / np.linalg.norm(normals, axis=1)
    shade = np.rint((_SHADES - 1) * np.clip(0.8 * (1 - facing), 0, 1))
    field = np.append(np.where(chosen, shade, -1), -1).take(
        screen.fronts
    )  # the last entry is for NOTHING
    contours = contourpy.contour_generator(z=field, line_type="ChunkCombinedOffset")
    shades = np.flatnonzero(np.bincount(field.astype(int).ravel() + 1)[1:])
    rings = [_rings(contours, level - 0.5) for level in shades]
    every = np.concatenate([np.empty(0, object), *rings])
    vertices = screen.origin[:2] + screen.pixel * (shapely.get_coordinates(every) + 0.5)
    paths = Paths(vertices, shapely.get_num_coordinates(every), np.fromiter(map(len, rings), int))
    ramp = np.linspace(ends[0], ends[1], _SHADES).round().astype(np.uint8)
    palette = [f"#{color.tobytes().hex()}" for color in ramp]
    return Shapes("domain", paths, palette=palette, shades=shades)


def _rings(contours: contourpy.ContourGenerator, level: float) -> Geometries:
    """Closed lines that have what lies above the level on their left."""
    chunks: Any = contours.lines(level)  # its form depends on the generator's line type
    (points,), (offsets,) = chunks
    lines = shapely.from_ragged_array(shapely.GeometryType.LINESTRING, points, (offsets,))
    lines = shapely.simplify(lines, _TOLERANCE, preserve_topology=False)
    return lines[shapely.get_num_coordinates(lines) > 3]
