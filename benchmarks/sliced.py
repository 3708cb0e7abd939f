"""Measure sliced sampling against the reference program of Paulin et al. (2020).

python benchmarks/sliced.py [PYTHON]

That program takes about as long for 1024 points as sdot.quantization does for 16,384, so sdot
stands in for its clock. PYTHON is an interpreter that has sdot; without it no ratio is printed.
The exit status is 1 if a figure misses its target.
"""

import sys
import time

import numpy as np
from peers import Peer
from scipy import stats
from workloads import Workload

import otsampling as ots

COUNT, SEEDS = 1024, range(3)
REFERENCE_ENERGY = {2: 7.37e-6, 4: 3.02e-5, 8: 4.72e-5}
ENERGY_MARGIN, DISCREPANCY, SPEEDUP = 1.02, {4: 1.4e-4}, 8
DIMENSIONS = (2, 4, 8, 20)


def peer_seconds(python):
    peer = Peer(python)
    *_, (seconds, _) = [peer.run(Workload("sample", n, None), 0) for n in (256, 16384)]
    peer.close()
    return seconds


def ball_energy(points):
    """The mean squared gap between the sorted projections and the ball's quantiles."""
    count, dimension = points.shape
    directions = stats.uniform_direction(dimension).rvs(2000, random_state=1)
    exponent = (dimension + 1) / 2
    quantiles = stats.beta(exponent, exponent, -1, 2).ppf((np.arange(count) + 0.5) / count)
    return np.mean((np.sort(directions @ points.T) - quantiles) ** 2)


def random_points(shape, dimension, seed):
    if shape == "cube":
        return np.random.default_rng(seed).random((COUNT, dimension))
    return stats.uniform_direction(dimension + 2).rvs(COUNT, random_state=seed)[:, :dimension]


def timed_sets(shape, dimension):
    """A set for each seed, and the mean seconds for one."""
    start = time.perf_counter()
    sets = [ots.sample_sliced(COUNT, dimension, shape=shape, rng=seed) for seed in SEEDS]
    return sets, (time.perf_counter() - start) / len(SEEDS)


def main():
    ots.sample_sliced(10, 2, rng=0)  # compiles and imports
    peer = peer_seconds(sys.argv[1]) if sys.argv[1:] else None
    if peer:
        print(f"sdot.quantization, n = 16,384: {peer:.2f} s")
    energies = {d: ENERGY_MARGIN * energy for d, energy in REFERENCE_ENERGY.items()}
    verdicts = []

    def marked(met):
        verdicts.append(met)
        return "ok" if met else "MISS"

    for shape, name, measure, limits in (
        ("ball", "sliced energy", ball_energy, energies),
        ("cube", "centred discrepancy", stats.qmc.discrepancy, DISCREPANCY),
    ):
        print(f"\n{COUNT} points in the {shape}: {name}")
        for d in DIMENSIONS:
            sets, seconds = timed_sets(shape, d)
            ours = np.mean([measure(points) for points in sets])
            random = np.mean([measure(random_points(shape, d, seed)) for seed in SEEDS])
            limit = f"≤ {limits[d]:.2e} {marked(ours <= limits[d])}" if d in limits else ""
            line = f"  d = {d:<3} {ours:.2e} {limit:<16} random {random:.1e}  {seconds:.2f} s"
            if peer:
                line += f" {peer / seconds:5.1f}x"
            if peer and d in limits:
                line += f" ≥ {SPEEDUP}x {marked(peer / seconds >= SPEEDUP)}"
            print(line, flush=True)
    return int(not all(verdicts))


if __name__ == "__main__":
    sys.exit(main())
