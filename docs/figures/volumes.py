"""The cut-away pictures of the page on volumes."""

import numpy as np
from _drawing import save_small
from matplotlib.figure import Figure

import otsampling as ots


def ring(around=48, across=20):
    """A solid torus that lies flat."""
    u, v = np.indices((around, across)).reshape(2, -1)
    turn, tube = np.exp(2j * np.pi * u / around), 1 + 0.5 * np.exp(2j * np.pi * v / across)
    vertices = np.column_stack([turn.real * tube.real, tube.imag, turn.imag * tube.real])
    steps = ((0, 0), (1, 0), (1, 1), (0, 1))
    faces = [(u + i) % around * across + (v + j) % across for i, j in steps]
    return ots.Target.solid(vertices, np.column_stack(faces))


def cut_aways():
    rng, corners = np.random.default_rng(0), ((0, 0, 0), (1, 1, 1))
    periodic, masses = ots.Target.box(*corners, periodic=True), rng.lognormal(0, 1, 600)
    results = (
        ots.sample(600, ots.Target.box(*corners), rng=0),
        ots.sample(600, periodic, masses=masses, rng=0),
        ots.sample(1200, ring(), rng=0),
    )
    figure = Figure((13, 4.2), dpi=100, layout="constrained")
    for result, ax in zip(results, figure.subplots(1, 3, width_ratios=(1, 1, 1.4)), strict=True):
        ots.plot.cells(result, ax, view=(0.7, 0.8, 1))
    save_small(figure, "volumes.png", 64)


if __name__ == "__main__":
    cut_aways()
