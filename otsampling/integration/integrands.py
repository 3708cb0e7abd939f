"""Named integrands for trying the methods, on any target.

Each is a function of the position in the target's bounding box, scaled to the unit cube. The first
six are Genz's families, with fixed parameters.
"""

from collections.abc import Callable

import numpy as np

from otsampling import _checks
from otsampling._types import Floats, Function
from otsampling.targets.base import Target

_FEATURE = (0.43, 0.58, 0.47)  # where peaks and jumps lie: on no line of a dyadic grid
_SLANT = (1.0, 0.5, 0.75)  # so that no axis is like another


def _along(t: Floats) -> Floats:
    return (t * np.resize(_SLANT, t.shape[1])).sum(axis=1)


def _offset(t: Floats) -> Floats:
    return t - np.resize(_FEATURE, t.shape[1])


INTEGRANDS: dict[str, Callable[[Floats], Floats]] = {
    "oscillatory": lambda t: np.cos(1 + 9 * _along(t)),
    "product-peak": lambda t: (1 / (1 + 25 * _offset(t) ** 2)).prod(axis=1),
    "corner-peak": lambda t: (1 + 2 * _along(t)) ** -(t.shape[1] + 1),
    "gaussian": lambda t: np.exp(-25 * (_offset(t) ** 2).sum(axis=1)),
    "continuous": lambda t: np.exp(-5 * np.abs(_offset(t)).sum(axis=1)),
    "discontinuous": lambda t: np.exp(2 * _along(t)) * (_offset(t)[:, :2] < 0).all(axis=1),
    "exponential": lambda t: np.exp(_along(t)),
    "disc": lambda t: (_offset(t) ** 2).sum(axis=1) < 0.35**2,
}


def named_integrand(name: str, target: Target) -> Function:
    """A built-in integrand, stretched over a target."""
    _checks.choice("integrand", name, INTEGRANDS)
    lower, upper = np.reshape(target.bounds, (2, -1))
    return lambda *x: INTEGRANDS[name]((np.column_stack(x) - lower) / (upper - lower))
