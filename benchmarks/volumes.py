"""Time the sampler on solids and densities beside the cube, and measure its memory.

python benchmarks/volumes.py [N]

Times include making the target. The exit status is 1 if a goal is missed.
"""

import resource
import sys
import time

import numpy as np

import otsampling as ots

UNIT = (0, 0, 0), (1, 1, 1)
SOLID_GOAL = 4  # times the cube's time
MEMORY_GOAL = 3  # GiB for a million points


def ring(around=100, across=50):
    """A bumpy torus of 10,000 triangles."""
    i, j = np.indices((around, across)).reshape(2, -1)
    u, v = 2 * np.pi * i / around, 2 * np.pi * j / across
    tube = 0.45 + 0.05 * np.sin(7 * u) * np.cos(3 * v)
    radius = 1 + tube * np.cos(v)
    vertices = np.column_stack([radius * np.cos(u), radius * np.sin(u), tube * np.sin(v)])
    steps = (0, 0), (1, 0), (1, 1), (0, 1)
    return vertices, np.column_stack(
        [(i + a) % around * across + (j + b) % across for a, b in steps]
    )


def bump(x, y, z):
    return 0.05 + np.exp(-((x - 0.4) ** 2 + (y - 0.5) ** 2 + (z - 0.6) ** 2) / 0.05)


TARGETS = {
    "Cube": lambda: ots.Target.box(*UNIT),
    "Periodic cube": lambda: ots.Target.box(*UNIT, periodic=True),
    "Solid": lambda: ots.Target.solid(*ring()),
    "Function": lambda: ots.Target.box(*UNIT, density=bump),
    "64³ voxels": lambda: ots.Target.box(*UNIT, density=bump(*np.indices((64, 64, 64)) / 64)),
}


def main(n=100_000):
    print("| Target | Seconds | CPU seconds | Over the cube's |\n" + "|---" * 4 + "|")
    seconds = {}
    for name, make in TARGETS.items():
        ots.sample(100, make(), rng=0)
        wall, cpu = time.perf_counter(), time.process_time()
        ots.sample(int(n), make(), rng=0)
        seconds[name], cpu = time.perf_counter() - wall, time.process_time() - cpu
        ratio = seconds[name] / seconds["Cube"]
        print(f"| {name} | {seconds[name]:.2f} | {cpu:.2f} | {ratio:.1f} |", flush=True)
    ots.sample(10**6, TARGETS["Cube"](), rng=0)
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 2**30
    print(f"A million points: {peak:.2f} GiB")
    return int(seconds["Solid"] > SOLID_GOAL * seconds["Cube"] or peak > MEMORY_GOAL)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
