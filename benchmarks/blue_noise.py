"""Measure the default sampler against its blue-noise targets, and time the polish.

python benchmarks/blue_noise.py [N ...]

Each figure is a mean over four seeds. The exit status is 1 if one misses its target.
"""

import sys
import time

import numpy as np

import otsampling as ots

SIZES, SEEDS, TIMINGS = (1024, 4096, 16384), range(4), 3
TORUS = ots.Target.box((0, 0), (1, 1), periodic=True)
SDOT_ENERGY = {1024: 0.1654, 16384: 0.1651}  # where sdot.quantization stops on the square
NOISE = 4.0  # standard errors within which a trace of the axes is chance

LABELS = {
    "moves": ("moves", ".1f"),
    "min_distance": ("δ", ".3f"),
    "mean_distance": ("δ̄", ".3f"),
    "hexagons": ("hexagons", ".1%"),
    "low_power": ("S in (0, 0.25]", ".1e"),
    "middle_power": ("S in (0.25, 0.5]", ".1e"),
    "energy": ("n·W₂²", ".5f"),
    "axes": ("axes, in standard errors", ".1f"),
    "peak": ("highest mode / its ring", ".1f"),
    "milliseconds": ("ms", ".1f"),
    "slowdown": ("time / unpolished", ".2f"),
}


def targets(kind, n):
    """Each figure's bound, as ("≥" or "≤", value)."""
    if kind == "square":
        return {"energy": ("≤", SDOT_ENERGY[n])} if n in SDOT_ENERGY else {}
    shared = {
        "mean_distance": ("≥", 0.885),
        "hexagons": ("≤", 0.72),
        "energy": ("≤", 0.1650),
        "axes": ("≤", NOISE),
        "peak": ("≤", 8),  # chance gives about 6 among 10⁵ modes; a grid gives hundreds
    }
    if kind == "polished":
        powers = {"low_power": ("≤", 1e-12), "middle_power": ("≤", 1e-12)}
        return shared | powers | {"min_distance": ("≥", 0.73), "slowdown": ("≤", 2)}
    powers = {"low_power": ("≤", 1e-4), "middle_power": ("≤", 2.2e-3)}
    return shared | powers | {"min_distance": ("≥", 0.76 if n < 16384 else 0.74)}


def lowest_frequency(kind, n):
    """The polished band ends in a step, across which no ring has a meaningful mean."""
    return 0.5 + 2 / np.sqrt(n) if kind == "polished" else 0


def traces(results, lowest):
    """What a start could leave in the mean periodogram, above the frequency ``lowest``.

    Divided by the mean of its ring, isotropic power is a mean of one exponential variable for each
    set. Axes would raise or lower it along themselves or the diagonals, and a grid at single modes.
    """
    spectrum = ots.analysis.spectrum(results)
    rings, radius = spectrum.radial(), spectrum.radius
    x, y = np.meshgrid(spectrum.x, spectrum.y)
    half = ((y > 0) | ((y == 0) & (x > 0))) & (radius > lowest) & (radius <= 2.5)
    x, y = x[half], y[half]
    level = np.exp(np.interp(radius[half], rings.frequency, np.log(rings.power)))
    excess = spectrum.power[half] / level
    peak = excess.max()
    excess -= excess.mean()
    patterns = [x * y == 0, np.isclose(abs(x), abs(y)), np.cos(4 * np.arctan2(y, x))]
    scores = [abs(excess @ one) / np.sqrt(np.sum(one**2) / len(results)) for one in patterns]
    return {"axes": max(scores), "peak": peak}


def measure(n):
    """The figures of each kind of run. The kinds take turns, and a seed's best time counts."""
    kinds = {"polished": (TORUS, None), "unpolished": (TORUS, False), "square": (None, False)}
    results = {kind: {} for kind in kinds}
    seconds = {kind: np.full(len(SEEDS), np.inf) for kind in kinds}
    for seed in [*SEEDS] * TIMINGS:
        for kind, (target, polish) in kinds.items():
            start = time.perf_counter()
            results[kind][seed] = ots.sample(n, target, rng=seed, polish=polish)
            seconds[kind][seed] = min(seconds[kind][seed], time.perf_counter() - start)
    figures = {}
    for kind, by_seed in results.items():
        runs = list(by_seed.values())
        figures[kind] = ots.analysis.summary(runs)._asdict() | {
            "moves": np.mean([len(run.history.wasserstein) - 1 for run in runs]),
            "milliseconds": 1000 * seconds[kind].mean(),
        }
    for kind in "polished", "unpolished":
        figures[kind] |= traces(list(results[kind].values()), lowest_frequency(kind, n))
    figures["polished"]["slowdown"] = seconds["polished"].sum() / seconds["unpolished"].sum()
    return figures


def report(n, figures):
    """Print one table, and return how many targets were missed."""
    misses = 0
    print(f"\n{f'n = {n:,}':<26}" + "".join(f"{kind:<26}" for kind in figures).rstrip())
    for name, (label, style) in LABELS.items():
        line = label + " " * (26 - len(label.replace("\N{COMBINING MACRON}", "")))
        for kind, values in figures.items():
            text = format(values[name], style) if name in values else ""
            if bound := targets(kind, n).get(name):
                sign, limit = bound
                met = values[name] >= limit if sign == "≥" else values[name] <= limit
                misses += not met
                text += f" {sign} {limit:{style}} {'ok' if met else 'MISS'}"
            line += f"{text:<26}"
        print(line.rstrip(), flush=True)
    return misses


def main():
    ots.sample(256, TORUS, rng=0)  # compiles and imports
    misses = sum(report(n, measure(n)) for n in map(int, sys.argv[1:] or SIZES))
    print(f"\n{misses} targets missed")
    return int(misses > 0)


if __name__ == "__main__":
    sys.exit(main())
