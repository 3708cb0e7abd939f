"""The density at the centres of pixels, held only in windows that cover the support."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy import fft, ndimage

from otsampling._types import Complex, Floats, Indices

if TYPE_CHECKING:
    from otsampling.analysis.survey import Survey

_MOST_PIXELS = 1 << 24  # about 1 GB of working memory
_WELL_FILLED = 0.25  # of a box: a support that fills this much of it needs no smaller windows
_TILE = 64  # pixels in a tile, the unit in which the support is located
_FEWEST_PROBES = 1 << 15
_OVERHEAD = 4096  # pixels that take as long as one more window does


class Window(NamedTuple):
    """A block of pixels. Its own part overlaps no other's, and the rest is a margin round that."""

    start: Indices
    """(d,) its first pixel, counted from the lower corner of the bounding box."""
    density: Floats
    own: tuple[slice, ...]


class Raster:
    """Windows on one grid over the bounding box, with margins at least ``reach`` wide.

    A margin wraps round a periodic axis, and stops at the box on any other. The number of pixels
    along each axis is a multiple of ``folds``, which `transform` needs.
    """

    def __init__(self, survey: "Survey", reach: float, folds: Indices | int = 1) -> None:
        self._survey, self._folds, side = survey, folds, survey.pixel
        while True:
            self.shape = folds * np.ceil(survey.size / folds / side).astype(np.int64)
            self.pixel = survey.size / self.shape
            self._margin = np.ceil(reach / self.pixel).astype(np.int64) + 2 * (reach > 0)
            blocks = self._cover()
            excess = sum(map(self._cost, blocks)) / (_MOST_PIXELS + _OVERHEAD)
            if excess <= 1:
                break
            side *= max(excess ** (1 / len(self.shape)), 1.1)
        self.windows = [self._fill(block) for block in blocks]

    def _cover(self) -> list[Indices]:
        """Disjoint blocks that hold the support, each as (2, d): its first pixel and its end."""
        survey, whole = self._survey, np.array([0 * self.shape, self.shape])
        if survey.rough_support >= _WELL_FILLED * survey.size.prod():
            return [whole]
        count = max(_FEWEST_PROBES, int(8 * survey.rough_support / self.pixel.prod() / _TILE))
        side = round(_TILE ** (1 / len(self.shape)))
        probes = np.concatenate([*survey.probes(count), *survey.sets])
        tiles = np.clip(probes // self.pixel, 0, self.shape - 1).astype(np.int64) // side
        tiles = tiles[np.lexsort(tiles.T)]
        return self._split(
            side * tiles[np.diff(tiles, axis=0, prepend=-1).any(axis=1)], side, whole
        )

    def _split(self, tiles: Indices, side: int, bounds: Indices) -> list[Indices]:
        """Halve the box round these tiles and those next to them, for as long as that pays."""
        lower, upper = tiles.min(axis=0), tiles.max(axis=0) + side
        block = np.clip([lower - side, upper + side], *bounds)
        axis, extent = np.argmax(upper - lower), upper - lower
        filled = len(tiles) * _TILE >= _WELL_FILLED * extent.prod(dtype=float)
        if filled or extent[axis] <= 2 * max(side, self._margin[axis]):
            return [block]
        below, above = bounds.copy(), bounds.copy()
        below[1, axis] = above[0, axis] = lower[axis] + extent[axis] // (2 * side) * side
        first = tiles[:, axis] < above[0, axis]
        halves = self._split(tiles[first], side, below) + self._split(tiles[~first], side, above)
        return halves if sum(map(self._cost, halves)) < self._cost(block) else [block]

    def _with_margin(self, block: Indices) -> Indices:
        wider = np.array([block[0] - self._margin, block[1] + self._margin])
        return np.where(self._survey.periodic, wider, np.clip(wider, 0, self.shape))

    def _cost(self, block: Indices) -> float:
        return float(np.diff(self._with_margin(block), axis=0).prod(dtype=float)) + _OVERHEAD

    def _fill(self, block: Indices) -> Window:
        start, stop = self._with_margin(block)
        axes = [(np.arange(*ends) + 0.5) * side for *ends, side in np.c_[start, stop, self.pixel]]
        centres = np.stack(np.meshgrid(*axes, indexing="ij", copy=False), axis=-1)
        density = self._survey.pdf(centres.reshape(-1, len(axes))).reshape(stop - start)
        return Window(start, density, tuple(map(slice, *(block - start))))

    @property
    def support(self) -> float:
        """The volume where the density is positive."""
        pixels = sum(np.count_nonzero(window.density[window.own]) for window in self.windows)
        return float(pixels * self.pixel.prod())

    def masses(self) -> Iterator[Floats]:
        """The mass in each window's own pixels."""
        return (window.density[window.own] * self.pixel.prod() for window in self.windows)

    def read(self, images: Sequence[Floats], points: Floats, order: int) -> Floats:
        """Images over the windows, interpolated by a spline of this order; 0 outside them."""
        values, places = np.zeros(len(points)), points / self.pixel
        pixels = np.clip(places.astype(np.int64), 0, self.shape - 1)
        by_x = np.argsort(pixels[:, 0])
        xs = pixels[by_x, 0]
        for (start, _, own), image in zip(self.windows, images, strict=True):
            lower, upper = start + np.array([(part.start, part.stop) for part in own]).T
            rows = by_x[slice(*xs.searchsorted([lower[0], upper[0]]))]
            rows = rows[((pixels[rows] >= lower) & (pixels[rows] < upper)).all(axis=1)]
            within = (places[rows] - start - 0.5).T
            values[rows] = ndimage.map_coordinates(image, within, order=order, mode="grid-constant")
        return values

    def transform(self, masses: Sequence[Floats], harmonics: Sequence[Indices]) -> Complex:
        """Σ m exp(−2πi k·x) for masses in the windows' own pixels, at the folded harmonics."""
        folded = np.zeros(self.shape // self._folds)
        for (start, _, own), mass in zip(self.windows, masses, strict=True):
            pixels = np.ix_(*(at + np.r_[part] for at, part in zip(start, own, strict=True)))
            places = np.ravel_multi_index(pixels, folded.shape, mode="wrap")
            np.add.at(folded.ravel(), places.ravel(), mass.ravel())
        sums = fft.fftn(folded)
        for axis, (wanted, count) in enumerate(zip(np.ix_(*harmonics), folded.shape, strict=True)):
            # The first pixel's centre is half a pixel in, and a raster has nothing past Nyquist.
            shift = np.exp(-1j * np.pi * wanted / count) * (2 * np.abs(wanted) < count)
            sums = sums.take(wanted.ravel(), axis, mode="wrap") * shift
        return sums

    def autocorrelation(self, offsets: Floats) -> Floats:
        """∫ ρ(x) ρ(x + v) dx at (..., d) offsets v that are no longer than ``reach``."""
        steps, total = np.moveaxis(offsets / self.pixel, -1, 0), np.zeros(offsets.shape[:-1])
        for _, density, own in self.windows:
            inner = np.zeros_like(density)
            inner[own] = density[own]
            # Padding keeps the sums from wrapping round. Offsets past it leave the window.
            padding = np.minimum(self._margin, np.add(density.shape, 1))
            shape = [fft.next_fast_len(side, real=True) for side in padding + density.shape]
            sums = fft.irfftn(fft.rfftn(inner, shape).conj() * fft.rfftn(density, shape), shape)
            sums[sums < 1e-12 * sums.flat[0]] = 0  # the transform's round-off
            found = ndimage.map_coordinates(sums, steps, order=1, mode="grid-wrap")
            total += found * (np.abs(offsets) < (padding - 1) * self.pixel).all(axis=-1)
        mass = sum(mass.sum() for mass in self.masses())
        return total * self.pixel.prod() / (mass**2 or 1)
