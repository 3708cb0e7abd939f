"""PDF out: one page, with no date in it."""

from pathlib import Path

from otsampling.render.compose import picture
from otsampling.render.paint import default_settings, sheet_figure
from otsampling.render.samples import Samples
from otsampling.render.scene import Dots
from otsampling.render.style import Style

_SPECK = 1e-3  # of a dot's radius: a stroke this short is a disc


def write(samples: Samples, path: Path, style: Style) -> None:
    scene, sheet = picture(samples, style)
    # Matplotlib writes one long path far faster than many discs.
    layers = [each.as_strokes(_SPECK) if isinstance(each, Dots) else each for each in scene.layers]
    with default_settings():
        figure = sheet_figure(scene._replace(layers=layers), sheet, pixels=4000)
        figure.savefig(path, format="pdf", metadata={"CreationDate": None})
