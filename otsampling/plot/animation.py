"""A GIF of the weight descent or of the relaxation."""

from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from otsampling.formats.atomic import PathLike, extension, replacing
from otsampling.power.build import power_diagram
from otsampling.render.compose import INK, compose
from otsampling.render.paint import default_settings, sheet_image
from otsampling.render.samples import Samples, as_samples
from otsampling.render.sheet import lay_out
from otsampling.render.stipple import as_stipple
from otsampling.render.style import Style, style_of
from otsampling.solvers.result import Iteration
from otsampling.targets.base import TargetLike, as_target

_THINNING = 1.15  # each frame is this much later than the last: 10,000 iterations make 60 frames
_PIXELS = 720
_CAPTION_PIXELS = 28
_CAPTION_DPI = 64  # a power of two, so that pixels turn into inches and back exactly
_FRAME_MS = 160
_PAUSE_MS = 900  # on the first frame, and twice this on the last
_MAX_CELLS = 20_000  # any more are finer than the pixels


class Animation:
    """A callback for `transport` or `sample` that records their iterations, to save as a GIF.

    Early iterations, which change most, are all kept, and later ones ever more sparsely.

    Parameters
    ----------
    target : Target, optional
        What to draw the points on. By default, the target of the run.

    Examples
    --------
    >>> film = ots.plot.Animation()
    >>> result = ots.sample(100, init="random", callback=film)
    >>> film.save("relaxation.gif")
    """

    def __init__(self, target: TargetLike = None) -> None:
        self._target = None if target is None else as_target(target)
        self._steps: list[Iteration] = []

    def __call__(self, step: Iteration) -> None:
        steps = self._steps
        if len(steps) > 1 and steps[-2].number < steps[-1].number < _THINNING * steps[-2].number:
            steps.pop()  # it was kept only in case it was the last
        steps.append(step)

    def save(self, path: PathLike, **options: Any) -> None:
        """Write the GIF. The options are those of a picture in `save`."""
        extension(path, ["gif"])
        if not self._steps:
            raise ValueError("nothing is recorded yet; pass the Animation to a run as its callback")
        with replacing(path) as draft:
            frames = self._frames(options)
            durations = [_FRAME_MS] * len(frames)
            durations[0], durations[-1] = _PAUSE_MS, 2 * _PAUSE_MS
            frames[0].save(
                draft, save_all=True, append_images=frames[1:], duration=durations, loop=0
            )

    def _frames(self, options: dict[str, Any]) -> list[Image.Image]:
        first, last = self._steps[0].points, self._steps[-1].points
        # Where the sites stand still, the cells are all that there is to watch.
        if len(first) > _MAX_CELLS and not np.array_equal(first, last):
            options = {"cells": False} | options
        style = style_of(**options)
        frames, sheet = [], None
        for step in self._steps:
            scene = compose(self._samples(step, style), style)
            sheet = sheet or lay_out(scene, style)  # that of the first frame serves all
            image = sheet_image(as_stipple(scene, sheet, style, for_pen=False), sheet, _PIXELS)
            frames.append(_captioned(image, step))
        return frames

    def _samples(self, step: Iteration, style: Style) -> Samples:
        target = self._target or step.target
        if style.cells or style.barycenters or style.arrows:
            return as_samples(power_diagram(step.points, step.power_weights, target))
        return as_samples(step.points, target)


@default_settings()
def _captioned(image: Image.Image, step: Iteration) -> Image.Image:
    """The image, above a line that names the iteration."""
    strip = Figure((image.width / _CAPTION_DPI, _CAPTION_PIXELS / _CAPTION_DPI), _CAPTION_DPI)
    caption = f"{step.number:>5}   W₂ {step.wasserstein:<#9.5g}  mass error {step.mass_error:.1e}"
    size = 72 * _CAPTION_PIXELS / _CAPTION_DPI / 2
    strip.text(0.5, 0.5, caption, ha="center", size=size, family="monospace", color=INK)
    canvas = FigureCanvasAgg(strip)
    canvas.draw()
    below = np.asarray(canvas.buffer_rgba())[..., :3]
    picture = Image.fromarray(np.vstack([np.asarray(image), below]))
    return picture.quantize(method=Image.Quantize.FASTOCTREE)
