"""What lies in front. Everything here is in the camera's axes, with z toward the viewer.

It is a depth buffer that is read at the very points asked about, not at the pixels nearest to them,
so the back of a plate stays hidden however thin the plate is.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from otsampling._jit import inline, kernel
from otsampling._threads import spans
from otsampling._types import Floats, Indices, Mask, Records
from otsampling.geometry.order import corners as box_corners
from otsampling.geometry.polygon import CORNER, UNLABELLED, Rectangle, crop, extent, put
from otsampling.targets.surface import THICKNESS

NOTHING = -1
"""The triangle in front, where there is none."""
_PIXELS = 1400  # along the longer side: finer than the picture's own
_RIM = 2  # empty pixels round the surface, which close every contour
_STEP = 1.5  # in pixels: how often a line is checked
_EDGE_ON = 1e-8  # area over the squared sides, below which a triangle's depth is round-off
_SEAM = 1e-9  # triangles overlap by this much of themselves, so that nothing slips between two
_TRIANGLES_PER_CALL = 1 << 14  # leaves Ctrl-C a chance


class _Probes(NamedTuple):
    """Points sorted by pixel, and the nearest triangle so far at each."""

    places: Floats
    first: Indices
    """Pixel k, counted along rows, has the points from ``first[k]`` to ``first[k + 1]``."""
    columns: int
    depth: Floats
    front: Indices


class Screen:
    """A grid of pixels over (m, 3, 3) triangles."""

    def __init__(self, triangles: Floats) -> None:
        lower, upper = box_corners(triangles.reshape(-1, 3))
        self.bounds = (*lower[:2], *upper[:2])
        self.pixel = float((upper - lower)[:2].max()) / _PIXELS
        self.origin = lower - _RIM * self.pixel
        self.columns, self.rows = ((upper - self.origin)[:2] / self.pixel).astype(int) + 1 + _RIM
        self._triangles = (triangles - self.origin) / self.pixel

    @cached_property
    def fronts(self) -> Indices:
        """(rows, columns) the triangle that shows in the middle of each pixel."""
        places = np.empty((self.rows, self.columns, 2))
        places[..., 0], places[..., 1] = np.arange(self.columns), np.arange(self.rows)[:, None]
        places += 0.5
        first = np.arange(self.rows * self.columns + 1)
        return self._probe(places.reshape(-1, 2), first).front.reshape(self.rows, self.columns)

    def front_of(self, points: Floats) -> Indices:
        """The triangle that shows in the pixel of each of (n, 3) points."""
        return self.fronts.take(self._pixels((points - self.origin) / self.pixel))

    def _pixels(self, places: Floats) -> Indices:
        column, row = np.clip(places[:, :2], 0, (self.columns - 1, self.rows - 1)).astype(int).T
        return row * self.columns + column

    def shows(self, points: Floats) -> Mask:
        """Which (n, 3) points have no triangle in front of them."""
        return self.at(points)[1] <= (points[:, 2] - self.origin[2] + THICKNESS) / self.pixel

    def at(self, points: Floats) -> tuple[Indices, Floats]:
        """The triangle that shows at the very place of each point, and its depth in pixels."""
        places = (points - self.origin) / self.pixel
        pixel = self._pixels(places)
        order = np.argsort(pixel)
        first = np.r_[0, np.cumsum(np.bincount(pixel, minlength=self.rows * self.columns))]
        probes = self._probe(places[:, :2].take(order, axis=0), first)
        front, depth = np.empty_like(probes.front), np.empty_like(probes.depth)
        front[order], depth[order] = probes.front, probes.depth
        return front, depth

    def stretches(self, lines: Floats) -> Floats:
        """(s, 2, 2) the parts of (l, 2, 3) lines that show."""
        start, span = lines[:, 0], lines[:, 1] - lines[:, 0]
        steps = np.ceil(np.hypot(span[:, 0], span[:, 1]) / (_STEP * self.pixel)).astype(int)
        line = np.arange(len(lines)).repeat(steps)
        rank = np.arange(len(line)) - (np.cumsum(steps) - steps).take(line)

        def along(rows: Indices | slice, shift: float) -> Floats:
            own = line[rows]
            share = (rank[rows] + shift) / steps.take(own)
            return start.take(own, axis=0) + share[:, None] * span.take(own, axis=0)

        shown = self.shows(along(slice(None), 0.5))
        continues = shown & np.roll(shown, 1) & (rank > 0)
        ends = along(shown & ~continues, 0), along(shown & ~np.roll(continues, -1), 1)
        return np.stack(ends, axis=1)[..., :2]

    def _probe(self, places: Floats, first: Indices) -> _Probes:
        depth, front = np.full(len(places), -np.inf), np.full(len(places), NOTHING, np.int32)
        probes = _Probes(places, first, int(self.columns), depth, front)
        for start, stop in spans(len(self._triangles), _TRIANGLES_PER_CALL):
            _cover(self._triangles, start, stop, np.empty((2, 64), CORNER), probes)
        return probes


@kernel
def _cover(triangles: Floats, start: int, stop: int, polygons: Records, probes: _Probes) -> None:
    """Hold each triangle against the points in the pixels that it touches, row by row."""
    for index in range(start, stop):
        corners, strip = triangles[index], polygons[0]
        _lay(corners, strip)
        box = extent(strip, 3)
        for row in range(int(box.bottom), int(box.top) + 1):
            _lay(corners, strip)
            count = crop(
                strip, 3, Rectangle(box.left, row - 0.01, box.right, row + 1.01), polygons[1]
            )
            if count:
                part, pixel = extent(strip, count), row * probes.columns
                low, high = pixel + int(part.left - 0.01), pixel + int(part.right + 0.01) + 1
                _cover_run(corners, index, probes.first[low], probes.first[high], probes)


@inline
def _lay(corners: Floats, polygon: Records) -> None:
    for k in range(3):
        put(polygon, k, corners[k, 0], corners[k, 1], UNLABELLED)


@inline
def _cover_run(corners: Floats, index: int, start: int, stop: int, probes: _Probes) -> None:
    a, b, c = corners[0], corners[1], corners[2]
    ux, uy, vx, vy = b[0] - a[0], b[1] - a[1], c[0] - a[0], c[1] - a[1]
    area = ux * vy - uy * vx
    if abs(area) <= _EDGE_ON * (ux * ux + uy * uy + vx * vx + vy * vy):
        return
    for k in range(start, stop):
        x, y = probes.places[k, 0] - a[0], probes.places[k, 1] - a[1]
        s, t = (x * vy - y * vx) / area, (ux * y - uy * x) / area
        depth = a[2] + s * (b[2] - a[2]) + t * (c[2] - a[2])
        if (s >= -_SEAM) & (t >= -_SEAM) & (s + t <= 1 + _SEAM) & (depth > probes.depth[k]):
            probes.depth[k], probes.front[k] = depth, index
