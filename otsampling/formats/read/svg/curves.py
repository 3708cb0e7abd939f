"""Shapes as chains of points. Curves are flattened first and transformed afterwards."""

import math
from typing import Any, NamedTuple

import numpy as np
import svgelements

from otsampling._quoting import quoted
from otsampling._types import Complex, Floats, Mask
from otsampling.formats.read.svg.lengths import numbers
from otsampling.formats.read.svg.space import Space
from otsampling.formats.read.svg.styles import Style
from otsampling.geometry.outlines import check_coordinates

SHAPES = ("path", "rect", "circle", "ellipse", "line", "polygon", "polyline")

_FLATNESS = 2e-5
"""How far a chord may leave its curve, as a share of the shape's size: a disc's area is then true
to 0.006%."""
_SMALL_SHAPE = 0.05  # of the page: a smaller shape is flattened as if it were this large
_MAX_CHORDS = 2000  # of one curve; only one that is far larger than the page needs more
_NO_STEP = 1e-9  # of a radius: far below the shortest chord
_ROUNDING = 1e-12  # of a coordinate: what a sum of relative moves may be off by
_QUARTER_TURNS = np.array([1, 1j, -1, -1j])


class Subpath(NamedTuple):
    """A chain of chords. If it is closed, its last point repeats its first."""

    points: Complex
    """As complex numbers."""
    corners: Mask
    """Whether each point is a vertex of the path, and not within a curve."""
    closed: bool = False
    heading: complex = 1
    """The direction of a subpath that has no length."""

    def distinct(self) -> tuple[Complex, Mask]:
        """The points and corners, without the chords that are too short to have a direction."""
        steps = np.abs(np.diff(self.points))
        noise = _ROUNDING * np.abs(self.points).max()
        kept = np.concatenate([[0], np.flatnonzero(steps > noise) + 1])
        return self.points[kept], np.logical_or.reduceat(self.corners, kept)


def pairs(points: Complex) -> Floats:
    """Complex numbers as rows of x and y."""
    return np.ascontiguousarray(points, complex).view(np.float64).reshape(-1, 2)


def subpaths(kind: str, style: Style, space: Space, page_size: float | None) -> list[Subpath]:
    """The subpaths of a shape, in its own coordinates."""
    if kind == "line":
        return _chain([space.length(style, name) for name in ("x1", "y1", "x2", "y2")], False)
    if kind in ("polygon", "polyline"):
        values = numbers(style.get("points", ""))
        if len(values) % 2:
            raise ValueError("its points have an x without a y")
        return _chain(values, kind == "polygon") if len(values) > 2 else []
    if kind != "path":
        return _rounded_rectangle(kind, style, space, page_size)
    path = _parse(style.get("d", ""))
    controls = np.array([(point.x, point.y) for piece in path for point in _controls(piece)])
    if not len(controls):
        return []
    return _flatten(path, _tolerance(controls, space, page_size) or math.inf)


def _chain(coordinates: Floats | list[float], closed: bool, corners: bool = True) -> list[Subpath]:
    points = np.array(coordinates, float).ravel().view(complex)
    points = np.append(points, points[0]) if closed else points
    return [Subpath(points, np.full(len(points), corners), closed)]


def _tolerance(controls: Complex, space: Space, page_size: float | None) -> float:
    """How far a chord may leave a curve of the shape that these points span."""
    check_coordinates(controls)
    size = float(np.ptp(controls, axis=0).max())
    if page_size:
        page_here = page_size / math.hypot(*space.matrix[:2, :2].ravel()) * 2**0.5
        size = min(max(size, _SMALL_SHAPE * page_here), page_here)
    return _FLATNESS * size


def _rounded_rectangle(
    kind: str, style: Style, space: Space, page_size: float | None
) -> list[Subpath]:
    """A rectangle, circle or ellipse. The last two are rectangles that are all corner."""
    radii = [
        space.length(style, axis) for axis in ("rx", "ry") if style.get(axis, "auto") != "auto"
    ]
    rx, ry = 2 * [space.length(style, "r")] if kind == "circle" else (2 * radii or [0, 0])[:2]
    if kind == "rect":
        x, y, width, height = (space.length(style, name) for name in ("x", "y", "width", "height"))
    else:
        x, y = space.length(style, "cx") - rx, space.length(style, "cy") - ry
        width, height = 2 * rx, 2 * ry
    corners = np.array([(x + width, y + height), (x, y + height), (x, y), (x + width, y)])
    tolerance = _tolerance(corners, space, page_size)
    if not (min(width, height) > 0 and tolerance > 0):
        return []
    if min(rx, ry) <= 0:
        return _chain(np.roll(corners, 2, axis=0), True)
    rx, ry = min(rx, width / 2), min(ry, height / 2)
    steps = _steps(max(rx, ry) * (math.pi / 2) ** 2, tolerance)
    # Each arc is measured from its corner, so that its ends lie exactly on the sides.
    inward = np.r_[1, np.exp(0.5j * math.pi * steps), 1j] - (1 + 1j)
    arcs = (_QUARTER_TURNS[:, None] * inward).view(np.float64).reshape(4, -1, 2)
    ring = (corners[:, None] + arcs * (rx, ry)).reshape(-1, 2)
    if kind == "rect":  # its dashes start at the left end of its top side
        ring = np.roll(ring, len(inward) + 1, axis=0)
    # Where two arcs meet, rounding could leave a step backwards.
    moves = np.abs(ring - np.roll(ring, -1, axis=0)).max(axis=1) > _NO_STEP * min(rx, ry)
    return _chain(ring[moves], True, corners=False) if moves.any() else []


class _Path(svgelements.Path):
    """S mirrors a control point only after a cubic, and T after a quadratic, unlike in the base."""

    def smooth_cubic(self, *points: Any, **options: Any) -> Any:
        if isinstance(self[-1], svgelements.CubicBezier):
            return super().smooth_cubic(*points, **options)
        return self.cubic(self.current_point, *points, **options)

    def smooth_quad(self, *points: Any, **options: Any) -> Any:
        if isinstance(self[-1], svgelements.QuadraticBezier):
            return super().smooth_quad(*points, **options)
        return self.quad(self.current_point, *points, **options)


def _parse(data: str) -> list[Any]:
    """The pieces of a path. Left to itself, svgelements would stop at a fault and say nothing."""
    path, lexer = _Path(), svgelements.svgelements.SVGLexicalParser()
    if data.startswith("path("):
        data = data.removeprefix("path(").strip("\"' )")
    try:
        if data[:1] in ("M", "m"):
            lexer.parse(path, data)
            if lexer.pos == len(data):
                return list(path)
        elif data in ("", "none"):
            return []
    except (ValueError, TypeError, AttributeError, ArithmeticError):
        pass
    near = quoted(data[max(0, lexer.pos - 15) : lexer.pos + 15])
    raise ValueError(f"its path data is faulty or cut short near {near}")


def _controls(piece: Any) -> list[Any]:
    """Points that span a piece of a path; for a Bézier curve, its control points."""
    if isinstance(piece, svgelements.CubicBezier):
        return [piece.start, piece.control1, piece.control2, piece.end]
    if isinstance(piece, svgelements.QuadraticBezier):
        return [piece.start, piece.control, piece.end]
    if isinstance(piece, svgelements.Arc) and abs(piece.sweep) > math.pi:
        return [piece.prx, piece.pry, piece.end]
    return [piece.end]


def _flatten(path: list[Any], tolerance: float) -> list[Subpath]:
    chains: list[tuple[list[complex], list[int]]] = []  # the points, and which are vertices
    closed: set[int] = set()
    for piece in path:
        if isinstance(piece, svgelements.Move):
            chains.append(([], []))
        elif len(chains) - 1 in closed:
            chains.append(([chains[-1][0][0]], [0]))
        points, vertices = chains[-1]
        if isinstance(piece, svgelements.Arc):
            points += _within_arc(piece, tolerance)
        elif isinstance(piece, svgelements.CubicBezier | svgelements.QuadraticBezier):
            points += _within_bezier(list(map(complex, _controls(piece))), tolerance)
        elif isinstance(piece, svgelements.Close):
            closed.add(len(chains) - 1)
        vertices.append(len(points))
        points.append(points[0] if isinstance(piece, svgelements.Close) else complex(piece.end))
    return [
        Subpath(np.array(points), np.bincount(vertices) > 0, index in closed)
        for index, (points, vertices) in enumerate(chains)
    ]


def _steps(bend: float, tolerance: float) -> Floats:
    """Parameters within (0, 1) for a curve whose second derivative is at most ``bend``."""
    chords = math.ceil(min(math.sqrt(bend / (8 * tolerance)), _MAX_CHORDS))
    return np.arange(1, chords) / max(chords, 1)


def _within_bezier(controls: list[complex], tolerance: float) -> list[complex]:
    degree = len(controls) - 1
    turns = (abs(controls[i] - 2 * controls[i + 1] + controls[i + 2]) for i in range(degree - 1))
    t = _steps(degree * (degree - 1) * max(turns), tolerance)
    # In powers of t from the start, so that a curve along an axis stays exactly on it.
    start, a, b, c = [*controls, 0][:4]
    a, b, c = a - start, b - start, c - start
    if degree == 2:
        return list((start + t * (2 * a + t * (b - 2 * a))).tolist())
    return list((start + t * (3 * a + t * (3 * (b - 2 * a) + t * (c - 3 * (b - a))))).tolist())


def _within_arc(arc: Any, tolerance: float) -> list[complex]:
    """The ellipse is ``center + major cos θ + minor sin θ``."""
    center = complex(arc.center)
    major, minor = complex(arc.prx) - center, complex(arc.pry) - center
    if not (major and minor and math.isfinite(arc.sweep)):
        return []
    start = complex(arc.start) - center
    first = math.atan2((start / minor).real, (start / major).real)
    angles = first + arc.sweep * _steps(max(abs(major), abs(minor)) * arc.sweep**2, tolerance)
    return list((center + major * np.cos(angles) + minor * np.sin(angles)).tolist())
