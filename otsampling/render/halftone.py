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
_LINE_BLUR = 0.2  # spacings: a line is darker after a blur of this σ than after one of twice it
_LINE_TONES = (0.008, 0.03)  # by how much, at least: where a line starts, and then until it is full
_USUAL_PEAK = 0.1  # of that difference across a line
_FAINT_PEAK = 0.02  # a lower one may be noise, and is raised no further
_EVENING = 0.75  # the power that brings peaks toward the usual, so that weak outlines get dots too
_LINE_AREAS = (5.0, 0.7)  # of the lines' ink: the most paper that has any line, and a full one
_LEAST_INK = 0.016  # of the picture: with less, lines get paler and no fewer
_LINE_INK = 0.95  # of all the ink, with the fewest dots
_LINE_FADE = 14  # that share falls as this power of the ink that is lacking
_LINE_COVER = 0.8  # at most, so that dots do not overlap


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
    return Halftone(density, _ratio(ink * np.interp(ink, *_OVERLAP), dots))


def sparse_covers(covers: Floats, strengths: Floats, share: float, count: int) -> Floats:
    """Each pen's cover, for ``count`` equal dots that hold only a share of the ink needed.

    Scaling the covers would scale their contrast too. So the tones, evened as the eye sees them,
    are raised to a power, and the dark sides of the strongest edges get lines of dots, mostly from
    the pens whose ``strengths`` against the paper are highest. This fades out as the share nears 1.
    """
    lack, ink = 1 - share, share * float(covers.sum(axis=0).mean(dtype=float))
    strengths = (strengths / strengths.max())[:, None, None]
    cover = 1 - np.prod(1 - covers * np.sqrt(strengths), axis=0)
    spacing = math.sqrt(np.count_nonzero(cover) / count)
    tone = (lack * (1 - srgb(1 - cover).clip(0, 1)) + share * cover) * (cover > 0)
    tone = np.minimum(tone / np.quantile(tone[tone > 0], 0.99), 1)
    lines = _lines(tone, spacing, ink * _LINE_INK * lack**_LINE_FADE)
    rest = ink - lines.mean()
    wanted = _CONTRAST_GAIN * _variation(cover, spacing)
    pens = _ratio(covers, cover)  # all are scaled alike, which keeps the hue
    load = pens.sum(axis=0)

    def shaded(power: float) -> Floats:
        tones = tone ** float(power)
        return tones * (rest / (tones * load).mean())

    def is_enough(power: float) -> bool:
        tones = shaded(power)
        if tones.max() >= 1:  # the darkest tone has all the ink that fits
            return True
        return min(_variation(tones, spacing), _variation(tones + lines, spacing)) >= wanted

    tones = shaded(_POWERS[bisect_left(_POWERS[:-1], True, key=is_enough)])
    strong = covers * strengths**2
    return np.minimum(tones * pens + lines * _ratio(strong, strong.sum(axis=0)), 1)


def _lines(tone: Floats, spacing: float, ink: float) -> Floats:
    """A cover with a mean of at most ``ink``, where a difference of Gaussians is highest."""
    sigma = max(_LINE_BLUR * spacing, 0.8)
    fine, surround = (ndimage.gaussian_filter(tone, each) for each in (sigma, 2 * sigma))
    ridges = (fine - surround) * (tone > 0)
    peaks = ndimage.maximum_filter(ridges, 2 * round(2 * sigma) + 1)
    ridges *= (_USUAL_PEAK / np.maximum(peaks, _FAINT_PEAK)) ** _EVENING
    areas = np.multiply(_LINE_AREAS, max(ink, _LEAST_INK * float((tone > 0).mean())))
    start, full = np.quantile(ridges, 1 - np.minimum(areas, 1))
    start = max(start, _LINE_TONES[0])
    lines = np.interp(ridges, (start, max(full, start + _LINE_TONES[1])), (0, _LINE_COVER))
    return lines * (ink / lines.mean()) if lines.mean() > ink else lines


def _ratio(above: Floats, below: Floats) -> Floats:
    return np.divide(above, below, np.zeros(above.shape), where=below > 0)


def _variation(raster: Floats, spacing: float) -> float:
    """The standard deviation over the mean, after a blur over a few dots."""
    step = math.ceil(spacing)
    coarse = np.asarray(Image.fromarray(raster.astype(np.float32)).reduce(step))
    seen = ndimage.gaussian_filter(coarse, _VIEWING_BLUR * spacing / step)
    return float(seen.std() / seen.mean())
