"""Integrals and means, with error bars from independent replicates."""

from typing import Any

from otsampling import _checks
from otsampling._threads import Workers
from otsampling._types import Function, Seed
from otsampling.integration.adapt import Tolerance, adapt
from otsampling.integration.cubature import checked_degree
from otsampling.integration.distributions import Distribution, is_distribution, on_cube
from otsampling.integration.methods import Method, methods_for
from otsampling.integration.result import Estimate
from otsampling.integration.runs import first_run
from otsampling.integration.sums import Integrand
from otsampling.integration.support import Cover, cover
from otsampling.power.diagram import PowerDiagram
from otsampling.samplers.sliced import MAX_COORDINATES
from otsampling.targets.base import Target, TargetLike, as_target

MAX_REPLICATES = 1_000_000
_DEFAULT_N = 1024
_DEFAULT_EVALUATIONS = 1_000_000  # the most that are spent on a tolerance


def integrate(
    f: Function,
    target: TargetLike | PowerDiagram | Distribution = None,
    n: int | None = None,
    *,
    rtol: float | None = None,
    atol: float | None = None,
    max_evaluations: int | None = None,
    method: str = "auto",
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
        Takes one array per coordinate, as in ``f(x, y)``, and returns real or complex values,
        or a list of such arrays. It is evaluated only inside the support.
    target : Target, Shapely polygon, Transport or SciPy distribution, optional
        The unit square by default. A Transport's cells are used, once the long ones are split.
        A distribution is a frozen one, a list of independent ones, or a multivariate normal.
    n : int, optional
        Nodes in each replicate: 1024 by default, or one for each cell of a Transport. With a
        tolerance this is only the start, and 512 by default.
    rtol, atol : float, optional
        Add nodes where f needs them, until the interval lies within atol + rtol × |value| of the
        value.
    max_evaluations : int, optional
        The most nodes in all; a million by default, with a tolerance.
    method : {"auto", "ot", "random", "sobol", "grid", "hit-or-miss"}
        "ot" is transport cells (see `cubature`), and "auto" takes Sobol points instead where they
        do better. The others are plain baselines. All but the grid are unbiased.
    degree : {3, 2, 1, None}
        Of the control variates in each cell. With 3, "auto" and "ot" also fit one polynomial of
        high degree over the whole target.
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

    Raises
    ------
    ConvergenceError
        If the tolerance is not met. Its ``result`` is the best `Estimate`.

    Examples
    --------
    >>> import numpy as np
    >>> round(integrate(lambda x, y: np.exp(x + y), rng=0).value, 6)
    2.952492
    """
    chosen = checked_method(method, degree, replicates, rng, workers, confidence)
    return _estimate(f, target, n, chosen, (rtol, atol, max_evaluations), mean=False)


def expectation(
    f: Function,
    target: TargetLike | PowerDiagram | Distribution = None,
    n: int | None = None,
    *,
    rtol: float | None = None,
    atol: float | None = None,
    max_evaluations: int | None = None,
    method: str = "auto",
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
    chosen = checked_method(method, degree, replicates, rng, workers, confidence)
    return _estimate(f, target, n, chosen, (rtol, atol, max_evaluations), mean=True)


def checked_method(
    name: str,
    degree: int | None,
    replicates: int,
    rng: Seed,
    workers: int | None,
    confidence: float = 0.95,
) -> Method:
    """A method from the user's options. Its name is checked with the target."""
    replicates = _checks.integer("replicates", replicates, 1, MAX_REPLICATES)
    return Method(
        name,
        checked_degree(degree),
        replicates,
        _checks.generator(rng),
        Workers(workers),
        _checks.fraction("confidence", confidence),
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


def integrand_on(f: Function, target: Target, method: Method, *, mean: bool = False) -> Integrand:
    """f, with the target by which the method places its nodes."""
    by_cells = method.by_cells(target)
    return Integrand(
        f, target, Cover(target, False) if mean else cover(target, by_cells=by_cells), mean
    )


def _checked_tolerance(
    rtol: float | None, atol: float | None, budget: int | None, method: Method
) -> Tolerance | None:
    if rtol is None and atol is None:
        return None
    limits = [
        _checks.numbers(name, 0 if x is None else x) for name, x in [("rtol", rtol), ("atol", atol)]
    ]
    if any(limit.ndim or limit < 0 for limit in limits) or not any(limits):
        raise ValueError(f"rtol and atol must be numbers ≥ 0, not both 0; got {rtol} and {atol}")
    if method.name == "grid" or method.replicates < 2:
        raise ValueError("rtol and atol need an error bar: two or more replicates, and no grid")
    return Tolerance(float(limits[0]), float(limits[1]), budget or _DEFAULT_EVALUATIONS)


def _estimate(
    f: Function,
    where: Any,
    n: int | None,
    method: Method,
    limits: tuple[float | None, float | None, int | None],
    *,
    mean: bool,
) -> Estimate:
    rtol, atol, budget = limits
    if budget is not None:
        budget = _checks.integer("max_evaluations", budget, method.replicates)
    goal = _checked_tolerance(rtol, atol, budget, method)
    if is_distribution(where) and callable(f):
        (f, where), mean = on_cube(f, where, mean), False
    target = target_of(where)
    default = _DEFAULT_N // 2 if goal else _DEFAULT_N
    if budget:
        default = min(default, budget // method.replicates)
    if isinstance(where, PowerDiagram):
        default = len(where.points)
    n = default if n is None else n
    check_problem(f, target, n, method)
    if budget and n * method.replicates > budget:
        raise ValueError(
            f"n × replicates is {n * method.replicates:,}, but max_evaluations is {budget:,}; "
            "raise it, or lower n"
        )
    if not (isinstance(where, PowerDiagram) and method.name in ("auto", "ot")):
        where = target
    elif n != default:
        raise ValueError(f"n is {n}, but the target has {default} cells; leave n out")
    integrand = integrand_on(f, target, method, mean=mean)
    if goal:
        return adapt(integrand, where, int(n), method, goal)
    return first_run(integrand, where, int(n), method).estimate
