"""Time the inputs of hard.py, as multiples of the unit square's time for the same call and n.

python benchmarks/hard_inputs.py [NAME ...] [--sizes 5000 50000]

Each input takes turns with the square, and the least time of each counts. The exit status is 1 if
a goal is missed. Needs `pip install trimesh`.
"""

import argparse
import sys
import time
from functools import partial

import hard
import numpy as np

import otsampling as ots

TARGETS = hard.PLANAR | hard.SURFACES
ROUNDS = 3
ENOUGH = 5  # seconds, after which a job is not repeated
PATIENCE = 60  # seconds, after which a job is given up at its next iteration
WARM_UP = 200  # points, to compile the kernels and prepare the target


def goal(name, n):
    if name in hard.PLANAR:
        return 6 if n < 50_000 else 4
    if name in hard.SURFACES:
        return 20
    return 5 if name == "to_clusters" else 10


def jobs(name, n):
    """The hard call, and the same call on the square."""
    if name in TARGETS:
        return partial(ots.sample, n, TARGETS[name](), rng=0), partial(ots.sample, n, rng=0)
    plain = hard.uniform(n, np.random.default_rng(0))
    return partial(ots.transport, **hard.TRANSPORTS[name](n)), partial(ots.transport, plain)


def seconds(job):
    """Infinite if the job fails or takes too long."""

    def watch(_):
        if time.perf_counter() - start > PATIENCE:
            raise TimeoutError

    start = time.perf_counter()
    try:
        job(callback=watch)
    except (TimeoutError, ots.ConvergenceError):
        return np.inf
    return time.perf_counter() - start


def measure(name, n):
    """The hard call's seconds, and their ratio to the square's."""
    pair, rounds = jobs(name, n), []
    while len(rounds) < ROUNDS and np.sum(rounds) < ENOUGH:
        rounds.append([seconds(job) for job in pair])
    own, square = np.min(rounds, axis=0)
    return own, own / square


def main(names, sizes):
    print("| Input | Call |", *(f"n = {n:,} | Seconds | Goal |" for n in sizes))
    print("|---" * (2 + 3 * len(sizes)) + "|")
    missed = False
    for name in names:
        for job in jobs(name, WARM_UP):
            seconds(job)
        row = [name, "`sample`" if name in TARGETS else "`transport`"]
        for n in sizes:
            (own, ratio), most = measure(name, n), goal(name, n)
            missed |= ratio > most
            row += [f"{ratio:.1f}×", f"{own:.2f}"] if own < np.inf else ["unfinished", ""]
            row.append(f"{most}×" + ", missed" * bool(ratio > most))
        print("|", " | ".join(row), "|", flush=True)
    return int(missed)


if __name__ == "__main__":
    known = [*TARGETS, *hard.TRANSPORTS]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(known))
    parser.add_argument("--sizes", nargs="+", type=int, default=[5_000, 50_000])
    options = parser.parse_args()
    if unknown := set(options.names) - set(known):
        parser.error(f"no input is named {min(unknown)}; choose from {', '.join(known)}")
    sys.exit(main(options.names or known, options.sizes))
