"""``otsampling stipple``."""

import math
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import otsampling as ots
from otsampling.cli.options import (
    METHOD,
    Count,
    Files,
    Paper,
    Seed,
    Tone,
    Whole,
    chosen_seed,
    given,
)


def stipple(
    image: Path,
    /,
    *,
    n: Count = None,
    seed: Seed = None,
    tone: Tone = Tone(),
    iterations: Annotated[Whole, Parameter(group=METHOD)] = None,
    workers: Annotated[Whole, Parameter(group=METHOD)] = None,
    files: Files = Files(),
    paper: Paper = Paper(),
) -> None:
    """Draw a picture in dots, for a screen, a printer or a pen plotter.

    Give -n or --pen, and the other is chosen so that the ink covers as much as the picture is dark.

    Parameters
    ----------
    image
        A photograph or any other raster image.
    n
        The number of dots.
    seed
        Makes the result repeatable.
    iterations
        Make exactly this many moves. By default the sampler stops by itself.
    workers
        Threads; by default one a core.
    """
    from otsampling._checks import MAX_POINTS
    from otsampling.cli.reporter import Reporter, by_moves
    from otsampling.formats.read.image.density import image_target, read_density

    if n is None and paper.pen is None:
        raise ValueError("give the number of dots with -n, or the width of the pen with --pen")
    reporter = Reporter(files, {"marks": "circles"} | paper.options(), [image])
    darkness = read_density(image, **tone.tone())
    target, ink = image_target(darkness), float(darkness.sum())  # a pixel has area 1

    note = None
    if n is not None and paper.pen is None:
        reporter.picture["radius"] = math.sqrt(ink / (n * math.pi))
    else:
        dots = ink / (math.pi * _pen_radius(target, reporter.picture) ** 2)
        true_count = max(1, round(dots))
        if n is None and true_count > MAX_POINTS:
            raise ValueError(
                f"this pen needs {true_count:,} dots, past the limit of {MAX_POINTS:,}; "
                "use a wider pen or a smaller page, or give -n"
            )
        n = n or true_count
        note = f"ink is {n / dots:.0%} of the picture's tone"
        note += f", which needs -n {true_count}" * (n != true_count)
        note += "; a plotter needs --marks strokes to keep dots this small" * (not paper.marks)

    seed = chosen_seed(seed)
    options = given(iterations=iterations, workers=workers)
    work = partial(ots.sample, n, target, rng=seed, polish=False, **options)
    result = reporter.iterate("Stippling", work, target, by_moves(iterations))
    reporter.write(result, note, f"seed {seed}")


def _pen_radius(target: Any, picture: dict[str, Any]) -> float:
    """Half the pen's width, in pixels of the image."""
    from otsampling.render.scene import Scene
    from otsampling.render.sheet import lay_out
    from otsampling.render.stipple import dot_radius
    from otsampling.render.style import style_of

    style = style_of(**picture)
    assert style.pen is not None
    return dot_radius(style.pen, lay_out(Scene(target.bounds, [], target.page), style))
