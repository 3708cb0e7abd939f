"""PNG out, with as many pixels as the dots need."""

from pathlib import Path

import numpy as np

from otsampling.render.compose import picture
from otsampling.render.paint import COMPRESSION, sheet_image
from otsampling.render.samples import Samples
from otsampling.render.style import Style

_PIXELS = (1200, 4000)  # the range of a PNG's longer side
_DOT_PIXELS = 3  # the diameter under which a dot is blurred


def write(samples: Samples, path: Path, style: Style) -> None:
    scene, sheet = picture(samples, style, for_pen=False)
    wanted = _DOT_PIXELS * max(sheet.view[2:]) / (scene.dot_size * sheet.scale)
    pixels = sheet.pixels(style.dpi) if style.dpi else np.clip(wanted, *_PIXELS)
    image = sheet_image(scene, sheet, pixels)
    dpi = (style.dpi, style.dpi) if style.dpi else image.info["dpi"]
    image.save(path, "PNG", dpi=dpi, compress_level=COMPRESSION)
