"""Integrals and means, with error bars from independent replicates."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from otsampling import _checks
from otsampling._calls import call
from otsampling._threads import Workers
from otsampling._types import Floats, Function, Seed
from otsampling.integration.cubature import checked_degree
from otsampling.integration.methods import Method, methods_for
from otsampling.integration.support import Cover, check_tail, cover
from otsampling.power.diagram import PowerDiagram
from otsampling.samplers.sliced import MAX_COORDINATES
from otsampling.targets.base import Target, TargetLike, as_target

MAX_REPLICATES = 1_000_000
ROUND_OFF = 2.0**-46
"""Of the sum of |weight × value|: the least standard error claimed, for what no replicate shows."""
_DEFAULT_N = 1024


@dataclass(frozen=True, eq=False)
class Estimate:
    """An estimate with its uncertainty: floats, or arrays for a vector-valued integrand.

    Attributes
    ----------
    value : float or array
        The mean of the replicates.
    standard_error : float or array
        Of ``value``. It is NaN for a grid or a single replicate, which give no error bar.
    interval : (low, high)
        Student's interval at the confidence asked for.
    evaluations : int
        The number of nodes, n × replicates. Nodes outside the support count, as zeros.
    """

    value: Any
    standard_error: Any
    interval: tuple[Any, Any]
    evaluations: int

    def __float__(self) -> float:
        return float(self.value)


def integrate(
    f: Function,
    target: TargetLike | PowerDiagram = None,
    n: int | None = None,
    *,
    method: str = "ot",
    degree: int | None = 3,
    replicates: int = 8,
    confidence: float = 0.95,
    rng: Seed = None,
    workers: int | None = None,
) -> Estimate:
    """Estimate the integral of f, by area, over the support of a target.

    A density acts as importance sampling: it decides where f is evaluated, not the answer.

    Parameters
    ----------
    f : callable
        Takes one array per coordinate, as in ``f(x, y)``, and returns an array of values, or a
        list of such arrays. It is evaluated only inside the support.
    target : Target, Shapely polygon or Transport, optional
        The unit square by default. A Transport's cells are used, once the long ones are split.
    n : int, optional
        Nodes in each replicate: 1024 by default, or one for each cell of a Transport.
    method : {"ot", "random", "sobol", "grid", "hit-or-miss"}
        Transport cells (see `cubature`), or a baseline. All but the grid are unbiased.
    degree : {3, 2, 1, None}
        Of the control variates of "ot", in one and two dimensions.
    replicates : int
        Independent estimates, whose spread gives the error bar.
    confidence : float
        The probability that the interval holds the integral.
    rng : int or Generator, optional
        The seed.
    workers : int, optional
        Threads; all available cores by default. They do not change the result.

    Returns
    -------
    Estimate

    Examples
    --------
    >>> round(integrate(lambda x, y: np.exp(x + y), rng=0).value, 6)
    2.952492
    """
    chosen = checked_method(method, degree, replicates, rng, workers)
    return _estimate(f, target, n, chosen, confidence, mean=False)


def expectation(
    f: Function,
    target: TargetLike | PowerDiagram = None,
    n: int | None = None,
    *,
    method: str = "ot",
    degree: int | None = 3,
    replicates: int = 8,
    confidence: float = 0.95,
    rng: Seed = None,
    workers: int | None = None,
) -> Estimate:
    """Estimate the mean of f under a target's density. The arguments are those of `integrate`.

    Notes
    -----
    The result is ∫fρ / ∫ρ, with both integrals taken at the same nodes and ρ as it was given, not
    its approximation. The bias of that ratio is of the order of the product of the two integrals'
    errors, far below the standard error.

    Examples
    --------
    >>> target = Target.box([0], [1], density=lambda x: x)
    >>> round(expectation(lambda x: x, target, rng=0).value, 6)
    0.666667
    """
    chosen = checked_method(method, degree, replicates, rng, workers)
    return _estimate(f, target, n, chosen, confidence, mean=True)


def checked_method(
    name: str, degree: int | None, replicates: int, rng: Seed, workers: int | None
) -> Method:
    """A method from the user's options. Its name is checked with the target."""
    replicates = _checks.integer("replicates", replicates, 1, MAX_REPLICATES)
    return Method(
        name, checked_degree(degree), replicates, _checks.generator(rng), Workers(workers)
    )


def target_of(where: TargetLike | PowerDiagram) -> Target:
    """A result's own target, or the target that was given."""
    return where.target if isinstance(where, PowerDiagram) else as_target(where)


def check_problem(f: Function, target: Target, n: int, method: Method) -> None:
    """Refuse what cannot be integrated, before any work."""
    if not callable(f):
        raise ValueError(f"f must be a function of one array per coordinate; got {f!r:.40}")
    _checks.choice("method", method.name, methods_for(target))
    _checks.integer("n", n, 1, _checks.MAX_POINTS)
    at_once = int(n) * (method.replicates if method.name == "grid" else 1)
    _checks.within_limit(
        "the number of nodes × dimension", at_once * target.dimension, MAX_COORDINATES
    )


class Sums(NamedTuple):
    """What the replicates gave, one row each."""

    integral: Floats
    magnitude: Floats
    """The same sum, of absolute values."""
    measure: Floats
    """The same sum, of the integrand 1."""
    nodes: int


def run(
    f: Function, where: Target | PowerDiagram, n: int, method: Method, *, mean: bool = False
) -> Sums:
    """Make a method's rules, and apply each to f, or for a mean to f times the density."""
    target = target_of(where)
    covered = Cover(target, False) if mean else cover(target, by_cells=method.name == "ot")
    if isinstance(where, PowerDiagram) and covered.target is target:
        rules = method.rules_on(where)
    else:
        rules = method.rules(covered.target, n)

    rows, count, unit = [], 0, 0.0
    for nodes, weights in rules:
        count += len(nodes)
        inside = covered.target.contains(nodes) & (weights != 0)
        if not inside.any():
            rows.append((np.zeros(()), np.zeros(()), 0.0))
            continue
        nodes, weights = nodes[inside], weights[inside]
        if mean and not target.uniform:
            density = target.given_density(nodes)
            unit = unit or density.max()  # it cancels in the mean, and keeps sums within float64
            weights = weights * (density / unit)
        # Where ρ underflows, an integrand such as ρ log ρ is NaN, and its limit is 0.
        excused = target.given_density(nodes) == 0 if covered.underflows else None
        values = call("the integrand f", f, nodes, excused)
        terms = np.ascontiguousarray(values * weights)  # summed pairwise
        if covered.tail:
            check_tail(target.given_density(nodes) < covered.tail, terms)
        if method.name == "hit-or-miss":  # on the terms, so that the box follows a density
            terms = _hits(terms, method.rng)
        rows.append((terms.sum(axis=-1), np.abs(terms).sum(axis=-1), weights.sum()))
    integrals, magnitudes, measures = zip(*rows, strict=True)
    if not any(measures):
        raise ValueError(
            f"none of the {count:,} nodes of method {method.name!r} fell in the target's support; "
            "raise n, or use method 'ot' or 'random'"
        )
    integral, magnitude = (np.stack(np.broadcast_arrays(*sums)) for sums in (integrals, magnitudes))
    return Sums(integral, magnitude, np.array(measures), count)


def _hits(values: Floats, rng: np.random.Generator) -> Floats:
    """Hit or miss: a node scores ± the height h with probability |value| / h, and else 0.

    The score's mean is the value for any height that bounds it, so the largest value will do.
    """
    height = np.abs(values).max(axis=-1, keepdims=True)
    return np.sign(values) * height * (rng.random(values.shape) * height < np.abs(values))


def _estimate(
    f: Function,
    where: TargetLike | PowerDiagram,
    n: int | None,
    method: Method,
    confidence: float,
    *,
    mean: bool,
) -> Estimate:
    confidence = _checks.fraction("confidence", confidence)
    target = target_of(where)
    default = len(where.points) if isinstance(where, PowerDiagram) else _DEFAULT_N
    n = default if n is None else n
    check_problem(f, target, n, method)
    if not (isinstance(where, PowerDiagram) and method.name == "ot"):
        where = target
    elif n != default:
        raise ValueError(f"n is {n}, but the target has {default} cells; leave n out")
    return _summarise(run(f, where, int(n), method, mean=mean), confidence, mean)


def _summarise(sums: Sums, confidence: float, mean: bool) -> Estimate:
    count = len(sums.integral)
    measure = sums.measure if mean else np.ones(count)
    value = sums.integral.sum(axis=0) / measure.sum()
    residuals = (sums.integral - np.multiply.outer(measure, value)) / measure.mean()
    # hypot, since squares of very large or very small integrals leave float64.
    spread = np.hypot.reduce(residuals) / np.sqrt(count * (count - 1) or np.nan)
    error = np.maximum(spread, ROUND_OFF * sums.magnitude.sum(axis=0) / measure.sum())
    margin = error * stdtrit(count - 1, (1 + confidence) / 2)
    value, error, low, high = (
        _checks.frozen(part) if np.ndim(part) else float(part)
        for part in (value, error, value - margin, value + margin)
    )
    return Estimate(value, error, (low, high), sums.nodes)
