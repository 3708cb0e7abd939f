"""``otsampling stipple``."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from otsampling.cli.options import (
    METHOD,
    PICTURE,
    Count,
    Files,
    Paper,
    Seed,
    Tone,
    Whole,
    chosen_seed,
    given,
    refuse,
)


def stipple(
    image: Path,
    /,
    *,
    n: Count = None,
    seed: Seed = None,
    tone: Tone = Tone(),
    colors: Annotated[str | None, Parameter(group=PICTURE, metavar="cmyk|PEN,PEN")] = None,
    init: Annotated[Path | None, Parameter(group=METHOD, metavar="FILE")] = None,
    iterations: Annotated[Whole, Parameter(group=METHOD)] = None,
    workers: Annotated[Whole, Parameter(group=METHOD)] = None,
    files: Files = Files(),
    paper: Paper = Paper(),
) -> None:
    """Draw a picture in dots, for a screen, a printer or a pen plotter.

    With -n, each dot is sized to give the picture's tone. With --pen, their number is.

    Parameters
    ----------
    image
        A photograph, any other raster image, or an SVG drawing.
    n
        The number of dots, of all colours together.
    seed
        Makes the result repeatable.
    colors
        A layer for each of these pens, as in "black,red,#0088ff", or for those of cmyk.
    init
        Start from the table of an earlier stipple on the same page, such as a film's last frame.
    iterations
        Make exactly this many moves. By default the sampler stops by itself.
    workers
        Threads; by default one a core.
    """
    from otsampling.cli.reporter import Reporter
    from otsampling.cli.stippling import draw, pens_of

    if n is None and paper.pen is None and init is None:
        raise ValueError("give the number of dots with -n, or the width of the pen with --pen")
    pens = pens_of(colors, bool(tone.invert))
    if len(pens) > 1:
        refuse("follows one run, so it cannot go with several --colors", **files.records())
    picture = {"marks": "circles"} | paper.options()
    picture |= {"background": "black"} if tone.invert else {}
    reporter = Reporter(files, picture, [image, init])
    options = given(iterations=iterations, workers=workers)
    draw(reporter, image, tone.tone(), pens, n, init, chosen_seed(seed), options)
