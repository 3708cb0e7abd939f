"""From the share of the paper that ink should cover to the density and the sizes of dots.

Rasters have row 0 at the top. Lengths are in their pixels, and shares are in linear light.
"""

import math
from bisect import bisect_left
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage

from otsampling._types import Floats
from otsampling.render.tone import srgb

_PIXELS_A_DOT = 25  # any more cannot show
_DENSITY_POWER = 0.4  # of the cover; the rest of the tone comes from the dots' areas
_EDGE_GAIN = 3.0  # how many times more dots lie along a strong edge, beyond the usual
_STRONG_EDGE = 0.12  # a change of tone over one spacing
_FOOTPRINT = 0.25  # of the spacing: the Gaussian's σ over which a dot gathers its ink
_OVERLAP = ((0, 0.7, 0.79, 0.87, 0.93, 0.98, 1), (1, 1, 1.013, 1.035, 1.075, 1.22, 1.35))
"""Covers, and the area of blue-noise discs that it takes to cover a unit of paper at each."""
_CONTRAST_GAIN = 2.15  # of a sparse stipple, over one that is merely paler
_VIEWING_BLUR = 2.0  # spacings: the σ after which that contrast is measured
_POWERS = np.geomspace(0.25, 16, 64)
_SURROUND = 1.5  # spacings: a line is what is darker than the mean over this σ
_LINE_TONES = (0.02, 0.2)  # by how much: less is noise, and more is a full line
_LINE_DENSITY = 7.0  # of the mean density, with the fewest dots
_LINE_INK = 0.33  # of the ink in the tones, at most


class Halftone(NamedTuple):
    """Where the dots of one ink go, and how large they are."""

    density: Floats
    area: Floats
    """At each pixel, the area of a dot, in units of the density's sum over the number of dots."""

    def radii(self, places: Floats, count: int) -> Floats:
        """Of ``count`` dots, at (n, 2) columns and rows."""
        area = ndimage.map_coordinates(self.area, places.T[::-1] - 0.5, order=1, mode="nearest")
        return np.sqrt(area * (float(self.density.sum(dtype=float)) / count / math.pi))


def reduced(ink: Floats, count: int) -> Floats:
    """(k, rows, columns) rasters, with no more pixels than this many dots can show."""
    factor = math.sqrt(float(ink.max(axis=0).sum(dtype=float)) / count / _PIXELS_A_DOT)
    if factor < 1.5:
        return ink
    size = math.ceil(ink.shape[2] / factor), math.ceil(ink.shape[1] / factor)
    images = (Image.fromarray(each).resize(size, Image.Resampling.BOX) for each in ink)
    return np.stack([np.asarray(image) for image in images])


def dot_density(cover: Floats) -> Floats:
    """The density of dots of free size, apart from edges."""
    return cover**_DENSITY_POWER


def free_dots(cover: Floats, count: int) -> Halftone:
    """Dots that are small in the lights and along edges, and large in the shadows.

    Each dot has an equal share of the density ρ, so its area is in proportion to cover / ρ.
    """
    density = dot_density(cover)
    spacing = math.sqrt(float(density.sum(dtype=float)) / count)
    slope = spacing * ndimage.gaussian_gradient_magnitude(srgb(1 - cover), max(spacing / 2, 0.5))
    edges = ndimage.gaussian_filter(np.minimum(slope / _STRONG_EDGE, 1), spacing / 2)
    density = density * (1 + _EDGE_GAIN * edges)
    ink, dots = (ndimage.gaussian_filter(each, _FOOTPRINT * spacing) for each in (cover, density))
    area = np.divide(ink * np.interp(ink, *_OVERLAP), dots, np.zeros(ink.shape), where=dots > 0)
    return Halftone(density, area)


def sparse_cover(cover: Floats, share: float, count: int) -> Floats:
    """The cover for ``count`` equal dots that hold only a share of the ink needed.

    Scaling the cover would scale its contrast too. So the tones, evened as the eye sees them, are
    raised to a power, and the dark side of each edge gets a line of dots, which keeps the features
    of what the power leaves pale. All this fades out as the share nears 1.
    """
    lack, mean = 1 - share, share * float(cover.mean(dtype=float))
    spacing = math.sqrt(np.count_nonzero(cover) / count)
    tone = (lack * (1 - srgb(1 - cover).clip(0, 1)) + share * cover) * (cover > 0)
    tone = np.minimum(tone / np.quantile(tone[tone > 0], 0.99), 1)
    fine = ndimage.gaussian_filter(tone, _FOOTPRINT * spacing)
    lines = np.interp(fine - _wide_blur(tone, _SURROUND * spacing), _LINE_TONES, (0, 1)) * (
        cover > 0
    )
    lines *= lack**2 * _LINE_INK / max(lines.mean(), _LINE_INK / _LINE_DENSITY)

    # The lines dilute the tones, which must have the contrast without their help.
    wanted = _CONTRAST_GAIN * _variation(cover, spacing) * (1 + lines.mean())

    def is_enough(power: float) -> bool:
        tones = tone ** float(power)
        is_solid = bool(tones.mean() <= mean)  # the darkest tone has all the ink that fits
        return is_solid or _variation(tones, spacing) >= wanted

    tones = tone ** float(_POWERS[bisect_left(_POWERS[:-1], True, key=is_enough)])
    return np.minimum((tones / tones.mean() + lines) * (mean / (1 + lines.mean())), 1)


def _variation(raster: Floats, spacing: float) -> float:
    """The standard deviation over the mean, after a blur over a few dots."""
    step = math.ceil(spacing)
    coarse = np.asarray(Image.fromarray(raster.astype(np.float32)).reduce(step))
    seen = ndimage.gaussian_filter(coarse, _VIEWING_BLUR * spacing / step)
    return float(seen.std() / seen.mean())


def _wide_blur(raster: Floats, sigma: float) -> Floats:
    """Three box filters make nearly a Gaussian, in a time that does not grow with σ."""
    for _ in range(3):
        raster = ndimage.uniform_filter(raster, 2 * round(sigma) + 1)
    return raster
