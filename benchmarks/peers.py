"""Time diagrams, solves and samplers beside sdot, and check that both sides were accurate.

python benchmarks/peers.py PYTHON_WITH_SDOT [ROW ...]

The two sides take turns, on three seeds. The exit status is 1 if a median ratio misses its goal.
"""

import pickle
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from workloads import LLOYD_MOVES, LLOYD_TOL, TOL, WORKLOADS

import otsampling as ots

SEEDS = range(3)
PAUSE = 0.2  # seconds for the other side's threads to fall asleep
WARM_UP = 20_000  # the most sites in the untimed run that compiles a job


class Peer:
    """An sdot process that waits for work."""

    def __init__(self, python):
        command = [python, str(Path(__file__).with_name("sdot_side.py"))]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def run(self, workload, seed):
        """The seconds taken, and the masses, weights or points found."""
        pickle.dump((workload, seed), self._process.stdin)
        self._process.stdin.flush()
        seconds, answer = pickle.load(self._process.stdout)
        return seconds, np.frombuffer(answer)

    def close(self):
        self._process.communicate()


def run(workload, seed):
    """The seconds that we take, with making the target, and our result."""
    points, image = workload.sites(seed), workload.image()
    start = time.perf_counter()
    corners = [0] * workload.dimension, [1] * workload.dimension
    target = ots.Target.box(*corners, density=None if image is None else image.T[::-1])
    if workload.job == "diagram":
        result = ots.power_diagram(points, None, target)
    elif workload.job == "solve":
        result = ots.transport(points, target, tol=TOL)
    elif workload.job == "lloyd":
        options = {"method": "lloyd", "iterations": LLOYD_MOVES, "tol": LLOYD_TOL}
        result = ots.sample(workload.n, target, init=points, **options)
    else:
        result = ots.sample(workload.n, target, rng=seed)
    result.masses, result.barycenters  # noqa: B018  (they are made on demand)
    return time.perf_counter() - start, result


def disagreement(workload, ours, theirs):
    """What is wrong with the two answers, if anything."""
    n = workload.n
    if workload.job == "diagram":
        return None if np.allclose(ours.masses, theirs, rtol=1e-6, atol=0) else "masses differ"
    if workload.job == "solve":
        # Their weights in our diagram: each side vouches for the other.
        their_masses = ots.power_diagram(ours.points, theirs, ours.target).masses
        errors = [np.abs(n * masses - 1).max() for masses in (ours.masses, their_masses)]
        return None if max(errors) <= 1.01 * TOL else "mass errors {:.1e}, {:.1e}".format(*errors)
    d = workload.dimension
    energy, their_energy = (
        n ** (2 / d) * ots.transport(points, ours.target).wasserstein ** 2
        for points in (ours.points, theirs.reshape(n, d))
    )
    slack = 1.001 if workload.job == "lloyd" else 1  # loose solves part the two paths a little
    return None if energy <= slack * their_energy else f"energy {energy:.5f} > {their_energy:.5f}"


def compare(workload, peer):
    """Print one row of the table, and return whether it holds."""
    small = workload._replace(n=min(workload.n, WARM_UP))
    peer.run(small, 0), run(small, 0)
    times, faults = [], []
    for seed in SEEDS:
        time.sleep(PAUSE)
        their_seconds, theirs = peer.run(workload, seed)
        time.sleep(PAUSE)
        seconds, ours = run(workload, seed)
        times.append((their_seconds, seconds, their_seconds / seconds))
        faults += filter(None, [disagreement(workload, ours, theirs)])
        del ours
    theirs, ours, ratio = np.median(times, axis=0)
    lowest, *_, highest = sorted(row[2] for row in times)
    if workload.goal and ratio < workload.goal:
        faults.append("too slow")
    goal = f"{workload.goal}×" if workload.goal else ""
    print(
        f"| {workload} | {workload.n:,} | {theirs:.3g} | {ours:.3g} | {ratio:.1f}× "
        f"| {lowest:.1f} to {highest:.1f} | {goal} | {'; '.join(faults)}".rstrip(),
        flush=True,
    )
    return not faults


def main(python, *rows):
    peer = Peer(python)
    print("| Workload | n | sdot, s | Ours, s | Ratio | Spread | Goal |\n" + "|---" * 7 + "|")
    held = [compare(WORKLOADS[int(row)], peer) for row in rows or range(len(WORKLOADS))]
    peer.close()
    return int(not all(held))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
