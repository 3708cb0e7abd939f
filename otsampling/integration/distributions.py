"""A SciPy distribution as a change of variables from the unit cube."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeAlias

import numpy as np

from otsampling._calls import call
from otsampling._types import Floats, Function, Mask
from otsampling.targets.base import Target

_LEAST_TAIL = 1e-300  # quantiles are infinite at 0
_NEGLIGIBLE_TAIL = 1e-8  # a probability so small that f need not be resolved within it
_SINGULAR = 1e-14  # an eigenvalue of the correlations that is round-off
_MOST_GRADED = 2  # dimensions; in more, the Jacobian of the grading adds more error than it takes


class _HasCdf(Protocol):
    cdf: Callable[..., Any]


Distribution: TypeAlias = _HasCdf | Sequence[_HasCdf]


def is_distribution(target: object) -> bool:
    """Whether it is a SciPy distribution, or a list of them."""
    listed = target if isinstance(target, list | tuple) else [target]
    return bool(listed) and all(hasattr(each, "cdf") for each in listed)


def on_cube(f: Function, distribution: Any, mean: bool) -> tuple[Function, Target]:
    """An integrand on a unit cube whose integral is the mean of f, or else ∫f over the support.

    In one and two dimensions, the tail probability is 10t³ − 15t⁴ + 6t⁵ at a distance t from
    the cube's side. Its Jacobian vanishes there, which damps the quantiles' singularities.
    """
    marginals, mix, volume = _independent(distribution)
    if not mean and not (volume and all(map(_has_density, marginals))):
        raise ValueError("integrate needs a distribution with a density; use expectation")

    def integrand(*cube: Floats) -> Floats:
        columns, jacobian = [], np.full(len(cube[0]), 1.0 if mean else volume)
        for marginal, u in zip(marginals, cube, strict=True):
            tail = np.minimum(u, 1 - u)
            if len(cube) <= _MOST_GRADED:
                jacobian *= 30 * (u * (1 - u)) ** 2
                tail = tail**3 * (10 + tail * (6 * tail - 15))
            columns.append(_quantiles(marginal, np.maximum(tail, _LEAST_TAIL), u > 0.5))
            if not mean:
                jacobian /= marginal.pdf(columns[-1])
        points = mix(np.column_stack(columns))
        return call("the integrand f", f, points, allow_complex=True) * jacobian

    return integrand, Target.box([0] * len(marginals), [1] * len(marginals))


def _quantiles(marginal: Any, tail: Floats, upper: Mask) -> Floats:
    """From the nearer end, so that both tails keep their digits."""
    frozen = hasattr(marginal, "ppf")
    below, above = (marginal.ppf, marginal.isf) if frozen else (marginal.icdf, marginal.iccdf)
    x = np.empty(len(tail))
    x[~upper], x[upper] = below(tail[~upper]), above(tail[upper])
    # A far quantile may round to an end of the support, where f may be infinite.
    ends = np.array(marginal.support(), float)
    rounded = np.isin(x, ends) & (tail < _NEGLIGIBLE_TAIL)
    if rounded.any() and _has_density(marginal):
        x[rounded] = np.nextafter(x[rounded], marginal.median())
    return x


def _has_density(marginal: Any) -> bool:
    return hasattr(marginal, "pdf") and marginal.pdf(marginal.median()) < np.inf


def _independent(distribution: Any) -> tuple[list[Any], Callable[[Floats], Floats], float]:
    """Independent variables, the affine map from them to the given ones, and its determinant."""
    from scipy import stats

    if isinstance(distribution, type(stats.multivariate_normal(0))):
        # The principal axes, largest first, since Sobol points are most even in their first axes.
        # They are those of the correlations, or round-off would swamp a variable of small units.
        scales = np.sqrt(np.diag(distribution.cov))
        units = np.where(scales > 0, scales, 1)
        variances, axes = np.linalg.eigh(distribution.cov / np.outer(units, units))
        root = (axes * np.sqrt(np.where(variances > _SINGULAR, variances, 0))).T[::-1] * scales
        volume = abs(np.linalg.det(root))
        return [stats.norm()] * len(root), lambda z: distribution.mean + z @ root, volume
    marginals = list(distribution) if isinstance(distribution, list | tuple) else [distribution]
    for marginal in marginals:
        try:
            valid = np.isfinite(marginal.median())
        except (AttributeError, TypeError):
            valid = False
        if np.ndim(valid) or not valid:
            raise ValueError(
                "a distribution must be of one variable, with one valid value for each parameter, "
                "as in scipy.stats.norm(2, 3); or a list of those; or a multivariate_normal"
            )
    return marginals, lambda x: x, 1.0
