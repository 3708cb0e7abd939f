"""Errors against scrambled Sobol points, the coverage of intervals, and the time of `cubature`.

python benchmarks/integration.py [errors] [elsewhere] [peaks] [coverage] [time]
"""

import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import shapely
from scipy import stats

import otsampling as ots
from otsampling import Target
from otsampling.integration.estimate import checked_method, run
from otsampling.integration.integrands import INTEGRANDS, named_integrand

MESHES = Path(__file__).parents[1] / "meshes"
N = 4096
CELL_SETS, REPLICATES = 8, 128
SQUARE = Target.box((0, 0), (1, 1))


def bump(x, y):
    return np.exp(-((x - 0.4) ** 2 + (y - 0.6) ** 2) / 0.02)


def row(*fields):
    print("|", " | ".join(map(str, fields)), "|", flush=True)


def together(target, names=INTEGRANDS):
    integrands = [named_integrand(name, target) for name in names]
    return lambda *x: [f(*x) for f in integrands]


def rmse(f, target, method):
    """Of one rule of N nodes. Every method here is unbiased, so this is the replicates' spread."""
    errors = [
        ots.integrate(f, target, N, method=method, replicates=REPLICATES, rng=seed).standard_error
        for seed in range(CELL_SETS)
    ]
    return np.sqrt(REPLICATES * np.mean(np.square(errors), axis=0))


def compare(target, names=INTEGRANDS):
    f = together(target, names)
    ot, sobol = rmse(f, target, "ot"), rmse(f, target, "sobol")
    return [(f"{a:.1e}", f"{b:.1e}", ratio(b / a)) for a, b in zip(ot, sobol, strict=True)]


def ratio(value):
    return f"{float(f'{value:.2g}'):,.10g}"


def errors():
    """Sobol points that miss a polygon count as evaluations, and score 0."""
    targets = [SQUARE, *(ots.read_target(MESHES / name) for name in ("star.obj", "crescent.obj"))]
    row("integrand", *["ot", "sobol", "gain"] * 3, "on the square, the star and the crescent")
    for name, *columns in zip(INTEGRANDS, *map(compare, targets), strict=True):
        row(name, *(field for column in columns for field in column))


def elsewhere():
    targets = {
        "interval": Target.box([0], [1]),
        "sphere": Target.sphere(),
        "3-D box": Target.box([0] * 3, [1] * 3),
        "8-D box": Target.box([0] * 8, [1] * 8),
    }
    names = ["exponential", "oscillatory", "gaussian", "continuous", "discontinuous"]
    row("gain over Sobol", *names)
    for name, target in targets.items():
        row(name, *(gain for *_, gain in compare(target, names)))


def peaks():
    """The standard error of `integrate` by default, with a unit Gaussian p as the density."""
    row("sigma", "p", "p + 1")
    for sigma in (0.1, 0.02, 0.01):

        def p(x, y, sigma=sigma):
            return stats.norm.pdf(x, 0.5, sigma) * stats.norm.pdf(y, 0.5, sigma)

        target = Target.box((0, 0), (1, 1), density=p)
        errors = [
            ots.integrate(lambda x, y, p=p: [p(x, y), p(x, y) + 1], target, rng=seed).standard_error
            for seed in range(CELL_SETS)
        ]
        row(sigma, *(f"{error:.0e}" for error in np.sqrt(np.mean(np.square(errors), axis=0))))


def coverage(runs=1000):
    """The truth is the mean of all the runs, whose own error is 1/32 of one run's."""
    targets = {
        "square": SQUARE,
        "strip": Target.polygon(shapely.Polygon([(0, 0), (1, 0.7), (1, 0.703), (0, 0.003)])),
        "archipelago": ots.read_target(MESHES / "archipelago.obj"),
        "raster density": Target.box((0, 0), (1, 1), density=[[1, 3], [2, 0.5]]),
        "Gaussian density": Target.box((0, 0), (1, 1), density=bump),
    }
    sizes = (4, 16, 64, 256)
    row("% covered, least to most of the integrands", *sizes)
    for name, target in targets.items():
        mean, shares = name == "Gaussian density", []
        for n in sizes:
            method = checked_method("ot", 3, 8 * runs, 0, None)
            sums = run(together(target), ots.sample(n, target, rng=0), n, method, mean=mean)
            measure = sums.measure if mean else np.ones(8 * runs)
            truth = sums.integral.sum(axis=0) / measure.sum()
            residuals = (sums.integral - np.outer(measure, truth)).reshape(runs, 8, -1)
            margin = stats.t.ppf(0.975, 7) * stats.sem(residuals, axis=1)
            covered = np.abs(residuals.mean(axis=1)) < margin
            shares.append(np.round(100 * np.mean(covered, axis=0)).astype(int))
        row(name, *(f"{share.min()} to {share.max()}" for share in shares))


def fastest(work, repeats=3):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def timing(n=100_000):
    targets = {
        "square": SQUARE,
        "star": ots.read_target(MESHES / "star.obj"),
        "Gaussian density": Target.box((0, 0), (1, 1), density=bump),
    }
    row("target", "sample (s)", "cubature (s)", "ratio")
    for name, target in targets.items():
        sample = partial(ots.sample, n, target, rng=0)
        cells = sample()
        first, second = fastest(sample), fastest(partial(ots.cubature, cells, rng=0))
        row(name, f"{first:.2f}", f"{second:.2f}", f"{second / first:.2f}")
    f = named_integrand("gaussian", SQUARE)
    for method in ("ot", "sobol"):
        seconds = fastest(partial(ots.integrate, f, SQUARE, N, method=method, rng=0))
        print(f"integrate, {method}: {1e6 * seconds / (8 * N):.2f} µs an evaluation")


if __name__ == "__main__":
    PARTS = {
        "errors": errors,
        "elsewhere": elsewhere,
        "peaks": peaks,
        "coverage": coverage,
        "time": timing,
    }
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
        print()
