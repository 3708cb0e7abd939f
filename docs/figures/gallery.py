"""The banner of the README, and the pictures of the page on the command line."""

import numpy as np
from _drawing import ROOT, pixels, save_small
from matplotlib.figure import Figure
from scipy.ndimage import gaussian_filter

import otsampling as ots


def lettering(text, width, height):
    """1 within the letters, and 0 round them."""
    figure = Figure((width / 100, height / 100), dpi=100)
    figure.text(0.5, 0.48, text, size=0.36 * height, weight="bold", ha="center", va="center")
    return 1 - np.asarray(pixels(figure).convert("L")) / 255


def banner(width=1600, height=440):
    """Cells of equal mass under a density that spells the name."""
    letters = lettering("otsampling", width, height)
    density = 0.015 + 0.25 * gaussian_filter(letters, 30) + letters
    result = ots.sample(4600, ots.Target.box((0, 0), (width, height), density=density), rng=1)
    figure = Figure((width / 100, height / 100), dpi=100)
    ax = ots.plot.cells(result, figure.add_axes((0, 0, 1, 1)), radius=1.8)
    ax.set(xlim=(1, width - 1), ylim=(1, height - 1))
    ax.set_axis_off()
    save_small(figure, "banner.png", 24)


def lit_ball(x, y):
    """The darkness of a ball that is lit from the upper left."""
    z = np.sqrt(np.maximum(1 - x**2 - y**2, 0))
    return np.where(z > 0, 1.02 - np.maximum(0.7 * z - 0.45 * x + 0.55 * y, 0), 0)


def kinds():
    """What a picture shows on four kinds of target."""
    crescent = ots.read_target(ROOT / "meshes" / "crescent.obj")
    torus = ots.Target.box((0, 0), (1, 1), periodic=True)
    ink = lit_ball(*np.meshgrid(np.linspace(-1, 1, 300), np.linspace(1, -1, 300)))
    ball = ots.Target.box((0, 0), (1, 1), density=ink)
    figure = Figure((13, 3.5), dpi=100, layout="constrained")
    first, second, third, fourth = figure.subplots(1, 4)
    sites = np.random.default_rng(3).random((30, 2))
    ots.plot.cells(ots.transport(sites, crescent), first, barycenters=True, arrows=True)
    ots.plot.cells(ots.sample(150, crescent, rng=0), second)
    ots.plot.cells(ots.sample(40, torus, rng=0), third)
    count = 3000
    ots.plot.points(
        ots.sample(count, ball, rng=0).points, fourth, radius=np.sqrt(ink.mean() / count / np.pi)
    )
    titles = "transport --arrows --barycenters", "sample", "sample --periodic", "sample IMAGE --pen"
    for ax, title in zip(figure.axes, titles, strict=True):
        ax.set_title(title, family="monospace", size=11)
        ax.set_axis_off()
    save_small(figure, "outputs.png", 48)


if __name__ == "__main__":
    banner()
    kinds()
