"""Planar domains that many tests share."""

import numpy as np
import shapely

from otsampling import Target

SQUARE = shapely.box(0, 0, 1, 1)
HOLED_L = (SQUARE - shapely.box(0.5, 0.5, 1, 1)) - shapely.Point(0.25, 0.25).buffer(0.12)
ISLANDS = shapely.box(0, 0, 0.3, 0.4) | shapely.box(0.6, 0.5, 1, 1) | shapely.box(0.8, 0, 0.9, 0.1)
TORUS = Target.box((0, 0), (1, 1), periodic=True)


def scattered(count, seed=0):
    """Random sites on the unit square."""
    return np.random.default_rng(seed).random((count, 2))


def grid(k):
    """The centres of k × k squares."""
    return (np.indices((k, k)).reshape(2, -1).T + 0.5) / k


def circle(count, radius=0.3, center=0.5):
    angles = 2 * np.pi * np.arange(count) / count
    return center + radius * np.column_stack([np.cos(angles), np.sin(angles)])


def patchy(shape=(9, 13), seed=0):
    """A raster of which a third is zero."""
    rng = np.random.default_rng(seed)
    return rng.random(shape) * (rng.random(shape) > 1 / 3)


def polynomial(x, y):
    return 2 + 3 * x + 4 * y + 5 * x**2 + 6 * x * y + 7 * y**2


def ramp():
    """The unit square as a mesh, with the density 3x given at its vertices."""
    corners = [[0, 0], [1, 0], [1, 1], [0, 1]]
    return Target.mesh(corners, [[0, 1, 2], [0, 2, 3]], density=[0, 3, 3, 0])


KINDS = {
    "square": lambda: Target.polygon(SQUARE),
    "holed": lambda: Target.polygon(HOLED_L),
    "islands": lambda: Target.polygon(ISLANDS),
    "raster": lambda: Target.box((0, 0), (1, 1), density=patchy()),
    "holed raster": lambda: Target.polygon(HOLED_L, density=patchy()),
    "function": lambda: Target.polygon(HOLED_L, density=polynomial),
    "vertices": ramp,
    "torus": lambda: TORUS,
    "torus raster": lambda: Target.box((0, 0), (1, 1), density=patchy(), periodic=True),
}
"""One target of each kind, within the unit square."""
