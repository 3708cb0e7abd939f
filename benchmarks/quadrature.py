"""Measure the plain mean over polished points against its goals.

python benchmarks/quadrature.py

Errors are root mean squares over seeds, at n = 4096. Rows marked "drawn" use integrands with random
parameters, which played no part in choosing the polish's constants. Times are CPU times on one
thread. The exit status is 1 if a figure misses its goal.
"""

import sys
import time

import numpy as np
import shapely
from scipy.spatial import KDTree
from scipy.stats import qmc

import otsampling as ots

COUNT, SEEDS = 4096, range(4)
SQUARE = shapely.box(0, 0, 1, 1)
_TIPS = np.exp(1j * np.pi * np.arange(10) / 5) * np.tile([0.5, 0.2], 5)
STAR = shapely.Polygon(0.5 + np.column_stack([_TIPS.imag, _TIPS.real]))
CRESCENT = shapely.Point(0.5, 0.5).buffer(0.5, 32) - shapely.Point(0.7, 0.5).buffer(0.4, 32)
ELL = SQUARE - shapely.box(0.5, 0.5, 1, 1)
SHAPES = {"square": SQUARE, "star": STAR, "crescent": CRESCENT, "L": ELL}
_MIDDLES = (np.arange(32) + 0.5) / 32
PIXELS = 1.1 + np.sin(7 * _MIDDLES) * np.cos(5 * _MIDDLES[:, None])


def bump(x, y):
    return 1 + 20 * np.exp(-10 * ((x - 0.4) ** 2 + (y - 0.5) ** 2))


def cosine(x, y):
    return np.cos(9 * x + 5 * y)


def gauss(count, pieces=1):
    """A composite Gauss rule on (0, 1)."""
    roots, weights = np.polynomial.legendre.leggauss(count)
    nodes = (np.arange(pieces)[:, None] + (roots + 1) / 2) / pieces
    return nodes.ravel(), np.tile(weights, pieces) / (2 * pieces)


def product(*rules):
    """The tensor product of rules on a line."""
    nodes, weights = (np.meshgrid(*part, indexing="ij") for part in zip(*rules, strict=True))
    return np.stack(nodes, axis=-1).reshape(-1, len(rules)), np.prod(weights, axis=0).ravel()


def triangle_rule(corners, count=30):
    """A rule on (m, 3, d) triangles."""
    (u, v), weights = (part.T for part in product(gauss(count), gauss(count)))
    sides = corners[:, 1:] - corners[:, :1]
    areas = np.linalg.svd(sides, compute_uv=False).prod(axis=1)
    nodes = corners[:, :1] + np.column_stack([u * v, u * (1 - v)]) @ sides
    return nodes.reshape(-1, corners.shape[2]), np.outer(areas, weights * u).ravel()


def polygon_rule(polygon, count=30):
    triangles = shapely.constrained_delaunay_triangles(polygon)
    return triangle_rule(shapely.get_coordinates(triangles).reshape(-1, 4, 2)[:, :3], count)


def sphere_rule(lowest=-1, count=40):
    turns = np.arange(2 * count) * np.pi / count, np.ones(2 * count)
    (share, angle), weights = (part.T for part in product(gauss(count), turns))
    z = lowest + (1 - lowest) * share
    radius = np.sqrt(1 - z * z)
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle), z]), weights


def weighted(rule, density):
    return rule[0], rule[1] * density(*rule[0].T)


def raster_rule(pixels, count=10):
    """On the unit square, with row 0 at the top."""
    rows, columns = pixels.shape
    rule = product(gauss(count, columns), gauss(count, rows))
    return weighted(
        rule, lambda x, y: pixels[((1 - y) * rows).astype(int), (x * columns).astype(int)]
    )


def mean(f, rule):
    return np.sum(rule[1] * f(*rule[0].T)) / rule[1].sum()


def error(sets, integrands, truths):
    pairs = list(zip(integrands, truths, strict=True))
    errors = [f(*points.T).mean() - truth for points in sets for f, truth in pairs]
    return np.sqrt(np.mean(np.abs(errors) ** 2))


def against(sets, integrands, rule):
    return error(sets, integrands, [mean(f, rule) for f in integrands])


def waves(dimension, frequency, seed=1):
    """Cosines of one frequency, with drawn directions and phases."""
    rng = np.random.default_rng(seed)
    vectors = rng.normal(size=(8, dimension))
    vectors *= frequency / np.linalg.norm(vectors, axis=1, keepdims=True)
    pairs = zip(vectors, rng.uniform(0, 2 * np.pi, 8), strict=True)
    return [lambda *x, k=k, phase=phase: np.cos(k @ np.array(x) + phase) for k, phase in pairs]


def exponentials(dimension, total, seed=1):
    """Functions exp(a·x) with drawn a of a given sum, which may be imaginary, and their means."""
    rates = np.random.default_rng(seed).uniform(0.2, 1, (8, dimension))
    rates = total * rates / rates.sum(axis=1, keepdims=True)
    return [lambda *x, a=a: np.exp(a @ np.array(x)) for a in rates], (np.expm1(rates) / rates).prod(
        1
    )


def sobol(dimension):
    return [qmc.Sobol(dimension, rng=seed).random(COUNT) for seed in range(16)]


def spacings(points, area):
    """δ and δ̄."""
    nearest = KDTree(points).query(points, 2)[0][:, 1] / np.sqrt(2 * area / (3**0.5 * len(points)))
    return nearest.min(), nearest.mean()


def timed(make):
    """The polished results, and the share that the polish adds to the time."""
    make(0, True)  # compiles
    seconds, results = {False: [], True: []}, {}
    for seed in SEEDS:
        for polish in (False, True) * 2:
            start = time.process_time()
            results[seed] = make(seed, polish)
            seconds[polish].append(time.process_time() - start)
    fastest = {key: np.reshape(each, (-1, 2)).min(axis=1).sum() for key, each in seconds.items()}
    return list(results.values()), fastest[True] / fastest[False] - 1


def sampled(name, target, plain=False):
    """Yield the goals that every target has, and return the point sets."""
    results, added = timed(
        lambda s, polish: ots.sample(COUNT, target, rng=s, polish=polish, workers=1)
    )
    sets = [result.points for result in results]
    yield f"{name}: lowest degree", min(result.degree for result in results), "≥", 1
    yield f"{name}: added time", added, "≤", 0.3
    if plain:
        least, average = np.transpose([spacings(points, target.area) for points in sets])
        yield f"{name}: δ", least.min(), "≥", 0.70
        yield f"{name}: mean δ", average.mean(), "≥", 0.89
    return sets


def smooth_goals():
    box = (0, 0), (1, 1)
    cases = [(k, ots.Target.polygon(each), polygon_rule(each), 1e-9) for k, each in SHAPES.items()]
    smooth = weighted(polygon_rule(SQUARE, 50), bump)
    cases.append(("smooth density", ots.Target.box(*box, density=bump), smooth, 1e-7))
    cases.append(("raster", ots.Target.box(*box, density=PIXELS), raster_rule(PIXELS), 1e-7))
    for name, target, rule, goal in cases:
        sets = yield from sampled(name, target, target.uniform)
        yield f"{name}: cos(9x + 5y)", against(sets, [cosine], rule), "≤", goal
        yield f"{name}: drawn waves, |k| = 10", against(sets, waves(2, 10), rule), "≤", goal
    sets, rule = (yield from sampled("sphere", ots.Target.sphere(), True)), sphere_rule()
    yield "sphere: exp(x + yz)", against(sets, [lambda x, y, z: np.exp(x + y * z)], rule), "≤", 1e-9
    yield "sphere: drawn waves, |k| = 5", against(sets, waves(3, 5), rule), "≤", 1e-9
    yield from sampled("torus", ots.Target.box(*box, periodic=True))


def rough_goals():
    rng = np.random.default_rng(1)
    centers, radii = rng.uniform(0.35, 0.65, (16, 2)), rng.uniform(0.15, 0.35, 16)

    def around(profile):
        pairs = zip(centers, radii, strict=True)
        return [lambda x, y, c=c, r=r: profile(np.hypot(x - c[0], y - c[1]) / r) for c, r in pairs]

    ridges = [lambda x, y, c=c: np.abs(x - c[0]) + np.abs(y - c[1]) for c in centers]
    families = {
        "drawn discs": (around(lambda r: r < 1), np.pi * radii**2),
        "drawn cones": (around(lambda r: np.maximum(1 - r, 0)), np.pi * radii**2 / 3),
        "drawn kinks along the axes": (ridges, (centers**2 - centers + 0.5).sum(axis=1)),
        "drawn slanted kinks": (
            [lambda x, y, c=c: np.maximum(1 - x / c[0] - y / c[1], 0) for c in 1.5 * centers],
            (1.5 * centers).prod(axis=1) / 6,
        ),
    }
    polished, plain = (
        [ots.sample(COUNT, rng=seed, polish=polish).points for seed in range(8)]
        for polish in (True, False)
    )
    for name, family in families.items():
        ours, theirs, before = (error(sets, *family) for sets in (polished, sobol(2), plain))
        yield f"{name}: error / unpolished", ours / before, "≤", 1.5
        yield f"{name}: error / Sobol", ours / theirs, "≤", 1.5


def high_goals():
    def compared(name, sets, d):
        for label, total in ("exponentials", 2), ("waves", 9j):
            family = exponentials(d, total)
            gain = error(sobol(d), *family) / error(sets, *family)
            yield f"{name}: drawn {label}, Sobol / error", gain, "≥", 10

    sets = yield from sampled("cells in 3-D", ots.Target.box((0, 0, 0), (1, 1, 1)))
    yield from compared("cells in 3-D", sets, 3)
    for d in range(3, 9):
        sets = [ots.sample_sliced(COUNT, d, rng=seed) for seed in SEEDS[:2]]
        yield from compared(f"sliced in {d}-D", sets, d)


def main():
    missed = False
    for goals in smooth_goals, rough_goals, high_goals:
        for name, figure, sign, goal in goals():
            met = figure <= goal if sign == "≤" else figure >= goal
            missed |= not met
            print(f"{name:52}{figure:10.3g} {sign} {goal:<6g}{'ok' if met else 'MISS'}", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
