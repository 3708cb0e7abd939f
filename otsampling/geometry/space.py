"""Vectors, planes and moments in three dimensions, as values that kernels keep in registers."""

from typing import NamedTuple

from otsampling._jit import inline
from otsampling._types import Floats
from otsampling.geometry.polygon import Moments


class Vector(NamedTuple):
    """A point or a direction."""

    x: float
    y: float
    z: float


class Plane(NamedTuple):
    """The points ``origin + x u + y v``, for orthonormal u and v."""

    origin: Vector
    u: Vector
    v: Vector


class SpaceMoments(NamedTuple):
    """∫ρ, ∫xρ and ∫|x|²ρ."""

    mass: float
    first: Vector
    square: float


@inline
def vector(row: Floats) -> Vector:
    """Read three numbers."""
    return Vector(row[0], row[1], row[2])


@inline
def store(row: Floats, a: Vector) -> None:
    """Write three numbers."""
    row[0], row[1], row[2] = a.x, a.y, a.z


@inline
def minus(a: Vector, b: Vector) -> Vector:
    """a − b."""
    return Vector(a.x - b.x, a.y - b.y, a.z - b.z)


@inline
def times(factor: float, a: Vector) -> Vector:
    """factor a."""
    return Vector(factor * a.x, factor * a.y, factor * a.z)


@inline
def step(a: Vector, factor: float, b: Vector) -> Vector:
    """a + factor b."""
    return Vector(a.x + factor * b.x, a.y + factor * b.y, a.z + factor * b.z)


@inline
def dot(a: Vector, b: Vector) -> float:
    """a · b."""
    return a.x * b.x + a.y * b.y + a.z * b.z


@inline
def unit(a: Vector) -> Vector:
    """a / |a|."""
    return times(1 / dot(a, a) ** 0.5, a)


@inline
def flattened(plane: Plane, point: Vector) -> tuple[float, float]:
    """The coordinates of a point's projection on a plane."""
    offset = minus(point, plane.origin)
    return dot(offset, plane.u), dot(offset, plane.v)


@inline
def point_at(plane: Plane, x: float, y: float) -> Vector:
    """The point of a plane with these coordinates."""
    return step(step(plane.origin, x, plane.u), y, plane.v)


@inline
def added(whole: SpaceMoments, part: SpaceMoments, origin: Vector) -> SpaceMoments:
    """The whole with one more part, whose moments are about ``origin``."""
    first = step(part.first, part.mass, origin)
    square = part.square + dot(step(first, 1.0, part.first), origin)
    first = step(whole.first, 1.0, first)
    return SpaceMoments(whole.mass + part.mass, first, whole.square + square)


@inline
def in_space(plane: Plane, moments: Moments) -> SpaceMoments:
    """Moments taken in a plane, still about its origin."""
    first = step(times(moments.x, plane.u), moments.y, plane.v)
    return SpaceMoments(moments.mass, first, moments.square)


@inline
def no_moments() -> SpaceMoments:
    """Those of nothing."""
    return SpaceMoments(0.0, Vector(0.0, 0.0, 0.0), 0.0)


@inline
def cross(a: Vector, b: Vector) -> Vector:
    """a × b."""
    return Vector(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)
