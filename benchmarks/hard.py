"""Scattered and concentrated targets, and awkward sites. The benchmark and the tests share them.

A target is made by a function of no arguments. Sites are made by a function of their number and a
generator, and lie in the unit square.
"""

import numpy as np
import shapely
import shapely.affinity
import trimesh
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage, sparse

from otsampling import Target

_WORDS = "a cell holds one share of the ink, quickly judged by exact weights; zero gaps move"


def picture(values):
    """A raster of square pixels, one unit wide."""
    return Target.box((0, 0), (1, len(values) / values.shape[1]), density=values)


def coast():
    """The land above a rough terrain's sea level: a mainland with inlets, and skerries."""
    rng, size = np.random.default_rng(1), 256
    noise = [ndimage.gaussian_filter(rng.normal(size=(size, size)), s) * s**1.3 for s in (1, 3, 9)]
    y, x = np.indices((size, size)) / size
    land = np.argwhere(sum(noise) > 12 * np.abs(y - x**2) - 1.2)
    turned = shapely.affinity.rotate(shapely.union_all(shapely.box(*land.T, *land.T + 1)), 20)
    return Target.polygon(turned.simplify(0.6))


def page(lines):
    """Lines of type, as ink from 0 to 1."""
    sheet, rng = Image.new("L", (36 * lines, 28 * lines + 10)), np.random.default_rng(2)
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(19)
    for line in range(lines):
        words = rng.choice(_WORDS.split(), lines)
        pen.text((8, 6 + 28 * line), " ".join(words), font=font, fill=255)
    return np.asarray(sheet) / 255


def lettering(lines=26):
    return picture(page(lines))


def scan(lines=20):
    """Lettering that is tilted and blurred, on faintly grey paper with specks of dust."""
    rng = np.random.default_rng(3)
    ink = ndimage.gaussian_filter(ndimage.rotate(page(lines), 2, order=1), 0.6)
    paper = np.maximum(rng.normal(0, 0.004, ink.shape), 0)
    return picture(ink + paper + (rng.random(ink.shape) < 2e-4))


def line_art():
    """Thin outlines of triangles and arcs, some of which cross."""
    sheet, rng = Image.new("L", (900, 700)), np.random.default_rng(4)
    pen = ImageDraw.Draw(sheet)
    for x, y, radius, turn in rng.uniform((80, 80, 15, 0), (820, 620, 80, 360), (16, 4)):
        pen.regular_polygon((x, y, radius), 3, turn, outline=255, width=2)
        pen.arc([900 - x - radius, y - radius, 900 - x + radius, y + radius], turn, turn + 270, 255)
    return picture(np.asarray(sheet) / 255)


def maze(rooms=24):
    """The passages of a maze: connected, but neighbours in space are far apart along them."""
    lattice = np.indices((rooms, rooms)).reshape(2, -1).T
    adjacent = np.abs(lattice[:, None] - lattice).sum(axis=2) == 1
    lengths = adjacent * np.random.default_rng(5).uniform(1, 2, adjacent.shape)
    first, second = sparse.csgraph.minimum_spanning_tree(lengths).nonzero()
    passages = shapely.multilinestrings(np.stack([lattice[first], lattice[second]], axis=1))
    return Target.polygon(passages.buffer(0.12, cap_style="square", join_style="mitre"))


def islands(count=250):
    """Hexagons of very different sizes."""
    rng = np.random.default_rng(6)
    radii = 0.07 / count**0.5 * rng.lognormal(0, 0.6, (count, 1))
    corners = rng.random((count, 2)) @ [[1], [0.8j]] + radii * np.exp(1j * np.pi / 3 * np.arange(6))
    hexagons = shapely.polygons(np.stack([corners.real, corners.imag], axis=2))
    return Target.polygon(shapely.union_all(hexagons))


def hot_spot():
    """A sky whose sun holds 95% of the light."""
    y, x = np.indices((400, 800))
    return picture(1.5 - y / 400 + 3e5 * (np.hypot(x - 570, y - 90) < 2.5))


def population(size=400):
    """Log-normal pixels that are correlated over short distances."""
    field = ndimage.gaussian_filter(np.random.default_rng(7).normal(size=(size, size)), 0.7)
    return picture(np.exp(3 * field / field.std()))


def stars(count=400):
    """Single pixels on black, whose brightness follows a power law."""
    values, rng = np.zeros((700, 900)), np.random.default_rng(8)
    values.flat[rng.choice(values.size, count, replace=False)] = rng.random(count) ** -0.7
    return picture(values)


def peaks(count=14):
    """A mixture of narrow Gaussians."""
    rng, (y, x) = np.random.default_rng(9), np.indices((600, 600)) / 600
    bells = rng.uniform((0.05, 0.05, 0.003, 0.2), (0.95, 0.95, 0.015, 1), (count, 4))
    return picture(
        sum(m / s**2 * np.exp(-(np.hypot(x - a, y - b) ** 2) / (2 * s**2)) for a, b, s, m in bells)
    )


def _mesh(parts, build=Target.mesh):
    whole = trimesh.util.concatenate(parts)
    return build(whole.vertices, whole.faces)


def tube():
    """A hollow shaft, whose triangles run its whole length."""
    return _mesh([trimesh.creation.annulus(0.008, 0.015, 1.5, sections=160)])


def _blocks(count, side):
    rng = np.random.default_rng(10)
    places = rng.permutation(np.indices((8, 8, 8)).reshape(3, -1).T)[:count]
    places = (places + rng.uniform(-0.2, 0.2, (count, 3))) / 8
    sizes = side * rng.uniform(0.3, 1, (count, 3))
    return [
        trimesh.creation.box(s).apply_translation(p) for s, p in zip(sizes, places, strict=True)
    ]


def crates(count=250):
    """The faces of many small, separate boxes."""
    return _mesh(_blocks(count, 0.04))


def bricks(count=12):
    """A solid in several parts."""
    return _mesh(_blocks(count, 0.07), Target.solid)


def dashes():
    """An interval whose density is zero between short stretches."""
    rng = np.random.default_rng(11)
    return Target.box([0], [1], density=rng.lognormal(0, 1, 300) * (rng.random(300) < 0.15))


PLANAR = {
    each.__name__: each
    for each in (
        coast,
        lettering,
        scan,
        line_art,
        maze,
        islands,
        hot_spot,
        population,
        stars,
        peaks,
    )
}
SURFACES = {"tube": tube, "crates": crates}


def uniform(n, rng):
    return rng.random((n, 2))


def clusters(n, rng):
    """Twelve clusters of different widths."""
    which = rng.integers(12, size=n)
    widths = rng.uniform(0.004, 0.02, (12, 1))
    return rng.uniform(0.1, 0.9, (12, 2))[which] + widths[which] * rng.normal(size=(n, 2))


def ellipse(n, rng):
    angle = rng.uniform(0, 2 * np.pi, n)
    return 0.5 + np.c_[np.cos(angle), np.sin(angle)] @ [[0.4, 0.15], [-0.1, 0.25]]


def spiral(n, rng):
    along = np.sqrt(rng.uniform(0.01, 1, n))
    angle = 10 * np.pi * along
    return 0.5 + 0.45 * along[:, None] * np.c_[np.cos(angle), np.sin(angle)]


def track(n, rng):
    """A vehicle's positions: steps of one length, and a heading that drifts."""
    heading = rng.normal(0, 4 / n**0.5, n).cumsum()
    path = np.c_[np.cos(heading), np.sin(heading)].cumsum(axis=0)
    return (path - path.min(axis=0)) / max(np.ptp(path, axis=0).max(), 1)


def nearly_straight(n, rng):
    """A line, with its coordinates rounded to seven decimals."""
    along = (np.arange(n) + rng.uniform(0.1, 0.9, n)) / n
    return np.round([0.1, 0.85] + along[:, None] * [0.8, -0.55], 7)


def _to(layout, target=lambda: None):
    return lambda n: {"points": layout(n, np.random.default_rng(0)), "target": target()}


def _uneven_masses(n):
    return _to(uniform)(n) | {"masses": 10 ** np.random.default_rng(1).normal(0, 1.25, n)}


TRANSPORTS = {
    **{f"to_{to.__name__}": _to(to) for to in (clusters, ellipse, spiral, track, nearly_straight)},
    "uneven_masses": _uneven_masses,
    **{f"from_{each.__name__}": _to(uniform, each) for each in (hot_spot, population, peaks)},
}
"""The arguments of `transport`, for n sites."""
