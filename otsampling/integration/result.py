"""An estimate, and its error bar from independent replicates."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import stdtrit

from otsampling import _checks
from otsampling._types import Floats
from otsampling.integration.sums import Sums

ROUND_OFF = 2.0**-46
"""Of the sum of |weight × value|: the least standard error claimed, for what no replicate shows."""


@dataclass(frozen=True, eq=False)
class Estimate:
    """An estimate with its uncertainty: numbers, or arrays for a vector-valued integrand.

    Attributes
    ----------
    value : float, complex or array
        The mean of the replicates.
    standard_error : float or array
        Of ``value``. It is NaN for a grid or a single replicate, which give no error bar.
    interval : (low, high)
        Student's interval at the confidence asked for. For a complex value, the real parts bound
        its real part, and the imaginary parts its imaginary part.
    evaluations : int
        The number of nodes. Nodes outside the support count, as zeros.
    """

    value: Any
    standard_error: Any
    interval: tuple[Any, Any]
    evaluations: int

    def __float__(self) -> float:
        return float(self.value)

    def __complex__(self) -> complex:
        return complex(self.value)


def parts(values: Floats) -> Floats:
    """With a new first axis: the real part and, if the values are complex, the imaginary part."""
    return np.stack([values.real, values.imag]) if np.iscomplexobj(values) else values[None]


def summarise(sums: Sums, confidence: float, mean: bool, evaluations: int) -> Estimate:
    """The mean of the replicates or, for a mean, their sum over that of the measures."""
    count = len(sums.integral)
    measure = sums.measure if mean else np.ones(count)
    value = sums.integral.sum(axis=0) / measure.sum()
    residuals = (sums.integral - np.multiply.outer(measure, value)) / measure.mean()
    # hypot, since squares of very large or very small integrals leave float64.
    spread = np.hypot.reduce(parts(residuals), axis=1) / np.sqrt(count * (count - 1) or np.nan)
    error = np.maximum(
        spread * sums.inflation, ROUND_OFF * sums.magnitude.sum(axis=0) / measure.sum()
    )
    return as_estimate(value, error, count - 1, confidence, evaluations)


def as_estimate(
    value: Floats, error: Floats, freedom: Floats | int, confidence: float, evaluations: int
) -> Estimate:
    """From the standard errors of the `parts` of a value."""
    margins = error * stdtrit(freedom, (1 + confidence) / 2)
    margin = margins[0] if len(margins) == 1 else margins[0] + 1j * margins[1]
    centre, total, low, high = (
        _checks.frozen(part) if np.ndim(part) else part.item()
        for part in (value, np.hypot.reduce(error), value - margin, value + margin)
    )
    return Estimate(centre, total, (low, high), evaluations)
