"""Time small commands, from start to exit, beside the import of the libraries that they need.

python benchmarks/startup.py
"""

import statistics
import subprocess
import sys
import tempfile
import time

IMPORTS = "import numpy, scipy.sparse, shapely, numba"
LIMITS = {"--help": 1.0, "sample -n 1024 -o a.svg": 3.0}
"""The most that a command may take, as a multiple of the import."""
OTHERS = (
    "sample -n 1024 -o a.csv",
    "sample -n 1024 -o a.png",
    "transport a.csv -o b.svg",
    "stipple a.png -n 1024 -o b.svg",
)
ROUNDS = 7


def seconds(arguments, folder):
    start = time.perf_counter()
    subprocess.run([sys.executable, *arguments], cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start


def main():
    lines = [*LIMITS, *OTHERS]
    commands = [["-c", IMPORTS], *(["-m", "otsampling", *line.split()] for line in lines)]
    with tempfile.TemporaryDirectory() as folder:
        # In turns, so that all meet the same load. The first round compiles, and is dropped.
        _, *rounds = [[seconds(each, folder) for each in commands] for _ in range(ROUNDS + 1)]
    reference, *medians = map(statistics.median, zip(*rounds, strict=True))
    ratios = {line: median / reference for line, median in zip(lines, medians, strict=True)}
    print(f"{IMPORTS:<44}{reference:6.2f} s")
    for line, ratio in ratios.items():
        limit = f"  (at most {LIMITS[line]:g}x)" if line in LIMITS else ""
        print(f"otsampling {line:<33}{ratio * reference:6.2f} s {ratio:5.2f}x{limit}")
    if missed := [line for line, limit in LIMITS.items() if ratios[line] > limit]:
        sys.exit(f"too slow: {', '.join(missed)}")


if __name__ == "__main__":
    main()
