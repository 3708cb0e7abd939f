"""One time step of a particle scheme, solved from the step before and from nothing."""

import time
from functools import partial

import numpy as np

import otsampling as ots

COUNT, STEP, REPEATS = 20_000, 0.002, 7


def vortex(points):
    x, y = np.pi * points.T
    return np.column_stack([np.sin(x) * np.cos(y), -np.cos(x) * np.sin(y)])


def main():
    square = ots.Target.box((0, 0), (1, 1))
    waves = ots.Target.box((0, 0), (1, 1), density=lambda x, y: 1.2 + np.sin(9 * x) * np.sin(7 * y))
    scattered = np.random.default_rng(0).random((COUNT, 2))
    cases = {
        "Relaxed, square": (ots.sample(COUNT, square, rng=0).points, square),
        "Random, square": (scattered, square),
        "Random, under a density": (scattered, waves),
        "In a tenth of the square's width": (scattered / 10, square),
    }
    print("| Particles | Cold, ms | Steps | Warm, ms | Steps | Ratio |\n|---|---|---|---|---|---|")
    for name, (points, target) in cases.items():
        solve = partial(ots.transport, points + STEP * vortex(points), target, workers=1)
        starts, seconds, steps = (None, ots.transport(points, target)), [np.inf] * 2, [0, 0]
        for turn in list(range(2)) * REPEATS:
            began = time.process_time()
            steps[turn] = len(solve(start=starts[turn]).history) - 1
            seconds[turn] = min(seconds[turn], time.process_time() - began)
        cold, warm = 1000 * np.array(seconds)
        print(f"| {name} | {cold:.0f} | {steps[0]} | {warm:.0f} | {steps[1]} | {cold / warm:.1f} |")


if __name__ == "__main__":
    main()
