"""Exact integrals of a raster over a convex polygon, at a cost that follows the perimeter.

By Green's theorem ∬ f ρ = ∮ F dy, where F is the integral of f ρ along the row up to x. Prefix
sums give F at each pixel's left side, so only the pixels that the outline crosses are visited.
"""

from typing import NamedTuple, Self

import numpy as np

from otsampling._jit import inline, kernel, subroutine
from otsampling._types import Floats, Records
from otsampling.geometry.polygon import (
    Linear,
    Moments,
    add_to_side,
    extent,
    integrate_linear,
    larger,
    shifted,
    smaller,
)

_PREFIX = np.dtype([("value", "f8"), ("mass", "f8"), ("first", "f8"), ("second", "f8")])
_CANCELLATION = 1e-13  # a sum this small beside its terms is round-off: the polygon is on zeros


class Raster(NamedTuple):
    """A piecewise constant density. Row 0 is at the bottom."""

    pixels: Records
    """(rows, columns): each value, and ∫ρ, ∫xρ, ∫x²ρ over the row before it, with x in pixels."""
    left: float
    bottom: float
    pixel_width: float
    pixel_height: float
    unclipped_size: float = 0.0
    """A polygon whose width plus height is below this need not be clipped to any triangles."""

    @classmethod
    def over(cls, values: Floats, lower: Floats, upper: Floats) -> Self:
        """Lay values, with row 0 at the top, over a box."""
        pixels = np.empty(values.shape, _PREFIX)
        _sum_rows(values, pixels)
        width, height = (upper - lower) / values.shape[::-1]
        return cls(pixels, float(lower[0]), float(lower[1]), float(width), float(height))

    def at(self, points: Floats) -> Floats:
        """The values at (n, 2) points; beyond the box, those of the nearest pixel."""
        rows, columns = self.pixels.shape
        column = np.clip((points[:, 0] - self.left) / self.pixel_width, 0, columns - 1)
        row = np.clip((points[:, 1] - self.bottom) / self.pixel_height, 0, rows - 1)
        return self.pixels["value"][row.astype(np.intp), column.astype(np.intp)]


@kernel
def _sum_rows(values: Floats, pixels: Records) -> None:
    rows, columns = values.shape
    for row in range(rows):
        mass, first, second = 0.0, 0.0, 0.0
        for column in range(columns):
            value, middle = values[rows - 1 - row, column], column + 0.5
            pixel = pixels[row, column]
            pixel.value, pixel.mass, pixel.first, pixel.second = value, mass, first, second
            mass += value
            first += value * middle
            second += value * (middle * middle + 1 / 12)


@inline
def pixel_index(coordinate: float, size: int) -> int:
    """The row or column that holds a coordinate in pixels."""
    return int(smaller(larger(coordinate, 0.0), size - 1.0))


@inline
def _row_integrals(
    pixels: Records, row: int, start: int, column: int
) -> tuple[float, float, float]:
    """Constants K such that ∫xᵏρ, from column ``start`` to an x in ``column``, is
    Kₖ + ρ xᵏ⁺¹ / (k + 1), with x measured from ``start``."""
    before, here = pixels[row, start], pixels[row, column]
    mass, first = here.mass - before.mass, here.first - before.first
    second = here.second - before.second - start * (2 * first - start * mass)
    x = float(column - start)
    part = here.value * x
    return mass - part, first - start * mass - part * x * 0.5, second - part * x * x * (1 / 3)


@subroutine
def integrate_raster(
    polygon: Records, count: int, x: float, y: float, raster: Raster, sides: Records
) -> Moments:
    """`integrate_linear` for a raster, of a polygon whose origin lies at (x, y)."""
    pixels, width, height = raster.pixels, raster.pixel_width, raster.pixel_height
    rows, columns = pixels.shape
    box = extent(polygon, count)
    # Work in pixels, from the corner of the pixel at the lower left of the polygon.
    column0 = pixel_index((x + box.left - raster.left) / width, columns)
    row0 = pixel_index((y + box.bottom - raster.bottom) / height, rows)
    origin_x, origin_y = raster.left + column0 * width - x, raster.bottom + row0 * height - y
    if (box.right - origin_x < width) & (box.top - origin_y < height):
        flat = Linear(pixels[row0, column0].value, 0.0, 0.0, 0.0, 0.0)
        return integrate_linear(polygon, count, flat, sides)
    mass, first_x, first_y, second_x, second_y, terms = 0.0, 0.0, 0.0, 0.0, 0.0, 0.0

    previous = polygon[count - 1]
    ax, ay = (previous.x - origin_x) / width, (previous.y - origin_y) / height
    column, row = pixel_index(ax, columns - column0), pixel_index(ay, rows - row0)
    for k in range(count):
        corner = polygon[k]
        bx, by = (corner.x - origin_x) / width, (corner.y - origin_y) / height
        last_column, last_row = pixel_index(bx, columns - column0), pixel_index(by, rows - row0)
        dx, dy = bx - ax, by - ay
        per_x, per_y = 1 / dx, 1 / dy
        step_x, step_y = (1 if dx > 0 else -1), (1 if dy > 0 else -1)
        t, along, along_t = 0.0, 0.0, 0.0
        for _ in range(abs(last_column - column) + abs(last_row - row) + 1):
            # The stretch of the side from t to where it leaves this pixel.
            exit_x = (column + (dx > 0) - ax) * per_x if column != last_column else 2.0
            exit_y = (row + (dy > 0) - ay) * per_y if row != last_row else 2.0
            leave = smaller(smaller(exit_x, exit_y), 1.0)
            middle, span = 0.5 * (t + leave), leave - t
            mx, my, ex, ey = ax + middle * dx, ay + middle * dy, span * dx, span * dy
            value = pixels[row0 + row, column0 + column].value
            k0, k1, k2 = _row_integrals(pixels, row0 + row, column0, column0 + column)
            strip, skew = ey * (k0 + value * mx), value * ex * ey * ey * (1 / 12)
            mass += strip
            terms += abs(strip)
            first_x += ey * (k1 + value * 0.5 * (mx * mx + ex * ex * (1 / 12)))
            first_y += strip * my + skew
            second_x += ey * (k2 + value * mx * (mx * mx * (1 / 3) + ex * ex * (1 / 12)))
            second_y += strip * (my * my + ey * ey * (1 / 12)) + 2 * skew * my
            along += value * span
            along_t += value * span * middle
            t = leave
            column += step_x * (exit_x < exit_y)
            row += step_y * ((exit_y <= exit_x) & (row != last_row))
        length = abs(corner.x - previous.x) + abs(corner.y - previous.y)
        add_to_side(sides[previous.label], length * (along - along_t), previous.x, previous.y)
        add_to_side(sides[previous.label], length * along_t, corner.x, corner.y)
        previous, ax, ay = corner, bx, by

    if mass <= _CANCELLATION * terms:
        return Moments(0.0, 0.0, 0.0, 0.0)
    area = width * height
    square = area * (second_x * width * width + second_y * height * height)
    moments = Moments(area * mass, area * width * first_x, area * height * first_y, square)
    return shifted(moments, origin_x, origin_y)
