"""Every figure of docs/integration.md, with its goal.

python benchmarks/integration.py [cosine] [sobol] [tolerance] [coverage] [survey] [scipy]
"""

import sys
import time
from pathlib import Path

import numpy as np
from scipy.integrate import cubature

import otsampling as ots
from otsampling import Target
from otsampling.integration.integrands import INTEGRANDS, named_integrand

MESHES = Path(__file__).parents[1] / "meshes"
STAR, CRESCENT = (ots.read_target(MESHES / name) for name in ("star.obj", "crescent.obj"))
# Neither products nor Genz's families, and not used in choosing any constant.
OTHERS = {
    "root": lambda *x: np.sqrt(1 + np.square(x).sum(axis=0)),
    "sine of product": lambda *x: np.sin(3 * x[0] * x[-1] + np.mean(x, axis=0)),
    "logistic": lambda *x: 1 / (1 + np.exp(2 - 5 * np.mean(x, axis=0))),
    "maximum": lambda *x: np.maximum(x[0], 0.9 - x[-1] / 2),
}
ROUGH = ("continuous", "discontinuous", "maximum")
HARD = {
    "peak, σ = 0.01": (
        lambda x, y: np.exp(-((x - 0.43) ** 2 + (y - 0.58) ** 2) / 2e-4),
        2e-4 * np.pi,
    ),
    "1/r at a corner": (lambda x, y: 1 / np.hypot(x, y), 2 * np.arcsinh(1)),
    "disc": (lambda x, y: 1.0 * (np.hypot(x - 0.5, y - 0.5) < 0.3), 0.09 * np.pi),
    "cos(9x + 5y)": (
        lambda x, y: np.cos(9 * x + 5 * y),
        (np.cos(9) + np.cos(5) - np.cos(14) - 1) / 45,
    ),
}


def cube(d):
    return Target.box([0] * d, [1] * d)


def row(*fields):
    print("|", " | ".join(map(str, fields)), "|", flush=True)


def rounded(value):
    return f"{value:.0e}" if value >= 1e4 else f"{float(f'{value:.2g}'):g}"


def verdict(met):
    return "" if met else " MISS"


def error(f, target, seeds, call=ots.integrate, **options):
    """The root mean square of the standard error, at the default budget."""
    errors = [call(f, target, rng=seed, **options).standard_error for seed in range(seeds)]
    return np.sqrt(np.mean(np.square(errors), axis=0))


def cosine():
    print("The mean of cos(9x + 5y). Goal: 1e-10.")
    targets = {
        "square": cube(2),
        "star": STAR,
        "crescent": CRESCENT,
        "raster density": Target.box((0, 0), (1, 1), density=[[1, 3], [2, 0.5]]),
        "smooth density": Target.box((0, 0), (1, 1), density=lambda x, y: np.exp(2 * x * y)),
    }
    for name, target in targets.items():
        figure = error(HARD["cos(9x + 5y)"][0], target, 8, ots.expectation)
        row(name, f"{figure:.0e}" + verdict(figure <= 1e-10))


def sobol(seeds=16):
    """Both methods get the same seeds, and so the same points where the default takes Sobol's."""
    print("Gain on Sobol. Goals: 0.67 everywhere; if smooth, 100 in 3-D and 5 in 4-D to 6-D.")
    targets = {"1-D": cube(1), "square": cube(2), "star": STAR, "sphere": Target.sphere()}
    targets |= {f"{d}-D": cube(d) for d in (3, 4, 6, 10)}
    names = [*(name for name in INTEGRANDS if name != "disc"), *OTHERS]
    row("target", *names)
    for label, target in targets.items():
        every = [OTHERS.get(name) or named_integrand(name, target) for name in names]
        # Components share the choice between cells and Sobol points, and few get a product fit.
        size, gains = 1 if label in ("square", "sphere") else 48 // target.dimension, []
        for first in range(0, len(every), size):

            def f(*x, some=every[first : first + size]):
                return [g(*x) for g in some]

            gains += [*error(f, target, seeds, method="sobol") / error(f, target, seeds)]
        smooth = {"3-D": 100, "4-D": 5, "6-D": 5}.get(label, 2 / 3)
        goals = [2 / 3 if name in ROUGH else smooth for name in names]
        row(label, *(rounded(x) + verdict(x >= goal) for x, goal in zip(gains, goals, strict=True)))


def tolerance(seeds=20):
    print("rtol=1e-4. Goals, in 90% of seeds: the peak in 30,000 evaluations, and 1/r in 40,000.")
    row("integrand", "evaluations, 90th percentile", "% truly within the tolerance")
    for (name, (f, exact)), budget in zip(HARD.items(), (30_000, 40_000), strict=False):
        runs = [ots.integrate(f, rtol=1e-4, rng=seed) for seed in range(seeds)]
        within = np.mean([abs(run.value / exact - 1) < 1e-4 for run in runs])
        spent = np.quantile([run.evaluations for run in runs], 0.9)
        row(
            name, f"{spent:,.0f}{verdict(spent <= budget)}", f"{within:.0%}{verdict(within >= 0.9)}"
        )


def covered(estimates, exact, least, most=1):
    shares = np.mean([(e.interval[0] < exact) & (exact < e.interval[1]) for e in estimates], axis=0)
    low, high = shares.min(), shares.max()
    return f"{low:.1%} to {high:.1%}" + verdict(least <= low and high <= most)


def together(target):
    every = [*(named_integrand(name, target) for name in INTEGRANDS), *OTHERS.values()]
    return lambda *x: [f(*x) for f in every]


def coverage(runs=200):
    print("Coverage of 95% intervals at n = 256, least to most of the integrands. Goal: 90%.")
    for name, target in {"square": cube(2), "star": STAR, "3-D": cube(3)}.items():
        f = together(target)
        exact = ots.integrate(f, target, 16384, rng=runs).value
        row(name, covered([ots.integrate(f, target, 256, rng=s) for s in range(runs)], exact, 0.9))


def survey(runs=400):
    print("Coverage of `estimate` at 50 cells, with noise as one more field. Goal: 92 to 99%.")
    rng = np.random.default_rng(0)
    for name, target in {"square": cube(2), "star": STAR, "crescent": CRESCENT}.items():
        f, cells, estimates = together(target), ots.sample(50, target, rng=0), []
        exact = np.append(ots.integrate(f, target, rng=0).value, 3 * target.area)
        for _ in range(runs):
            nodes, _ = ots.cubature(cells, degree=None, rng=rng)
            values = np.column_stack([*f(*nodes.T), rng.poisson(3, 50)])
            estimates.append(ots.estimate(cells, nodes, values))
        row(name, covered(estimates, exact, 0.92, 0.99))


def scipy(rtol=1e-3):
    print(f"Evaluations, true relative error and CPU time at rtol={rtol}: ours, then SciPy's.")
    six = (lambda *x: np.cos(sum(x)), ((np.exp(1j) - 1) ** 6 / 1j**6).real)
    for name, (f, exact), d in [*((*item, 2) for item in HARD.items()), ("cos Σx, 6-D", six, 6)]:
        fields = []
        for ours in (True, False):
            counts = []

            def counted(*x, f=f, counts=counts):
                counts.append(len(x[0]))
                return f(*x)

            start = time.process_time()
            if ours:
                value = ots.integrate(counted, cube(d), rtol=rtol, rng=0).value
            else:
                options = {"rtol": rtol, "rule": "gk21" if d == 2 else "genz-malik"}
                value = cubature(lambda x, g=counted: g(*x.T), [0] * d, [1] * d, **options).estimate
            seconds = time.process_time() - start
            fields.append(f"{sum(counts):,}; {abs(value / exact - 1):.0e}; {seconds:.2g} s")
        row(name, *fields)


if __name__ == "__main__":
    PARTS = {part.__name__: part for part in (cosine, sobol, tolerance, coverage, survey, scipy)}
    ots.integrate(np.hypot, rng=0)  # loads the kernels
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
        print()
