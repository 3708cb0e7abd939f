"""Where the markers of a shape stand, and which way they face."""

import cmath
import math
from collections.abc import Iterator

import numpy as np

from otsampling.formats.read.svg.curves import Subpath
from otsampling.formats.read.svg.space import Space, fit, transform, translation, view_box
from otsampling.formats.read.svg.styles import Style

MARKED = ("path", "line", "polyline", "polygon")


def vertices(paths: list[Subpath]) -> Iterator[tuple[str, complex, float]]:
    """For each vertex: the property that marks it, its place, and the path's angle in degrees."""
    found = [vertex for path in paths for vertex in _vertices(path)]
    if found:
        yield "marker-start", *found[0]
        yield from (("marker-mid", *vertex) for vertex in found[1:-1])
        yield "marker-end", *found[-1]


def _vertices(path: Subpath) -> Iterator[tuple[complex, float]]:
    """At a vertex, the angle is halfway between those of the nearest chords on either side."""
    chords = np.diff(path.points)
    moving = np.flatnonzero(chords)
    angles = np.angle(chords[moving]).tolist() or [0.0]
    angles = [angles[-1], *angles, angles[0]] if path.closed else [angles[0], *angles, angles[-1]]
    for index in np.flatnonzero(path.corners):
        before, after = angles[(chord := int(np.searchsorted(moving, index))) : chord + 2]
        turn = cmath.phase(cmath.rect(1, after - before))
        yield path.points[index], math.degrees(before + turn / 2)


def viewport(
    marker: Style, vertex: tuple[str, complex, float], stroke_width: float, space: Space
) -> tuple[Space, float, float]:
    """The system at the corner of a marker's viewport, and that viewport's width and height."""
    name, point, angle = vertex
    orient = marker.get("orient", "0")
    if orient in ("auto", "auto-start-reverse"):
        orient = str(angle + 180 * (orient != "auto" and name == "marker-start"))
    scale = 1 if marker.get("markerUnits") == "userSpaceOnUse" else stroke_width
    width, height = (space.length(marker, side, "3") for side in ("markerWidth", "markerHeight"))
    inner = Space(fit(marker, width, height), (view_box(marker) or (0, 0, width, height))[2:])
    x, y = inner.place(np.array([inner.length(marker, "refX"), inner.length(marker, "refY")]))
    turned = transform(f"rotate({orient}) scale({scale})")
    placed = translation(point.real, point.imag) @ turned @ translation(-x, -y)
    return space.then(placed), width, height
