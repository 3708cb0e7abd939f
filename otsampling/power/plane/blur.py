"""A planar target blurred with a heavy tail, so that it reaches every cell.

The tail falls as the inverse square of the distance from the support. A border that crosses a gap
therefore gains conductance gradually, and the Hessian predicts it. Under a flat background the
conductance jumps at each part of the support, and every jump cuts a Newton step short.
"""

from functools import cached_property

import numpy as np

from otsampling._types import Complex, Indices
from otsampling.geometry.raster import Raster
from otsampling.targets.region import Measure, Region, box_triangles

_PIXELS = (64**2, 512**2)  # the fewest and the most; in between, a pixel is half a cell wide
_DRAWS_PER_PIXEL = 2  # of those that the target covers
_FLOOR = 1e-13  # of the peak: above the round-off of the Fourier transform


class Blur:
    """Blurred copies of one region, made on demand for the diagrams of ``count`` sites."""

    def __init__(self, region: Region, count: int) -> None:
        self._region = region
        box_area, cell_area = region.background.mass, region.domain.mass / count
        pixels = np.clip(4 * box_area / cell_area, *_PIXELS)
        self._pixel = max((box_area / pixels) ** 0.5, region.size.max() / pixels)
        self._shape = np.ceil(region.size / self._pixel).astype(int)
        self._padded = tuple(
            np.where(region.periodic_axes, self._shape, _fast_sizes(2 * self._shape))
        )
        self._last: tuple[float, Measure] | None = None

    def measure(self, width: float) -> Measure:
        """The region blurred over ``width`` half cells."""
        if self._last is None or self._last[0] != width:
            self._last = width, self._blurred(width * self._pixel)
        return self._last[1]

    @cached_property
    def _spectrum(self) -> Complex:
        region, (columns, rows) = self._region, self._shape
        covered = region.domain.mass / self._pixel**2
        draws = int(_DRAWS_PER_PIXEL * covered) + _PIXELS[0]
        points = region.draw(draws, np.random.default_rng(0), even=True)
        column, row = np.clip((points / region.size + 0.5) * self._shape, 0, self._shape - 1).T
        counts = np.bincount(column.astype(int) * rows + row.astype(int), minlength=columns * rows)
        return np.fft.rfft2(counts.reshape(columns, rows), self._padded)

    def _blurred(self, radius: float) -> Measure:
        size, (columns, rows) = self._region.size, self._shape
        x, y = (np.fft.fftfreq(count, 1 / count) for count in self._padded)
        x, y = x * size[0] / (columns * radius), y * size[1] / (rows * radius)
        kernel = 1 / (1 + x[:, None] ** 2 + y**2) ** 2
        values = np.fft.irfft2(self._spectrum * np.fft.rfft2(kernel), self._padded)[:columns, :rows]
        values = np.maximum(values / values.max(), _FLOOR)
        raster = Raster.over(np.ascontiguousarray(values.T[::-1]), -size / 2, size / 2)
        return Measure(box_triangles(size), raster, float(values.mean() * size.prod()))


def _fast_sizes(sizes: Indices) -> Indices:
    """Round up to a small multiple of a power of two."""
    step = 2 ** np.maximum(np.log2(sizes).astype(int) - 2, 0)
    return -(-sizes // step) * step
