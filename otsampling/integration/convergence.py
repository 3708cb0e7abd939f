"""How fast each method's error falls with the number of nodes."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from otsampling import _checks
from otsampling._types import Floats, Function, Indices, Seed
from otsampling.integration.estimate import (
    ROUND_OFF,
    Sums,
    check_problem,
    checked_method,
    run,
    target_of,
)
from otsampling.integration.methods import methods_for
from otsampling.power.diagram import PowerDiagram
from otsampling.targets.base import TargetLike

_SIZES = (64, 128, 256, 512, 1024, 2048, 4096)


@dataclass(frozen=True, eq=False)
class Convergence:
    """The error of several methods against the number of nodes. Printing it gives a table.

    Attributes
    ----------
    sizes : (k,) array
    errors : dict
        For each method, the (k,) root mean square error of one rule of each size. For a
        vector-valued integrand it is the Euclidean norm.
    slopes : dict
        For each method, the slope of log error against log size. Errors at round-off are left
        out, and it is NaN if fewer than two remain.
    """

    sizes: Indices
    errors: dict[str, Floats]
    slopes: dict[str, float]

    def __str__(self) -> str:
        rows = [["n", *self.errors]]
        for row, size in enumerate(self.sizes):
            rows.append([str(size), *(f"{errors[row]:.1e}" for errors in self.errors.values())])
        rows.append(["slope", *(f"{slope:.2f}" for slope in self.slopes.values())])
        return "\n".join("".join(f"{field:>12}" for field in row) for row in rows)


def convergence(
    f: Function,
    target: TargetLike | PowerDiagram = None,
    *,
    sizes: Iterable[int] = _SIZES,
    methods: Iterable[str] | None = None,
    exact: ArrayLike | None = None,
    degree: int | None = 3,
    replicates: int = 32,
    rng: Seed = None,
    workers: int | None = None,
    callback: Callable[[float], object] | None = None,
) -> Convergence:
    """Measure the error of each method of `integrate` at several sizes, and fit its rate.

    Parameters
    ----------
    f, target, degree, rng, workers
        As for `integrate`.
    sizes : sequence of int
        Numbers of nodes.
    methods : sequence of str, optional
        By default "ot", "random" and, except on a surface, "sobol" and "grid".
    exact : float or array, optional
        The integral. Without it the error of an unbiased method is the spread of its replicates,
        and the grid is measured against "ot" at the largest size.
    replicates : int
        Estimates behind each error.
    callback : callable, optional
        Gets the share of the work that is done.

    Returns
    -------
    Convergence
        For `plot.convergence`.

    Examples
    --------
    >>> study = convergence(lambda x, y: np.exp(x * y), sizes=[64, 256, 1024], rng=0)
    >>> study.slopes["ot"] < -2 < study.slopes["sobol"] < study.slopes["random"]
    True
    """
    domain = target_of(target)
    counts = sorted({_checks.integer("sizes", size, 1) for size in _listed("sizes", sizes)})
    if len(counts) < 2:
        raise ValueError("sizes must hold at least two different numbers, to fit a slope")
    names = methods_for(domain)[:4] if methods is None else _listed("methods", methods)
    ot = checked_method("ot", degree, _checks.integer("replicates", replicates, 2), rng, workers)
    chosen = [
        replace(ot, name=name, replicates=1 if name == "grid" else replicates) for name in names
    ]
    for method in chosen:
        check_problem(f, domain, counts[-1], method)
    truth = None if exact is None else _checks.numbers("exact", exact)

    errors, slopes = {}, {}
    for number, method in enumerate(chosen):
        reference = truth
        if truth is None and method.name == "grid":
            reference = run(f, domain, counts[-1], ot).integral.mean(axis=0)
        measured = []
        for done, n in zip(np.cumsum(counts) / sum(counts), counts, strict=True):
            measured.append(_error(run(f, domain, n, method), reference))
            if callback:
                callback((number + done) / len(chosen))
        error, floor = np.transpose(measured)
        errors[method.name] = _checks.frozen(np.maximum(error, floor))
        slopes[method.name] = _slope(np.array(counts)[error > floor], error[error > floor])
    return Convergence(_checks.frozen(np.array(counts)), errors, slopes)


def _listed(name: str, values: object) -> list:
    listed = (
        list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    )
    if not listed:
        raise ValueError(f"{name} must not be empty")
    return listed


def _error(sums: Sums, reference: Floats | None) -> tuple[float, float]:
    """The root mean square error, and the level of round-off."""
    count, shape = len(sums.integral), sums.integral.shape[1:]
    if reference is None:
        reference, count = sums.integral.mean(axis=0), count - 1
    elif reference.shape != shape:
        raise ValueError(f"exact must have the shape of f's value, {shape}; got {reference.shape}")
    error = np.hypot.reduce(np.abs(sums.integral - reference), axis=None) / np.sqrt(count)
    return error, ROUND_OFF * sums.magnitude.max()


def _slope(sizes: Indices, errors: Floats) -> float:
    return float(np.polyfit(np.log(sizes), np.log(errors), 1)[0]) if len(sizes) > 1 else np.nan
