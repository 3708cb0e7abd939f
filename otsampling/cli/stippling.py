"""The steps of ``otsampling stipple``: inks, counts, points, sizes and files."""

import math
from collections.abc import Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, cast

import numpy as np

from otsampling._checks import MAX_POINTS, within_limit
from otsampling._types import Floats, Indices
from otsampling.cli.reporter import Reporter, by_moves
from otsampling.formats.read.picture import read_picture
from otsampling.render import halftone
from otsampling.render.colors import channels, hex_color
from otsampling.render.pen_order import pen_order
from otsampling.render.scene import Bounds, Scene
from otsampling.render.separation import separated
from otsampling.render.sheet import Sheet, lay_out
from otsampling.render.stipple import dot_radius
from otsampling.render.style import style_of
from otsampling.render.tone import linear
from otsampling.samplers.sample import sample, sample_points
from otsampling.targets.base import Target

_CMYK = "cyan,magenta,yellow,black"
_MAX_PENS = 16  # the separation's time grows as the square of their number
_ENOUGH = 0.98  # of the dots that the tone needs: from here on, it is left as it is


def pens_of(colors: str | None, invert: bool) -> dict[str, str]:
    """Each pen's name and its #rrggbb."""
    if colors is None:
        return {}
    names = [name.strip() for name in (_CMYK if colors.lower() == "cmyk" else colors).split(",")]
    within_limit("the number of --colors", len(names), _MAX_PENS)
    pens = {name: hex_color("each of --colors", name) for name in names}
    if len(set(pens.values())) < len(names):
        raise ValueError("--colors has one colour twice; name each pen once")
    if (paper := "#000000" if invert else "#ffffff") in pens.values():
        remedy = "leave out that pen, or --invert" if invert else "leave it out, or give --invert"
        raise ValueError(f"a pen of {paper} does not show on paper of that colour; {remedy}")
    return pens


def draw(
    reporter: Reporter,
    image: Path,
    tone: Mapping[str, Any],
    pens: Mapping[str, str],
    n: int | None,
    init: Path | None,
    seed: int,
    options: Mapping[str, Any],
) -> None:
    """Stipple a picture, and write the files."""
    style = style_of(**reporter.picture)
    ink, box = read_picture(image, colors=len(pens) > 1, **tone)
    sheet = lay_out(Scene(cast(Bounds, box.bounds), [], box.page), style)
    if style.dpi and any(path.suffix.lower() == ".png" for path in reporter.files.output):
        sheet.pixels(style.dpi)
    starts = _starts(init, sheet, box, len(pens)) if init else [np.empty((0, 2))] * (len(pens) or 1)
    radius = dot_radius(style.pen, sheet) if style.pen else None
    if n is None and radius is None:
        n = sum(map(len, starts))

    fitting = box.area / (math.pi * radius**2) if radius else 0  # as many dots as fill the box
    within_limit("n", n or 1, MAX_POINTS)
    ink = halftone.reduced(ink, n or max(1, round(fitting * float(ink.mean()))))
    inks = _inks(pens, bool(tone.get("invert")))
    covers, note = _covers(ink, inks), None
    if radius:
        n, covers, note = _for_pen(covers, inks, fitting, n)
        note += "; a plotter needs --marks strokes to keep dots this small" * (
            style.marks != "strokes"
        )
    elif style.marks == "strokes":  # all from one pen
        radius = math.sqrt(box.area * float(covers.sum(axis=0).mean()) / ((n or 1) * math.pi))
    counts = _shares(n or 1, covers if radius else halftone.dot_density(covers))

    sets, radii, result = [], [], None
    rng = np.random.default_rng(seed)
    for cover, count, start in zip(covers, counts.tolist(), starts, strict=True):
        if not count:
            sets.append(np.empty((0, 2)))
            continue
        dots = None if radius else halftone.free_dots(cover, count)
        result = _relaxed(
            reporter, box, dots.density if dots else cover, count, start, rng, options
        )
        sets.append(getattr(result, "points", result))
        radii.append(_radii(dots, sets[-1], box) if dots else np.full(count, radius))

    each = np.concatenate(radii)
    reporter.picture |= {} if style.pen else {"radius": radius or each}
    reporter.picture |= {"color": list(pens.values())} if pens else {}
    notes = [", ".join(map("{} {:,}".format, pens, counts)), note, f"seed {seed}"]
    table = cache(partial(_table, sets, each, sheet, pens))
    reporter.write(_named(sets, pens), *notes, target=box, run=result, table=table)


def _inks(pens: Mapping[str, str], invert: bool) -> Floats:
    """How far each pen is from the paper in red, green and blue. A single pen counts as full."""
    if len(pens) < 2:
        return np.ones((1, 3))
    lights = linear(channels(list(pens.values())))
    return lights if invert else 1 - lights


def _covers(ink: Floats, inks: Floats) -> Floats:
    """The share of the paper that each pen should cover. A single pen draws the picture's tone."""
    if len(inks) < 2:
        return ink
    covers = separated(np.broadcast_to(ink, (3, *ink.shape[1:])), inks)
    if not covers.any():
        raise ValueError("these --colors can draw nothing of the picture; add a darker pen")
    return covers


def _for_pen(
    covers: Floats, inks: Floats, fitting: float, n: int | None
) -> tuple[int, Floats, str]:
    """The number of dots, the covers that suit it, and a note on the tone."""
    total = covers.sum(axis=0)
    dots = fitting * float(total.mean(dtype=float))
    needed = max(1, round(dots))
    if n is None and needed > MAX_POINTS:
        raise ValueError(
            f"this pen needs {needed:,} dots, past the limit of {MAX_POINTS:,}; "
            "use a wider pen or a smaller page, or give -n"
        )
    n = n or needed
    note = f"ink is {n / dots:.0%} of the picture's tone"
    note += f", which needs -n {needed}" * (n != needed)
    if n < _ENOUGH * needed:
        covers = halftone.sparse_covers(covers, inks.mean(axis=1), n / dots, n)
        note += ", so the contrast is raised"
    return n, covers, note


def _shares(n: int, densities: Floats) -> Indices:
    """The dots of each pen, in proportion to its density."""
    sums = np.cumsum(densities.sum(axis=(1, 2), dtype=float))
    return np.diff(np.rint(n * sums / sums[-1]).astype(int), prepend=0)


def _relaxed(
    reporter: Reporter,
    box: Target,
    density: Floats,
    count: int,
    start: Floats,
    rng: np.random.Generator,
    options: Mapping[str, Any],
) -> Any:
    """The dots of one pen, as points, or as a result if the run is to be recorded."""
    target = Target.box(box.bounds[:2], box.bounds[2:], density=density)
    target.page = box.page
    # A table is in drawing order, so even steps through it drop or repeat dots evenly.
    init = start[np.arange(count) * len(start) // count] if len(start) else None
    sampler: Any = sample if reporter.files.records() else sample_points
    work = partial(sampler, count, target, rng=rng, init=init, polish=False, **options)
    return reporter.iterate("Stippling", work, target, by_moves(options.get("iterations")))


def _radii(dots: halftone.Halftone, points: Floats, box: Target) -> Floats:
    left, bottom, right, top = box.bounds
    pixel = np.divide((right - left, bottom - top), dots.area.shape[::-1])
    return dots.radii((points - (left, top)) / pixel, len(points)) * math.sqrt(-pixel.prod())


def _named(sets: Sequence[Floats], pens: Mapping[str, str]) -> Any:
    return dict(zip(pens, sets, strict=True)) if pens else sets[0]


def _table(
    sets: Sequence[Floats], radii: Floats, sheet: Sheet, pens: Mapping[str, str]
) -> tuple[Any, Floats]:
    """The dots and their radii as an SVG file has them: on the sheet, and in drawing order."""
    orders = [pen_order(points) for points in sets]
    firsts = np.cumsum([0, *map(len, sets[:-1])])
    rows = np.concatenate([first + order for first, order in zip(firsts, orders, strict=True)])
    placed = [sheet.place(points[order]) for points, order in zip(sets, orders, strict=True)]
    return _named(placed, pens), radii[rows] * sheet.scale


def _starts(path: Path, sheet: Sheet, box: Target, pens: int) -> list[Floats]:
    """Each pen's dots in the table of an earlier stipple."""
    from otsampling.formats.read.points import read_table

    table = read_table(path, columns=["x", "y", "class"]) if pens > 1 else read_table(path, 2)
    points = table.points[:, :2]
    # A table with masses is from `sample`, and so in the picture's own coordinates.
    points = sheet.unplace(points) if table.masses is None else points[pen_order(points)]
    lower, upper = np.reshape(box.bounds, (2, 2))
    if (np.abs(points - (lower + upper) / 2) > 0.501 * (upper - lower)).any():
        raise ValueError(
            f"{path}: some of its dots lie off the picture; give the --page, --width, --margin and "
            "--pen that it was made with"
        )
    pen = table.points[:, 2] if pens > 1 else np.zeros(len(points))
    if not np.isin(pen, range(pens or 1)).all():
        raise ValueError(
            f"{path}: it has more than {pens} pens; give the --colors that it was made with"
        )
    return [points[pen == number] for number in range(pens or 1)]
