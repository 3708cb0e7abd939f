"""How fast each method's error falls with the number of nodes."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from otsampling import _checks
from otsampling._types import Floats, Function, Indices, Seed
from otsampling.integration import baselines
from otsampling.integration.estimate import check_problem, checked_method, integrand_on, target_of
from otsampling.integration.methods import Method, methods_for
from otsampling.integration.result import ROUND_OFF
from otsampling.integration.rule import Rule
from otsampling.integration.runs import applied, first_run
from otsampling.integration.sums import Sums, sums_of
from otsampling.power.diagram import PowerDiagram
from otsampling.samplers.sample import sample
from otsampling.samplers.sliced import sample_sliced
from otsampling.targets.base import Target, TargetLike

_MOST_SAMPLES = 8  # behind an error of the plain mean, since each is a whole relaxation
_REFERENCE = 4  # times the largest size, for each replicate of the reference value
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
        Those of `integrate` but "auto", each as one rule, and "mean": the plain mean over the
        points of `sample`, of f / pdf under a density. By default "ot", "random", "mean" where
        there are cells, and "sobol" and "grid" except on a surface.
    exact : float or array, optional
        The integral. Without it the error of an unbiased method is the spread of its replicates,
        and the grid and the plain mean are measured against a larger run of `integrate`.
    replicates : int
        Estimates behind each error; at most 8 for the plain mean.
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
    known = ["ot", "mean", *methods_for(domain)[2:]]
    usual = [name for name in known[:5] if name != "mean" or domain.has_cells]
    names = usual if methods is None else _listed("methods", methods)
    ot = checked_method("ot", degree, _checks.integer("replicates", replicates, 2), rng, workers)
    most = {"grid": 1, "mean": min(replicates, _MOST_SAMPLES)}
    chosen = []
    for name in names:
        _checks.choice("method", name, known)
        chosen.append(replace(ot, name=name, replicates=most.get(name, replicates)))
    check_problem(f, domain, counts[-1], ot)
    truth = (
        None
        if exact is None
        else np.asarray(exact)
        if np.iscomplexobj(exact)
        else _checks.numbers("exact", exact)
    )

    errors, slopes, measured_truth = {}, {}, truth
    for number, method in enumerate(chosen):
        if measured_truth is None and method.name in most:
            best = replace(ot, name="auto", degree=3, replicates=8)
            run = first_run(integrand_on(f, domain, best), domain, _REFERENCE * counts[-1], best)
            measured_truth = np.asarray(run.estimate.value)
        reference = measured_truth if method.name in most else truth
        measured = []
        for done, n in zip(np.cumsum(counts) / sum(counts), counts, strict=True):
            measured.append(_error(_sums(f, domain, n, method), reference))
            if callback:
                callback((number + done) / len(chosen))
        error, floor = np.transpose(measured)
        errors[method.name] = _checks.frozen(np.maximum(error, floor))
        slopes[method.name] = _slope(np.array(counts)[error > floor], error[error > floor])
    return Convergence(_checks.frozen(np.array(counts)), errors, slopes)


def _sums(f: Function, target: Target, n: int, method: Method) -> Sums:
    integrand = integrand_on(f, target, method)
    if method.name == "mean":
        return sums_of(map(integrand, _plain_means(target, n, method)))
    return sums_of(applied(integrand, method.rules(integrand.cover.target, n), method))


def _plain_means(target: Target, n: int, method: Method) -> Iterator[Rule]:
    rng, workers = method.rng, method.workers.count
    for _ in range(method.replicates):
        if target.has_cells:
            points = sample(n, target, rng=rng, workers=workers).points
            yield Rule(points, 1 / (n * target.pdf(points)))
        else:
            cube = sample_sliced(n, target.dimension, rng=rng, workers=workers)
            yield from baselines.from_cube(target, [cube])


def _listed(name: str, values: object) -> list:
    listed = [values] if isinstance(values, str) or not isinstance(values, Iterable) else [*values]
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
