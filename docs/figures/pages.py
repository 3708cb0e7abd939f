"""The figures of the tutorial, and of the pages on integration, surfaces and performance."""

from timeit import repeat

import numpy as np
from _drawing import ROOT, save_small
from matplotlib.figure import Figure

import otsampling as ots
from otsampling.integration.integrands import named_integrand


def tutorial():
    crescent = ots.read_target(ROOT / "meshes" / "crescent.obj")
    sites = np.random.default_rng(0).random((256, 2))
    descent = ots.transport(sites, crescent, solver="gradient")
    relaxed = ots.sample(256, crescent, init=sites, solver="gradient", iterations=20)
    figure = Figure((12, 7.2), dpi=100, layout="constrained")
    axes = figure.subplot_mosaic("abc;dfe", height_ratios=[4, 3])
    ots.plot.cells(ots.power_diagram(sites, None, crescent), axes["a"])
    ots.plot.cells(descent, axes["b"], arrows=True)
    ots.plot.cells(relaxed, axes["c"])
    ots.plot.history(descent, axes["d"])
    ots.plot.history(relaxed, axes["e"], curve="wasserstein")
    for solver, line in ("gradient", "-"), ("newton", "o-"), ("multiscale", "x--"):
        errors = ots.transport(sites, crescent, solver=solver).history.l1_error
        axes["f"].semilogy(errors, line, markersize=5, label=f"{solver}, {len(errors) - 1} steps")
    axes["f"].set(xlim=(-1, 30), xlabel="iteration", ylabel="summed mass error")
    axes["f"].legend(loc="lower right")
    titles = "No weights", "Equal areas", "After 20 moves"
    titles += "Gradient descent", "Lloyd moves", "Three solvers"
    for key, title in zip("abcdef", titles, strict=True):
        axes[key].set_title(title)
    for key in "abc":
        axes[key].set_axis_off()
    save_small(figure, "tutorial.png")


def integration():
    square = ots.Target.box((0, 0), (1, 1))
    figure = Figure((11, 4), dpi=100, layout="constrained")
    for ax, name in zip(figure.subplots(1, 2), ("gaussian", "disc"), strict=True):
        study = ots.convergence(named_integrand(name, square), rng=0)
        ots.plot.convergence(study, ax).set_title(f"{name} integrand")
    save_small(figure, "integration.png")


def trefoil(rings=240, sides=24):
    """A tube round a knot."""
    t = np.linspace(0, 2 * np.pi, rings, endpoint=False)
    core = np.c_[np.sin(t) + 2 * np.sin(2 * t), np.cos(t) - 2 * np.cos(2 * t), -np.sin(3 * t)]
    along = np.roll(core, -1, axis=0) - np.roll(core, 1, axis=0)
    out = np.cross(along, (0, 0, 1))
    frame = np.stack([out, np.cross(along, out)], axis=1)
    frame /= np.linalg.norm(frame, axis=2, keepdims=True)
    turn = np.linspace(0, 2 * np.pi, sides, endpoint=False)
    vertices = core[:, None] + 0.52 * np.c_[np.cos(turn), np.sin(turn)] @ frame
    index = np.arange(rings * sides).reshape(rings, sides)
    faces = [np.roll(index, step, (0, 1)).ravel() for step in ((0, 0), (0, 1), (1, 1), (1, 0))]
    return ots.Target.mesh(vertices.reshape(-1, 3), np.transpose(faces))


def surfaces():
    figure = Figure((10, 4.6), dpi=100, layout="constrained")
    left, right = figure.subplots(1, 2)
    ots.plot.cells(ots.sample(1200, trefoil(), rng=0), left, view=(0.2, 0.3, 1)).set_axis_off()
    bands = ots.Target.sphere(density=lambda x, y, z: 0.15 + np.cos(4 * z) ** 4)
    ots.plot.cells(ots.sample(1200, bands, rng=0), right).set_axis_off()
    save_small(figure, "surfaces.png")


def performance():
    jobs = {
        "sample": lambda points: ots.sample(len(points), rng=0),
        "transport": ots.transport,
        "power_diagram": ots.power_diagram,
    }
    sizes = np.geomspace(100, 10**6, 9).round().astype(int)
    figure = Figure((7, 4.2), dpi=100, layout="constrained")
    ax = figure.subplots()
    for name, job in jobs.items():
        sets = (np.random.default_rng(0).random((n, 2)) for n in sizes)
        runs = [repeat(lambda j=job, p=p: j(p), number=1, repeat=2) for p in sets]
        ax.loglog(sizes, np.min(runs, axis=1), "o-", label=name)
    ax.set(xlabel="points on the unit square", ylabel="seconds")
    ax.grid(alpha=0.3)
    ax.legend()
    save_small(figure, "performance.png")


if __name__ == "__main__":
    for draw in tutorial, integration, surfaces, performance:
        draw()
