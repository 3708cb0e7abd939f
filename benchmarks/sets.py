"""Measure progressive points and classes on the torus, beside the usual alternatives.

python benchmarks/sets.py [N]

Each figure is the worst over three seeds and, for prefixes, over sizes from 32 to N. Times are of
the CPU, on one thread. The exit status is 1 if one of our figures misses its target.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import shapely
from scipy.spatial import KDTree
from scipy.stats import qmc

import otsampling as ots

TORUS = ots.Target.box((0, 0), (1, 1), periodic=True)
SEEDS, PREFIXES, FEATURES = range(3), 60, 3000
BEST_OF = 32  # candidates for each point of Mitchell's algorithm


def measures(points):
    """n·W₂², δ̄ and δ."""
    count = len(points)
    spacings = KDTree(points, boxsize=1).query(points, [2])[0] / (2 / 3**0.5 / count) ** 0.5
    energy = count * ots.transport(points, TORUS, tol=1e-3).wasserstein ** 2
    return energy, spacings.mean(), spacings.min()


def timed(work, *arguments, **options):
    start = time.process_time()
    return work(*arguments, **options), time.process_time() - start


def progressive(n, seed):
    return ots.sample(n, TORUS, rng=seed, progressive=True, workers=1).points


def plain(n, seed):
    return ots.sample(n, TORUS, rng=seed, workers=1).points


def sobol(n, seed):
    return qmc.Sobol(2, rng=seed).random_base2((n - 1).bit_length())[:n]


def best_candidate(n, seed):
    candidates = np.random.default_rng(seed).random((n, BEST_OF, 2))
    points = candidates[:, 0].copy()
    for k in range(1, n):
        gaps = KDTree(points[:k], boxsize=1).query(candidates[k])[0]
        points[k] = candidates[k, gaps.argmax()]
    return points


def classes(n, seed):
    return [each.points for each in ots.sample_classes([n] * 3, TORUS, rng=seed, workers=1)]


def independent(n, seed):
    return [plain(n, 3 * seed + k) for k in range(3)]


def row(label, sets, seconds=None, bounds=None):
    """Print the worst figures of some sets, and return whether they miss the bounds."""
    energy, mean, least = np.transpose([measures(each) for each in sets])
    figures = energy.max(), mean.min(), least.min()
    line = f"{label:<30}{figures[0]:8.4f}{figures[1]:8.3f}{figures[2]:8.3f}"
    line += " " * 9 if seconds is None else f"{1000 * min(seconds):9.0f}"
    missed = bool(bounds) and not (
        figures[0] <= bounds[0] and figures[1] >= bounds[1] and figures[2] >= bounds[2]
    )
    if bounds:
        line += "   ≤ {}, ≥ {}, ≥ {}: ".format(*bounds) + ("MISS" if missed else "ok")
    print(line.rstrip(), flush=True)
    return missed


def dot_map(folder):
    """The seconds to sample small twelve-sided features in degrees, and to save their dots."""
    rng, features = np.random.default_rng(0), []
    for k in range(FEATURES):
        outline = shapely.Point(5 + k % 55 / 100, 45 + k // 55 / 100).buffer(0.004, 3)
        counts = dict(zip("abc", rng.integers([30, 15, 6]).tolist(), strict=True))
        geometry = outline.__geo_interface__
        features.append({"type": "Feature", "properties": counts, "geometry": geometry})
    path = folder / "map.geojson"
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    ots.sample_features(path, "a", where={"a": 7}, rng=0)  # compiles and imports
    dots, seconds = timed(ots.sample_features, path, "a", rng=0, workers=1)
    seconds += timed(ots.save, dots, folder / "dots.geojson", cells=False)[1]
    three = timed(ots.sample_features, path, ["a", "b", "c"], rng=0, workers=1)[1]
    print(f"\n{FEATURES:,} features: {seconds:.1f} s for one count, {three:.1f} s for three")
    return seconds


def main(n=2048):
    progressive(64, 0), plain(64, 0)  # compiles and imports
    sizes, misses, times = np.unique(np.geomspace(32, n, PREFIXES).round().astype(int)), 0, {}
    print(f"{f'n = {n:,}':<30}{'n·W₂²':>8}{'mean δ':>8}{'δ':>8}{'ms':>9}")
    for sampler in progressive, plain, sobol, best_candidate:
        sets, times[sampler] = zip(*(timed(sampler, n, seed) for seed in SEEDS), strict=True)
        name, ours = sampler.__name__.replace("_", " "), sampler is progressive
        prefixes = [each[:k] for each in sets for k in sizes]
        misses += row(f"{name}, prefixes", prefixes, None, ours and (0.21, 0.78, 0.55))
        misses += row(f"{name}, whole", sets, times[sampler], ours and (0.185, 0.78, 0.55))
    for sampler in classes, independent:
        runs, seconds = zip(*(timed(sampler, n // 2, seed) for seed in SEEDS), strict=True)
        name, bounds = sampler.__name__, sampler is classes and (0.17, 0.85, 0.6)
        misses += row(f"{name}, each of 3", [each for run in runs for each in run], None, bounds)
        misses += row(f"{name}, union", map(np.concatenate, runs), seconds, bounds)
    slowdown = min(times[progressive]) / min(times[plain])
    print(f"\nprogressive points take {slowdown:.1f} times as long as plain ones; the target is 8")
    with tempfile.TemporaryDirectory() as folder:
        misses += (slowdown > 8) + (dot_map(Path(folder)) > 10)
    print(f"\n{misses} targets missed")
    return int(misses > 0)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
