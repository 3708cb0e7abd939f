"""The sphere under a latitude-longitude image.

Its inscribed mesh follows the image's rows and columns. Each planar quadrilateral is a block of
pixels, which is split where the image varies, and has exactly the light of its pixels.
"""

from functools import partial

import numpy as np

from otsampling import _checks
from otsampling._types import Density, Floats, Indices, Mask
from otsampling.targets.equal_area import direction
from otsampling.targets.patches import Patches
from otsampling.targets.simplices import sizes
from otsampling.targets.sphere import Sphere, solid_angles
from otsampling.targets.surface import SurfaceDensity
from otsampling.targets.texture import refined

_ROWS, _COLUMNS = 80, 160  # of quadrilaterals: at most 3.9e-4 inside the sphere
_CANCELLATION = 1e-15  # of the whole: a difference of prefix sums that is this small is round-off
_SLIVER = 1e-6  # pixels: the round-off of a quadrilateral's side that lies on a pixel's
_HALVES = np.array([[0, 1, 2], [0, 2, 3]])  # the triangles of a quadrilateral
_BLOCK = np.dtype([("rows", "f8", 2), ("columns", "f8", 2), ("quad", "i8")])
"""A rectangle of the image, in pixels, and the quadrilateral that it lies in."""


class Sky(Sphere):
    """Row 0 is at z = +1, and column 0 at longitude −180°. Values are per solid angle."""

    def __init__(self, hemisphere: bool, image: Density) -> None:
        self._image = _checks.density(image)
        if self._image.ndim != 2:
            raise ValueError(
                "density on a sphere must be a function of x, y and z, or a 2-D array of latitude "
                f"and longitude; got shape {self._image.shape}. Reduce colours to one channel"
            )
        super().__init__(hemisphere, partial(_look_up, self._image))

    def _inscribed(self) -> tuple[Floats, Indices, Floats]:
        rows = _ROWS // 2 if self.hemisphere else _ROWS
        row, column = np.indices((rows + 1, _COLUMNS)).reshape(2, -1)
        points = direction(np.pi * (2 * column / _COLUMNS - 1), np.sin(np.pi * (0.5 - row / _ROWS)))
        first = np.arange(rows * _COLUMNS)
        east = first - first % _COLUMNS + (first + 1) % _COLUMNS
        self._quads = np.column_stack([first, first + _COLUMNS, east + _COLUMNS, east])
        triangles = self._quads[:, _HALVES].reshape(-1, 3)
        angle, area = (f(points[triangles]).reshape(-1, 2).sum(1) for f in (solid_angles, sizes))
        return points, triangles, (angle / area).repeat(2)

    def _weigh(self, corners: Floats, face: Indices, density: SurfaceDensity) -> Patches:
        step = np.divide(self._image.shape, (_ROWS, _COLUMNS))
        blocks = np.empty(len(self._quads), _BLOCK)
        blocks["quad"] = quad = np.arange(len(blocks))
        blocks["rows"] = (quad[:, None] // _COLUMNS + [0, 1]) * step[0]
        blocks["columns"] = (quad[:, None] % _COLUMNS + [0, 1]) * step[1]
        sums = _PrefixSums(self._image)
        blocks, mean = refined(blocks, sums.averages, _split)

        # Bilinear interpolation cuts a trapezoid into trapezoids, and leaves no gaps.
        quad = blocks["quad"]
        down = blocks["rows"][:, [0, 1, 1, 0], None] / step[0] - (quad // _COLUMNS)[:, None, None]
        east = blocks["columns"][:, [0, 0, 1, 1], None] / step[1] - (quad % _COLUMNS)[:, None, None]
        a, b, c, d = self.frame.inward(self.vertices)[self._quads[quad]].swapaxes(0, 1)[:, :, None]
        west_side, east_side = a * (1 - down) + b * down, d * (1 - down) + c * down
        corners = (west_side + east * (east_side - west_side))[:, _HALVES].reshape(-1, 3, 3)
        areas = sizes(corners).reshape(-1, 2)
        values = (mean * sums.solid_angles(blocks) / areas.sum(axis=1)).repeat(2)
        real = np.flatnonzero(areas > 1e-9 * areas.sum(axis=1, keepdims=True))  # not so at a pole
        values = _checks.density(values[real, None].repeat(3, axis=1))
        return Patches(corners[real], values, 2 * quad[real // 2] + real % 2)


class _PrefixSums:
    """Integrals of an image and of its square over blocks, by solid angle."""

    def __init__(self, image: Floats) -> None:
        self._shape = rows, columns = image.shape
        self._depths = self._depth(np.arange(rows + 1))
        self._sums = np.zeros((2, rows + 1, columns + 1))
        inner = self._sums[:, 1:, 1:]
        np.multiply(image, np.diff(self._depths)[:, None] * (2 * np.pi / columns), out=inner[0])
        np.multiply(image, inner[0], out=inner[1])
        np.cumsum(inner, axis=2, out=inner)
        for row in range(1, rows):
            inner[:, row] += inner[:, row - 1]

    def _depth(self, rows: Floats | Indices) -> Floats:
        """1 − z, to which the solid angle above a parallel is proportional."""
        return 2 * np.sin(rows * (np.pi / 2 / self._shape[0])) ** 2

    def solid_angles(self, blocks: np.ndarray) -> Floats:
        width = np.diff(blocks["columns"])[:, 0] * (2 * np.pi / self._shape[1])
        return np.asarray(width * np.diff(self._depth(blocks["rows"]))[:, 0])

    def averages(self, blocks: np.ndarray) -> tuple[Floats, Floats, Floats]:
        from scipy.ndimage import map_coordinates

        # Within a pixel, the sums are bilinear in longitude and z.
        rows = np.interp(self._depth(blocks["rows"]), self._depths, np.arange(len(self._depths)))
        corners = rows[:, [0, 1, 1, 0]], blocks["columns"][:, [0, 0, 1, 1]]
        mass, square = (
            map_coordinates(sums, corners, order=1, mode="nearest") @ (1, -1, 1, -1)
            for sums in self._sums
        )
        mass[mass < _CANCELLATION * self._sums[0, -1, -1]] = 0
        area = self.solid_angles(blocks)
        # A block within one pixel has no variance, whatever round-off says.
        whole = ~(_cuts(blocks["rows"])[1] | _cuts(blocks["columns"])[1])
        return area, mass / area, np.where(whole, 0, square / area)


def _cuts(ranges: Floats) -> tuple[Floats, Mask]:
    """The border between pixels that is nearest to each range's middle, and if it is inside."""
    middle = np.rint(ranges.mean(axis=1))
    return middle, (ranges[:, 0] + _SLIVER < middle) & (middle < ranges[:, 1] - _SLIVER)


def _split(blocks: np.ndarray) -> np.ndarray:
    """Cut blocks along each axis on which they span several pixels."""
    for axis in ("rows", "columns"):
        middle, inside = _cuts(blocks[axis])
        second = blocks[inside]
        second[axis][:, 0] = blocks[axis][inside, 1] = middle[inside]
        blocks = np.concatenate([blocks, second])
    return blocks


def _look_up(image: Floats, x: Floats, y: Floats, z: Floats) -> Floats:
    rows, columns = image.shape
    row = (np.arctan2(np.hypot(x, y), z) * (rows / np.pi)).astype(np.intp)
    column = ((np.arctan2(y, x) / (2 * np.pi) + 0.5) * columns).astype(np.intp)
    return image[np.minimum(row, rows - 1), column % columns]
