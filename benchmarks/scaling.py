"""How the time of `sample` depends on the size, the target and the number of threads.

python benchmarks/scaling.py [sizes] [targets] [inputs] [workers] [--coast FILE] [--photo FILE]

Each time is a median over three seeds, and includes making the target. By default the coast and
the photograph are synthetic. The exit status is 1 if a ratio misses its goal.
"""

import argparse
import subprocess
import sys
import time
from functools import partial

import numpy as np
import shapely
from scipy.spatial import Delaunay

import otsampling as ots
from otsampling import Target

N, SEEDS = 100_000, range(3)
PEAK_MEMORY = """
import otsampling
otsampling.sample(10**6, rng=0)
print(int(open('/proc/self/status').read().split('VmHWM:')[1].split()[0]) / 2**20)
"""
misses = []


def medians(*jobs):
    """The seconds that each job takes for a seed. They take turns, after a round that compiles."""

    def seconds(job, seed):
        start = time.perf_counter()
        job(seed)
        return time.perf_counter() - start

    return np.median([[seconds(job, seed) for job in jobs] for seed in [0, *SEEDS]][1:], axis=0)


def sampler(make=lambda: None, n=N, **options):
    return lambda seed: ots.sample(n, make(), rng=seed, **options)


def report(label, detail, value, lowest=0, highest=np.inf):
    goal = f"≥ {lowest:g}" if lowest else f"≤ {highest:g}"
    if not lowest <= value <= highest:
        misses.append(label)
    print(f"| {label} | {detail} | {value:.2f} | {goal} |", flush=True)


def rough_ring(vertices):
    """A coast with wiggles at every scale."""
    rng, waves = np.random.default_rng(0), np.arange(vertices // 2 + 1)
    spectrum = np.exp(2j * np.pi * rng.random(len(waves))) / (waves + 3) ** 1.3 * (waves > 0)
    radii = np.exp(0.6 * vertices / 2 * np.fft.irfft(spectrum, vertices))
    ring = radii * np.exp(2j * np.pi * np.arange(vertices) / vertices)
    return np.column_stack([ring.real, ring.imag])


def cloudy(rows, columns):
    """Tones with the falling spectrum of a photograph."""
    frequency = np.hypot(np.fft.fftfreq(rows)[:, None], np.fft.rfftfreq(columns)) + 2 / rows
    noise = np.fft.rfft2(np.random.default_rng(0).normal(size=(rows, columns)))
    tones = np.fft.irfft2(noise / frequency**1.3, (rows, columns))
    return 1 / (1 + np.exp(-1.5 * tones / tones.std()))


def holed():
    lakes = shapely.buffer(shapely.points([[0.2, 0.2], [0.7, 0.25], [0.25, 0.75]]), 0.1)
    return shapely.box(0, 0, 1, 1) - shapely.box(0.5, 0.5, 1, 1) - shapely.union_all(lakes)


def sizes(options):
    small, large = medians(sampler(), sampler(n=10 * N))
    report(
        "Time a point at 10⁶ / at 10⁵", f"{large:.2f} s, {small:.2f} s", large / small / 10, 0, 1.5
    )
    peak = float(subprocess.check_output([sys.executable, "-c", PEAK_MEMORY]))
    report("Peak memory at 10⁶, GiB", "", peak, 0, 1)


def targets(options):
    vertices = np.random.default_rng(0).random((7500, 2))
    makers = {
        "Torus": (partial(Target.box, (0, 0), (1, 1), periodic=True), 1.3),
        "Concave outline with holes": (partial(Target.polygon, holed()), 3),
        "15,000 triangles": (partial(Target.mesh, vertices, Delaunay(vertices).simplices), 3),
        "Coast": (partial(Target.polygon, rough_ring(2000)), 3),
        "Photograph": (partial(Target.box, (0, 0), (1, 1), density=cloudy(512, 512)), 4),
    }
    for path, limit in [(path, 3) for path in options.coast] + [(p, 4) for p in options.photo]:
        makers[path.rpartition("/")[2]] = partial(ots.read_target, path), limit
    square, *times = medians(sampler(), *(sampler(make) for make, _ in makers.values()))
    for (name, (_, limit)), seconds in zip(makers.items(), times, strict=True):
        report(f"{name} / square", f"{seconds:.2f} s, {square:.2f} s", seconds / square, 0, limit)


def inputs(options):
    images = [cloudy(950, 1263), cloudy(3000, 4000)]
    pairs = {
        "12 / 1.2 megapixels": [partial(Target.box, (0, 0), (4, 3), density=a) for a in images],
        "10⁵ / 10⁴ vertices": [partial(Target.polygon, rough_ring(k)) for k in (10**4, 10**5)],
    }
    for name, makers in pairs.items():
        small, large = medians(*map(sampler, makers))
        report(name, f"{large:.2f} s, {small:.2f} s", large / small, 0, 10)


def workers(options):
    points = np.random.default_rng(0).random((10**6, 2))
    one, two = medians(*(lambda _, w=w: ots.power_diagram(points, workers=w) for w in (1, 2)))
    report("One / two workers, diagram of 10⁶", f"{one:.2f} s, {two:.2f} s", one / two, 1.7)
    one, two = medians(sampler(workers=1), sampler(workers=2))
    report("One / two workers, sample of 10⁵", f"{one:.2f} s, {two:.2f} s", one / two, 1.3)


def main():
    parts = {part.__name__: part for part in (sizes, targets, inputs, workers)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--coast", action="append", default=[], help="a map or outline to add")
    parser.add_argument("--photo", action="append", default=[], help="an image to add")
    options = parser.parse_args()
    print("| Measure | Times | Result | Goal |\n|---|---|---|---|")
    for name in options.parts:
        parts[name](options)
    if misses:
        sys.exit(f"missed: {'; '.join(misses)}")


if __name__ == "__main__":
    main()
