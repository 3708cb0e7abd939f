"""Densities that belong to a mesh's faces: values at their corners, or an image laid on them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from otsampling import _checks
from otsampling._types import Floats, Indices
from otsampling.geometry.measure import raster_masses
from otsampling.geometry.raster import Raster
from otsampling.geometry.triangles import signed_areas
from otsampling.targets.simplices import quadrature, quartered, sizes

_MISPLACED = 1e-5  # of the whole mass: the most that averaging an image over one piece may move
_THINNEST = 1e-6  # pixels: a triangle that is thinner in the image is sampled, not integrated
_MOST_PIECES = 4_000_000  # of faces that are cut because their texture repeats
_TERRAIN = 0.9  # a terrain's net area seen from above, over its gross area, is at least this
_VIEWS = {"x": ((1, 2), 1), "y": ((0, 2), -1), "z": ((0, 1), 1)}
"""Seen from the positive end of an axis: the axes across and along the image, and which is up."""


class OnFaces(NamedTuple):
    """What is linear on each of m triangles, given at their corners."""

    values: Floats
    """(m, 3) densities, or (m, 3, 2) texture coordinates."""
    image: Floats | None = None

    def on(self, corners: Floats) -> tuple[Floats, Floats, Indices]:
        """Parts of the (m, 3, d) triangles, their corners' densities, and the row of each."""
        if self.image is None:
            return corners, self.values, np.arange(len(corners))
        return _textured(corners, self.values, self.image)


def refined(
    pieces: np.ndarray,
    averages: Callable[[np.ndarray], tuple[Floats, Floats, Floats]],
    split: Callable[[np.ndarray], np.ndarray],
) -> tuple[np.ndarray, Floats]:
    """Split pieces until an image's mean on each can stand for it there; also return the means.

    ``averages`` gives each piece's area, and the exact means of the image and of its square. The
    mass that the mean misplaces is at most area × standard deviation, and at most the piece's own.
    So every piece keeps its mass, and a feature is found however few pixels it has.
    """
    kept, means, allowed = [], [], None
    while len(pieces):
        area, mean, square = averages(pieces)
        allowed = allowed or _MISPLACED * (area * mean).sum()
        error = area * np.minimum(mean, np.sqrt(np.maximum(square - mean**2, 0)))
        kept.append(pieces[error <= allowed])
        means.append(mean[error <= allowed])
        pieces = split(pieces[error > allowed]) if (error > allowed).any() else pieces[:0]
    return np.concatenate(kept), np.concatenate(means)


def texture_coordinates(
    points: Floats, triangles: Indices, mapping: ArrayLike | str | None
) -> Floats:
    """(k, 2): those given, or those of the bounding box as seen along an axis."""
    if not (mapping is None or isinstance(mapping, str)):
        uv = _checks.points("mapping", mapping, 2)
        if len(uv) != len(points):
            raise ValueError(f"mapping must have a row for each of {len(points):,} vertices")
        return uv
    mapping = _vertical(points, triangles) if mapping is None else mapping
    _checks.choice("mapping", mapping, _VIEWS if points.shape[1] == 3 else ["z"])
    axes, up = _VIEWS[mapping]
    seen = points[:, axes] * (1, up)
    lower, upper = seen[triangles].min(axis=(0, 1)), seen[triangles].max(axis=(0, 1))
    if not (lower < upper).all():
        raise ValueError(f"the mesh has no area as seen along {mapping}; set another mapping")
    return (seen - lower) / (upper - lower)


def _vertical(points: Floats, triangles: Indices) -> str:
    """The axis of a terrain: y or z, along which the mesh is thinnest and has one layer."""
    corners = points[triangles]
    axis = int(np.ptp(corners, axis=(0, 1)).argmin())
    areas = signed_areas(np.delete(corners, axis, axis=2))
    if axis == 0 or abs(areas.sum()) <= _TERRAIN * np.abs(areas).sum():
        raise ValueError(
            "density is an image, but the mesh has no texture coordinates and is no terrain; "
            "set mapping to the axis to project it along: 'x', 'y' or 'z'"
        )
    return "xyz"[axis]


def _textured(corners: Floats, uv: Floats, image: Floats) -> tuple[Floats, Floats, Indices]:
    """A piece's columns are its coordinates, its place in the image in pixels, and its row."""
    rows = np.broadcast_to(np.arange(len(uv))[:, None, None], (len(uv), 3, 1))
    pieces, size = _within_two_tiles(np.concatenate([corners, uv, rows], axis=2)), image.shape[::-1]
    pieces[..., -3:-1] *= size
    across, up = np.maximum(np.ceil(pieces[..., -3:-1].max(axis=(0, 1))).astype(int) - size, 0)
    image = np.pad(image, ((up, 0), (0, across)), mode="wrap")
    lower, upper = np.zeros(2), np.array(image.shape[::-1], np.float64)
    rasters = [Raster.over(values, lower, upper) for values in (image, image**2)]

    def averages(pieces: Floats) -> tuple[Floats, Floats, Floats]:
        mean, square = (_means(pieces[..., -3:-1], raster) for raster in rasters)
        return sizes(pieces[..., :-3]), mean, square

    pieces, mean = refined(pieces, averages, quartered)
    corners = np.ascontiguousarray(pieces[..., :-3])
    return corners, mean[:, None].repeat(3, axis=1), pieces[:, 0, -1].astype(np.intp)


def _within_two_tiles(pieces: Floats) -> Floats:
    """An image repeats. Quarter the pieces that span more than one copy, and shift all to 0."""
    spans = np.maximum(np.ptp(pieces[..., -3:-1], axis=1).max(axis=1), 1)
    levels = np.ceil(np.log2(np.minimum(spans, _MOST_PIECES)))
    if (4**levels - 1).sum() > _MOST_PIECES:
        raise ValueError("the texture repeats too often; scale its coordinates toward 0 to 1")
    while levels.any():
        pieces = np.concatenate([pieces[levels == 0], quartered(pieces[levels > 0])])
        levels = np.concatenate([levels[levels == 0], levels[levels > 0].repeat(4) - 1])
    uv = pieces[..., -3:-1]
    uv -= np.minimum(np.floor(uv.min(axis=1, keepdims=True)), np.ceil(uv.max(1, keepdims=True)) - 1)
    return pieces


def _means(corners: Floats, raster: Raster) -> Floats:
    """Of a raster over (m, 3, 2) triangles, which may have collapsed, as walls do from above."""
    area = signed_areas(corners)
    thin = np.abs(area) <= _THINNEST * (np.ptp(corners, axis=1).max(axis=1) + _THINNEST)
    anticlockwise = np.where(area[:, None, None] < 0, corners[:, ::-1], corners)
    means = raster_masses(anticlockwise, raster) / np.where(thin, 1, np.abs(area))
    nodes, weights = quadrature(3, 6)
    means[thin] = (
        raster.at((nodes @ corners[thin]).reshape(-1, 2)).reshape(-1, len(nodes)) @ weights
    )
    return means
