"""Equal-area maps from the plane onto the sphere."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import TYPE_CHECKING, TypeGuard

import numpy as np

from otsampling._types import Array
from otsampling.integration.rule import Rule
from otsampling.targets.base import Target
from otsampling.targets.frame import Frame

if TYPE_CHECKING:
    from otsampling.targets.sphere import Sphere

_SIDES = 2048  # of the polygon that stands for a disc; its map has kinks of about (π / this)² / 2
_SECTOR = 2 * np.pi / _SIDES
_CORNERS = (np.arange(_SIDES) + 0.5) * _SECTOR
_RIM = np.column_stack([np.cos(_CORNERS), np.sin(_CORNERS)]) / np.cos(_SECTOR / 2)
"""A regular polygon whose sides touch the unit circle."""

PlanarRules = Callable[[Target, int], Iterator[Rule]]
"""Gives the replicates of some method, for a planar target and a number of nodes."""


def is_sphere(target: Target) -> TypeGuard["Sphere"]:
    """Told without importing the machinery of surfaces."""
    return hasattr(target, "hemisphere")


def through_discs(sphere: "Sphere", n: int, planar: PlanarRules) -> Iterator[Rule]:
    """Rules on one disc for each hemisphere. Unlike the cylinder, it is smooth at the pole.

    The sphere must be uniform.
    """
    disc = _uniform_disc()

    def lift(rule: Rule) -> Rule:
        return Rule(_lifted(*rule.nodes.T), rule.weights * (2 * np.pi / disc.area))

    if sphere.hemisphere:
        yield from map(lift, planar(disc, n))
        return
    halves = (map(lift, planar(disc, count)) for count in (n - n // 2, n // 2))
    for north, south in zip(*halves, strict=True):
        yield Rule(
            np.vstack([north.nodes, south.nodes * (1, 1, -1)]),
            np.append(north.weights, south.weights),
        )


def solid_angle(frame: Frame, points: Array, triangles: Array) -> Array:
    """The solid angle of a unit of area, at points on flat triangles inside the unit sphere."""
    a, b, c = np.moveaxis(triangles, -2, 0)
    normal, ray = np.cross(b - a, c - a), frame.outward(points)
    height = np.abs((normal * ray).sum(axis=-1)) / np.linalg.norm(normal, axis=-1)
    return height / np.linalg.norm(ray, axis=-1) ** 3


def direction(longitude: Array, z: Array) -> Array:
    """From the cylinder onto the sphere."""
    radius = np.sqrt(np.maximum((1 - z) * (1 + z), 0))
    return np.column_stack([radius * np.cos(longitude), radius * np.sin(longitude), z])


@cache
def _uniform_disc() -> Target:
    return Target.polygon(_RIM)


def _lifted(x: Array, y: Array) -> Array:
    """Bend each triangle of the polygon into a sector, then take Lambert's map to z ≥ 0."""
    angle = np.arctan2(y, x)
    middle = np.rint(angle / _SECTOR) * _SECTOR
    radius = np.hypot(x, y) * np.cos(angle - middle)
    longitude = middle + np.tan(angle - middle) * (_SECTOR / 2 / np.tan(_SECTOR / 2))
    return direction(longitude, np.maximum(1 - radius**2, 0))
