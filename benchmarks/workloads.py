"""The jobs that both sides of the comparison run. It needs NumPy alone, so that both import it."""

from typing import NamedTuple

import numpy as np

TOL, LLOYD_TOL, LLOYD_MOVES = 1e-6, 1e-2, 50


class Workload(NamedTuple):
    """``goal`` is how many times faster than sdot we must be; None is there to be seen."""

    job: str
    n: int
    goal: float | None
    layout: str = "random"
    density: str | None = None
    dimension: int = 2

    def __str__(self):
        extras = [word for word in (self.layout, self.density) if word not in ("random", None)]
        return ", ".join([self.job, *extras, *["cube"] * (self.dimension == 3)])

    def sites(self, seed):
        rng = np.random.default_rng(seed)
        points = rng.random((self.n, self.dimension))
        if self.layout == "squeezed":
            return points / 10
        if self.layout == "normal":
            return 0.5 + 0.12 * rng.normal(size=points.shape).clip(-4, 4)
        return points

    def image(self):
        """Values by [x, y], with y up."""
        if self.density is None:
            return None
        x, y = (np.indices((256, 256)) + 0.5) / 256
        if self.density == "waves":
            return 1.1 + np.sin(17 * x * y + 5 * x) * np.cos(9 * y)
        first, second = (x - 0.3) ** 2 + (y - 0.35) ** 2, (x - 0.7) ** 2 + (y - 0.7) ** 2
        return 0.05 + np.exp(-first / 0.02) + 0.7 * np.exp(-second / 0.045)


WORKLOADS = [
    Workload("diagram", 10**5, 3),
    Workload("diagram", 10**6, 2),
    Workload("solve", 10**3, 13),
    Workload("solve", 10**4, 3),
    Workload("solve", 10**5, 3),
    Workload("solve", 10**6, 4),
    Workload("solve", 10**4, 8, layout="squeezed"),
    Workload("solve", 10**5, 4, density="bumps"),
    Workload("lloyd", 16384, 25),
    Workload("sample", 1024, 100),
    Workload("sample", 16384, 30),
    # Further sizes and shapes, with no goal to tune toward.
    Workload("diagram", 300_000, None, layout="normal"),
    Workload("solve", 30_000, None, layout="normal"),
    Workload("solve", 30_000, None, density="waves"),
    Workload("sample", 5000, None),
    # The unit cube.
    Workload("diagram", 10**5, 3, dimension=3),
    Workload("solve", 10**3, 5, dimension=3),
    Workload("solve", 10**4, 4, dimension=3),
    Workload("solve", 10**5, 4, dimension=3),
    Workload("sample", 4096, 30, dimension=3),
]
