"""Coordinate systems, transforms and viewports. A transform is a 3 × 3 matrix on columns."""

import math
import re
from typing import NamedTuple

import numpy as np
import shapely

from otsampling._quoting import quoted
from otsampling._types import Floats
from otsampling.formats.read.svg.lengths import MEASURE, numbers, pixels
from otsampling.formats.read.svg.styles import Style
from otsampling.geometry.outlines import check_coordinates, mend

_FUNCTION = re.compile(r"[\s,]*(\w+)\s*\(([^()]*)\)[\s,]*")
_ACROSS = ("x", "x1", "x2", "cx", "fx", "rx", "width", "refX", "markerWidth")
_DOWN = ("y", "y1", "y2", "cy", "fy", "ry", "height", "refY", "markerHeight")
_ALIGNMENTS = {"Min": 0.0, "Mid": 0.5, "Max": 1.0}


class Space(NamedTuple):
    """A coordinate system within a drawing."""

    matrix: Floats
    """From here to the drawing's user units."""
    size: tuple[float, float]
    """The width and height that percentages refer to."""

    def then(self, matrix: Floats) -> "Space":
        """The system within a transform."""
        return self._replace(matrix=self.matrix @ matrix)

    def place(self, points: Floats) -> Floats:
        """Points of this system in the drawing's user units."""
        return points @ self.matrix[:2, :2].T + self.matrix[:2, 2]

    def placed(self, shape: shapely.Geometry) -> shapely.Geometry:
        """A polygon of this system in the drawing's user units."""
        shape = shapely.transform(shape, self.place)
        check_coordinates(shapely.get_coordinates(shape))
        return shape if shape.is_valid else mend(shape)

    def inverse(self) -> "Space":
        """The system that places the drawing's user units in this one."""
        return self._replace(matrix=np.linalg.inv(self.matrix))

    @property
    def has_area(self) -> bool:
        """Whether the transform keeps shapes from collapsing to lines."""
        (a, b), (c, d) = self.matrix[:2, :2].tolist()
        return bool(a * d != b * c)

    def length(self, style: Style, name: str, default: str = "0") -> float:
        """A length attribute in this system's units."""
        text = style.get(name, "auto")
        if not (match := MEASURE.fullmatch(default if text == "auto" else text)):
            raise ValueError(f"{name}={quoted(text)} is not a length")
        width, height = self.size
        diagonal = math.hypot(width, height) / 2**0.5
        return pixels(match, width if name in _ACROSS else height if name in _DOWN else diagonal)


def affine(a: float, b: float, c: float, d: float, e: float, f: float) -> Floats:
    """The transform that SVG writes as ``matrix(a b c d e f)``."""
    return np.array([[a, c, e], [b, d, f], [0, 0, 1]], dtype=float)


def translation(x: float, y: float) -> Floats:
    """The transform that moves the origin to a point."""
    return affine(1, 0, 0, 1, x, y)


def transform(text: str) -> Floats:
    """The matrix of a list of transform functions."""
    matrix, position = np.eye(3), 0
    while position < len(text) and text != "none":
        match = _FUNCTION.match(text, position)
        step = match and _function(match[1].lower(), numbers(match[2]))
        if match is None or step is None:
            raise ValueError(f"the transform {quoted(text)} cannot be read")
        matrix, position = matrix @ step, match.end()
    return matrix


def _function(name: str, values: list[float]) -> Floats | None:
    match name, values:
        case "matrix", [_, _, _, _, _, _]:
            return affine(*values)
        case "translate", [x, y]:
            return translation(x, y)
        case "translate" | "translatex" | "translatey", [step]:
            return translation(0, step) if name == "translatey" else translation(step, 0)
        case "scale", [_] | [_, _]:
            return affine(values[0], 0, 0, values[-1], 0, 0)
        case "scalex" | "scaley", [factor]:
            return np.diag([factor, 1, 1] if name == "scalex" else [1, factor, 1])
        case "rotate", [_] | [_, _, _]:
            angle, x, y = [*values, 0, 0][:3]
            # Rounded, so that shapes turned by right angles still meet exactly.
            cos, sin = (round(part(math.radians(angle)), 15) for part in (math.cos, math.sin))
            return translation(x, y) @ affine(cos, sin, -sin, cos, 0, 0) @ translation(-x, -y)
        case "skewx" | "skewy", [angle]:
            slope = math.tan(math.radians(angle))
            return affine(1, 0, slope, 1, 0, 0) if name == "skewx" else affine(1, slope, 0, 1, 0, 0)
    return None


def own_transform(style: Style, space: Space) -> Floats:
    """An element's transform, about its ``transform-origin``."""
    matrix = transform(style["transform"])
    if style.get("transform-box", "view-box") != "view-box" and not np.allclose(
        matrix[:2, :2], np.eye(2)
    ):
        raise ValueError("transform-box cannot be honoured; apply the transforms in your editor")
    words = style.get("transform-origin", "0 0").split()
    x, y = [*words, "center"][:2]
    if x in ("top", "bottom") or y in ("left", "right"):
        x, y = y, x
    shares = {"left": "0%", "top": "0%", "center": "50%", "right": "100%", "bottom": "100%"}
    origin = {"x": shares.get(x, x), "y": shares.get(y, y)}
    left, top = space.length(origin, "x"), space.length(origin, "y")
    return translation(left, top) @ matrix @ translation(-left, -top)


def view_box(style: Style) -> tuple[float, float, float, float] | None:
    """The x, y, width and height of a ``viewBox``, if there is one."""
    if "viewBox" not in style:
        return None
    match numbers(style["viewBox"]):
        case [x, y, width, height] if width > 0 and height > 0:
            return x, y, width, height
    raise ValueError(f"viewBox={quoted(style['viewBox'])} must be x, y, a width and a height")


def fit(style: Style, width: float, height: float) -> Floats:
    """The transform that shows an element's ``viewBox`` in a viewport of this size."""
    if (box := view_box(style)) is None:
        return np.eye(3)
    scale, offset = np.array([width / box[2], height / box[3]]), np.zeros(2)
    rule = style.get("preserveAspectRatio", "")
    if "none" not in rule:
        scale[:] = scale.max() if "slice" in rule else scale.min()
        shares = [_ALIGNMENTS[word] for word in re.findall("Min|Mid|Max", rule)[:2]] or 0.5
        offset = ((width, height) - scale * box[2:]) * shares
    return affine(scale[0], 0, 0, scale[1], *(offset - scale * box[:2]))


def rectangle(space: Space, width: float, height: float) -> shapely.Geometry:
    """A viewport at a system's origin, in the drawing's user units."""
    return space.placed(shapely.box(0, 0, width, height))


def unit_box(outlines: list[Floats], space: Space) -> Space | None:
    """The system whose unit square is the bounding box of outlines, if that has an area."""
    points = np.concatenate(outlines or [np.zeros((1, 2))])
    width, height = np.ptp(points, axis=0)
    box = Space(space.matrix @ affine(width, 0, 0, height, *points.min(axis=0)), (1, 1))
    return box if box.has_area else None
