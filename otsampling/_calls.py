"""Calling a user's function, and checking what it returns."""

import numpy as np

from otsampling._types import Floats, Function, Mask


class BadValuesError(ValueError):
    """A user's function was refused. A function that wraps it passes the message on unchanged."""


def call(
    name: str,
    function: Function,
    points: Floats,
    excused: Mask | None = None,
    *,
    allow_complex: bool = False,
) -> Floats:
    """The finite values of a user's function at (m, d) points, of shape (..., m).

    The function may return a constant, or an array whose first or last axis runs over the points.
    At the ``excused`` points, a value that is not finite counts as 0.
    """
    count = len(points)
    values = _raw_values(name, function, points)
    if np.iscomplexobj(values) and not allow_complex:
        raise BadValuesError(f"{name} must return an array of real numbers, one a point")
    if values.ndim == 0 and _is_constant(name, function, points, values):
        values = np.full(count, values)
    elif _has_points_first(name, function, points, values):
        values = np.moveaxis(values, 0, -1)
    if values.shape[-1:] != (count,):
        raise BadValuesError(
            f"{name} must return one value a point; got shape {values.shape} for {count} points, "
            f"the first of them {describe(points[0])}"
        )
    if excused is not None:
        values = np.where(excused & ~np.isfinite(values), 0, values)
    refuse(f"{name} must be finite", ~np.isfinite(values), values, points)
    return values


def refuse(rule: str, broken: Mask, values: Floats, points: Floats) -> None:
    """Raise at the first point where a rule is broken."""
    if broken.any():
        where = tuple(np.argwhere(broken)[0])
        raise BadValuesError(f"{rule}, but it is {values[where]} at {describe(points[where[-1]])}")


def describe(point: Floats) -> str:
    """A point as it reads in a message."""
    return f"({', '.join(map(repr, point.tolist()))})"


def _raw_values(name: str, function: Function, points: Floats) -> Floats:
    try:
        with np.errstate(all="ignore"):  # what matters is reported by the caller, with its point
            result = function(*np.array(points.T, order="C"))
    except BadValuesError:
        raise
    except (TypeError, ValueError) as error:
        raise BadValuesError(
            f"{name} must take {points.shape[1]} array(s), one per coordinate, and work on all "
            f"their elements at once (see numpy.vectorize); it raised: {error}"
        ) from error
    try:
        if isinstance(result, tuple | list):
            result = np.broadcast_arrays(*result)  # components, some of them constant
        if result is None or np.ma.is_masked(result):
            raise TypeError
        return np.asarray(result, dtype=np.complex128 if np.iscomplexobj(result) else np.float64)
    except (TypeError, ValueError):
        raise BadValuesError(f"{name} must return an array of real numbers, one a point") from None


def _is_constant(name: str, function: Function, points: Floats, value: Floats) -> bool:
    """Tell a constant from a function that summed over all the points by mistake."""
    alone = (_raw_values(name, function, point[None]) for point in points[[0, -1]])
    return all(np.array_equal(value, other, equal_nan=True) for other in alone)


def _has_points_first(name: str, function: Function, points: Floats, values: Floats) -> bool:
    if values.ndim < 2 or len(values) != len(points):
        return False
    # Where both axes fit, one point alone tells them apart.
    return values.shape[-1] != len(points) or len(_raw_values(name, function, points[:1])) == 1
