"""Equal-area maps from the plane onto the sphere."""

from functools import cache

import numpy as np

from otsampling._types import Floats
from otsampling.targets.base import Chart, Target

_SIDES = 2048  # of the polygon that stands for a disc; its map has kinks of about (π / this)² / 2
_SECTOR = 2 * np.pi / _SIDES
_CORNERS = (np.arange(_SIDES) + 0.5) * _SECTOR
_RIM = np.column_stack([np.cos(_CORNERS), np.sin(_CORNERS)]) / np.cos(_SECTOR / 2)
"""A regular polygon whose sides touch the unit circle."""


@cache
def hemispheres() -> tuple[Chart, Chart]:
    """The upper and the lower one, each from a disc, whose map is smooth at the pole."""
    disc = Target.polygon(_RIM)
    upper = Chart(disc, lambda xy: _lifted(*xy.T), 2 * np.pi / disc.area)
    return upper, upper._replace(lift=lambda xy: _lifted(*xy.T) * (1, 1, -1))


def direction(longitude: Floats, z: Floats) -> Floats:
    """From the cylinder onto the sphere."""
    radius = np.sqrt(np.maximum((1 - z) * (1 + z), 0))
    return np.column_stack([radius * np.cos(longitude), radius * np.sin(longitude), z])


def _lifted(x: Floats, y: Floats) -> Floats:
    """Bend each triangle of the polygon into a sector, then take Lambert's map to z ≥ 0."""
    angle = np.arctan2(y, x)
    middle = np.rint(angle / _SECTOR) * _SECTOR
    radius = np.hypot(x, y) * np.cos(angle - middle)
    longitude = middle + np.tan(angle - middle) * (_SECTOR / 2 / np.tan(_SECTOR / 2))
    return direction(longitude, np.maximum(1 - radius**2, 0))
