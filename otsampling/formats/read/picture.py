"""A photograph or a drawing, as the ink to stipple and the page that it lies on."""

from typing import Any

from otsampling._types import Floats
from otsampling.formats.atomic import PathLike
from otsampling.formats.read.image.density import read_density
from otsampling.formats.read.source import reading
from otsampling.targets.base import Page, Target


def read_picture(path: PathLike, **options: Any) -> tuple[Floats, Target]:
    """(1 or 3, rows, columns) ink as in `read_density`, and the box that it fills, with a page."""
    image = page = None
    with reading(path) as file:
        if file.suffix.lower() in (".svg", ".svgz"):
            from otsampling.formats.read.svg.picture import rendered

            image, page = rendered(file)
    ink = read_density(path, image=image, **options)
    page = page or Page((0, 0, ink.shape[-1], ink.shape[-2]))
    left, top, right, bottom = page.window or page.bounds
    flip = page.bounds[1] + page.bounds[3]
    box = Target.box((left, flip - bottom), (right, flip - top))
    box.page = page
    return ink.reshape(-1, *ink.shape[-2:]), box
