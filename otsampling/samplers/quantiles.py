"""Directions for sliced transport, and a shape's quantiles along each of them.

Both shapes are centred on 0: the ball has radius 1, and the cube has side 1.
"""

from typing import NamedTuple

import numpy as np

from otsampling._types import Floats, Indices

BATCH = 32
"""Directions in one step."""
_BATCHES = 32  # each also serves under every permutation and reflection of the axes
_KNOTS = 512  # between this many ranks, a straight line is within about 1e-6 of the quantiles
_HARMONICS = 256  # of the cube's projected distribution, whose series is then good to about 1e-5


class Slices(NamedTuple):
    """Batches of directions, with the quantiles of n points tabulated at some of their ranks."""

    directions: Floats
    """(batches, BATCH, d) unit vectors."""
    quantiles: Floats
    """(batches, BATCH, knots)."""
    knot: Indices
    """(n,) the last knot at or before each rank, short of the final one."""
    fraction: Floats
    """(n,) how far each rank lies from that knot toward the next."""


def make_slices(shape: str, count: int, dimension: int, rng: np.random.Generator) -> Slices:
    """Slices for ``count`` ≥ 2 points in the ball or the cube."""
    directions = _directions(dimension, rng)
    # Knots crowd toward both ends, where quantiles bend most.
    ranks = np.unique(np.rint((count - 1) * np.sin(np.linspace(0, np.pi / 2, _KNOTS)) ** 2))
    levels = (ranks + 0.5) / count
    if shape == "ball":
        quantiles = np.tile(_ball_quantiles(levels, dimension), (_BATCHES, BATCH, 1))
    else:
        quantiles = np.array([_cube_quantiles(levels, batch) for batch in directions])
    position = np.interp(np.arange(count), ranks, np.arange(len(ranks)))
    knot = np.minimum(position.astype(np.uint32), len(ranks) - 2)
    return Slices(
        directions.astype(np.float32),
        quantiles.astype(np.float32),
        knot,
        (position - knot).astype(np.float32),
    )


def _directions(dimension: int, rng: np.random.Generator) -> Floats:
    """Batches that weigh all directions nearly alike, which keeps the noise of a step low."""
    if dimension == 2:
        offsets = (rng.permutation(_BATCHES) + rng.random()) / _BATCHES
        angles = np.pi * (offsets[:, None] + np.arange(BATCH)) / BATCH
        return np.stack([np.cos(angles), np.sin(angles)], axis=-1)
    size = min(dimension, BATCH)
    frames = np.linalg.qr(rng.standard_normal((_BATCHES, -(-BATCH // size), dimension, size))).Q
    return frames.swapaxes(2, 3).reshape(_BATCHES, -1, dimension)[:, :BATCH]


def _ball_quantiles(levels: Floats, dimension: int) -> Floats:
    """Quantiles of one coordinate in the ball, whose density is as (1 − t²)^((d − 1) / 2)."""
    from scipy.special import betaincinv

    return 2 * betaincinv((dimension + 1) / 2, (dimension + 1) / 2, levels) - 1


def _cube_quantiles(levels: Floats, directions: Floats) -> Floats:
    """Quantiles of θ·x in the cube, one row for each direction θ.

    θ·x is a sum of uniform variables, so the Fourier series of its density, over its own range, has
    coefficients Πⱼ sinc(k θⱼ / |θ|₁). The exact piecewise polynomial has 2ᵈ terms that cancel.
    """
    widths = np.abs(directions).sum(axis=1, keepdims=True)
    harmonics = np.arange(1, _HARMONICS + 1)
    coefficients = np.zeros((len(directions), _HARMONICS + 1), np.complex128)
    coefficients[:, 1:] = (-1) ** harmonics / (2j * np.pi * harmonics)  # integrate, from the left
    for share in (directions / widths).T:
        coefficients[:, 1:] *= np.sinc(share[:, None] * harmonics)
    grid = np.linspace(0, 1, 4 * _HARMONICS + 1)
    wave = np.fft.irfft(coefficients, len(grid) - 1, norm="forward")
    cumulative = np.maximum.accumulate(grid + np.pad(wave, ((0, 0), (0, 1))), axis=1)
    return widths * np.array([np.interp(levels, row, grid - 0.5) for row in cumulative])
