"""Calling a user's function, and checking what it returns."""

import numpy as np

from otsampling._types import Array, Function


def call(name: str, function: Function, points: Array) -> Array:
    """The finite values of a user's function at (m, d) points, of shape (..., m)."""
    count = len(points)
    try:
        with np.errstate(all="ignore"):  # what matters is reported below, with its point
            result = function(*np.array(points.T, order="C"))
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"{name} must take {points.shape[1]} array(s), one per coordinate, and work on all "
            f"their elements at once (see numpy.vectorize); it raised: {error}"
        ) from error
    try:
        if isinstance(result, tuple | list) and len(result) != count:
            result = np.broadcast_arrays(*result)  # components, some of them constant
        values = np.asarray(result)
        if values.dtype.kind != "c":
            values = values.astype(np.float64, copy=False)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must return an array of numbers, one for each point") from None
    if values.ndim == 0:
        values = np.full(count, values)
    if values.shape[-1] != count:
        raise ValueError(
            f"{name} must return one value a point, along its last axis; got shape {values.shape} "
            f"for {count} points, the first of them {describe(points[0])}"
        )
    refuse(f"{name} must be finite", ~np.isfinite(values), values, points)
    return values


def refuse(rule: str, broken: Array, values: Array, points: Array) -> None:
    """Raise at the first point where a rule is broken."""
    if broken.any():
        where = tuple(np.argwhere(broken)[0])
        raise ValueError(f"{rule}, but it is {values[where]} at {describe(points[where[-1]])}")


def describe(point: Array) -> str:
    """A point as it reads in a message."""
    return f"({', '.join(map(repr, point.tolist()))})"
