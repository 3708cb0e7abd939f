"""Lengths, transforms and viewports. A transform is a 3 × 3 matrix that acts on columns."""

import math
import re
from typing import NamedTuple

import numpy as np
import shapely

from otsampling._types import Array
from otsampling.formats.drawing.styles import Style
from otsampling.formats.polygons import check_coordinates, mend
from otsampling.formats.source import quoted

_NUMBER = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"
_MEASURE = re.compile(rf"({_NUMBER})([a-zA-Z%]*)")
_FUNCTION = re.compile(r"[\s,]*(\w+)\s*\(([^()]*)\)[\s,]*")
_PIXELS = {"": 1, "px": 1, "in": 96, "cm": 96 / 2.54, "mm": 96 / 25.4, "pt": 96 / 72, "pc": 16}
_PIXELS |= {"q": 96 / 101.6, "em": 16, "rem": 16, "ex": 8}
_UNITS = _PIXELS | {"deg": 1, "rad": 180 / math.pi, "grad": 0.9, "turn": 360}
_ALIGNMENTS = {"Min": 0.0, "Mid": 0.5, "Max": 1.0}


class Space(NamedTuple):
    """A coordinate system within a drawing."""

    matrix: Array
    """From here to the drawing's user units."""
    size: tuple[float, float]
    """The width and height that percentages refer to."""

    def then(self, matrix: Array) -> "Space":
        """The system within a transform."""
        return self._replace(matrix=self.matrix @ matrix)

    def place(self, points: Array) -> Array:
        """Points of this system in the drawing's user units."""
        return points @ self.matrix[:2, :2].T + self.matrix[:2, 2]

    def length(self, style: Style, name: str, default: str = "0") -> float:
        """A length attribute in this system's units."""
        text = style.get(name, "auto")
        if not (match := _MEASURE.fullmatch(default if text == "auto" else text)):
            raise ValueError(f"{name}={quoted(text)} is not a length")
        if match[2] != "%":
            return _value(match)
        width, height = self.size
        along = width if "x" in name or name == "width" else height
        return (
            float(match[1]) / 100 * (math.hypot(width, height) / 2**0.5 if name == "r" else along)
        )


def numbers(text: str) -> list[float]:
    """A list of lengths or angles, in pixels or degrees."""
    if _MEASURE.sub("", text).strip(", \t\r\n"):
        raise ValueError(f"{quoted(text)} is not a list of numbers")
    return [_value(match) for match in _MEASURE.finditer(text)]


def _value(measure: re.Match[str]) -> float:
    value = float(measure[1]) * _UNITS.get(measure[2].lower(), math.nan)
    if not math.isfinite(value):
        raise ValueError(f"{quoted(measure[0])} is not a length that can be used here")
    return value


def affine(a: float, b: float, c: float, d: float, e: float, f: float) -> Array:
    """The transform that SVG writes as ``matrix(a b c d e f)``."""
    return np.array([[a, c, e], [b, d, f], [0, 0, 1]], dtype=float)


def translation(x: float, y: float) -> Array:
    """The transform that moves the origin to a point."""
    return affine(1, 0, 0, 1, x, y)


def transform(text: str) -> Array:
    """The matrix of a list of transform functions."""
    matrix, position = np.eye(3), 0
    while position < len(text) and text != "none":
        match = _FUNCTION.match(text, position)
        step = match and _function(match[1].lower(), numbers(match[2]))
        if match is None or step is None:
            raise ValueError(f"the transform {quoted(text)} cannot be read")
        matrix, position = matrix @ step, match.end()
    return matrix


def _function(name: str, values: list[float]) -> Array | None:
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


def own_transform(style: Style, space: Space) -> Array:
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


def fit(style: Style, width: float, height: float) -> Array:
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


def rectangle(space: Space, width: float, height: float) -> shapely.Polygon:
    """A viewport at a system's origin, in the drawing's user units."""
    corners = space.place(np.array([(0, 0), (width, 0), (width, height), (0, height)]))
    check_coordinates(corners)
    return mend(shapely.Polygon(corners))
