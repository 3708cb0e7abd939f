"""Argument checks and size limits. Every failure is a ValueError that names the argument."""

import copy
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from otsampling._types import Floats, Seed

_ArrayT = TypeVar("_ArrayT", bound=np.ndarray)

MAX_POINTS = 16_000_000
"""Sites in one diagram: about 12 GB of working memory."""
MAX_VERTICES = 10_000_000
"""Vertices, or faces, of one outline or mesh."""
MAX_PIXELS = 150_000_000
"""Pixels of one raster: above any phone camera, and about 5 GB of prefix sums."""


def integer(name: str, value: Any, lowest: int, highest: int | None = None) -> int:
    """A whole number within the bounds."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < lowest:
        raise ValueError(f"{name} must be a whole number, at least {lowest}; got {value!r}")
    if highest is not None:
        within_limit(name, int(value), highest)
    return int(value)


def within_limit(name: str, size: int, limit: int) -> None:
    """Refuse a size past its limit."""
    if size > limit:
        raise ValueError(f"{name} is too large: {size:,} is past the limit of {limit:,}; use fewer")


def fraction(name: str, value: Any) -> float:
    """A number strictly between 0 and 1."""
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise ValueError(f"{name} must be a number between 0 and 1, exclusive; got {value!r}")
    return float(value)


def choice(name: str, value: Any, options: Collection[Any]) -> None:
    """Refuse a value that is not one of the options."""
    if np.ndim(value) or value not in list(options):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}; got {value!r}")


def numbers(name: str, value: ArrayLike, limit: int = MAX_PIXELS, gaps: bool = False) -> Floats:
    """A new C-ordered float64 array of at most ``limit`` finite values.

    With ``gaps``, masked values and NaN are no-data, and become 0.
    """
    try:
        given = np.asarray(value)
        if given.dtype.kind not in "biufO" or (np.ma.is_masked(value) and not gaps):
            raise TypeError
        array = np.array(given, dtype=np.float64, order="C") if given.size <= limit else given
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"{name} must be a full, rectangular array of real numbers") from None
    within_limit(name, array.size, limit)
    if gaps:
        array[np.isnan(array) | np.ma.getmask(value)] = 0
    if not np.isfinite(array).all():
        where = np.argwhere(~np.isfinite(np.atleast_1d(array)))[0].tolist()
        raise ValueError(f"{name} must be finite, but {name}{where} is NaN or infinite")
    return array


def points(name: str, value: ArrayLike, dimension: int, *, allow_empty: bool = False) -> Floats:
    """A new (n, dimension) array. On a line, a flat list of numbers serves too."""
    if hasattr(value, "get_coordinates"):
        raise ValueError(f"{name} must be numbers; use .get_coordinates(), in the target's CRS")
    array = numbers(name, value, MAX_POINTS * dimension)
    if dimension == 1 and array.ndim == 1:
        array = array[:, None]
    if array.ndim != 2 or array.shape[1] != dimension:
        raise ValueError(f"{name} must have shape (n, {dimension}); got {array.shape}")
    if not (len(array) or allow_empty):
        raise ValueError(f"{name} must hold at least one point")
    return array


def per_point(name: str, value: ArrayLike, count: int) -> Floats:
    """A new array of one number for each of ``count`` points."""
    array = numbers(name, value, MAX_POINTS)
    if array.shape != (count,):
        raise ValueError(f"{name} must have one value a point, shape ({count},); got {array.shape}")
    return array


def masses(value: ArrayLike | None, count: int, *, allow_zero: bool = False) -> Floats:
    """Masses that sum to 1; equal ones by default."""
    if value is None:
        return np.full(count, 1 / count)
    array = per_point("masses", value, count)
    if array.min() < 0 or (array.min() == 0 and not allow_zero):
        row, rule = int(array.argmin()), "not be negative" if allow_zero else "be positive"
        raise ValueError(f"masses must {rule}, but masses[{row}] is {array[row]:g}")
    if not array.any():
        raise ValueError("masses are all zero; give some point a positive one")
    array /= array.max()  # first, so that the sum cannot overflow
    return array / array.sum()


def density(value: Any) -> Floats:
    """A new array of density values, scaled to a peak of 1. No-data is 0."""
    array = numbers("density", value, gaps=True)
    if array.size and array.min() < 0:
        raise ValueError(f"density must not be negative, but it reaches {array.min():g}")
    if not array.any():
        raise ValueError("density is zero all over the domain; give it some positive values")
    array /= array.max()
    return array


def per_vertex(values: Floats, count: int) -> Floats:
    """Density values as one for each vertex of a mesh."""
    if values.shape not in ((count,), (count, 1)):
        raise ValueError(
            f"density must have one value a vertex, shape ({count},); got {values.shape}. "
            "Give one for each face to Target.mesh, as face_density"
        )
    return values.ravel()


def generator(rng: Seed) -> np.random.Generator:
    """The generator for a seed. It can spawn others, which a given SeedSequence does not notice."""
    if isinstance(rng, np.random.SeedSequence):
        rng = copy.copy(rng)  # spawning counts the children on the parent
    try:  # before 2.2, NumPy takes a RandomState's bit generator but not the RandomState
        made = np.random.default_rng(getattr(rng, "_bit_generator", rng))
    except (TypeError, ValueError):
        raise ValueError(
            f"rng must be a non-negative whole number or a numpy Generator; got {rng!r}"
        ) from None
    if made.bit_generator.seed_seq is None:  # that of a RandomState, which cannot spawn
        return np.random.default_rng(made.integers(2**32, size=4))
    return made


def frozen(array: _ArrayT) -> _ArrayT:
    """The same array, made read-only."""
    array.flags.writeable = False
    return array
