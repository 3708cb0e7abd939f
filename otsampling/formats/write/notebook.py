"""The picture that a notebook shows for a result."""

import base64
import io

from otsampling.formats.write.svg import write_svg
from otsampling.render.compose import compose
from otsampling.render.samples import SamplesLike, as_samples
from otsampling.render.scene import Scene
from otsampling.render.sheet import Sheet, lay_out
from otsampling.render.style import Style

_PIXELS = 480  # along the longer side
_MAX_CELLS = 5000  # any more are under 7 pixels wide, and only enlarge the notebook
_MAX_POLYHEDRA = 200_000  # about as many show as that, and the wait is a few seconds
_MAX_CIRCLES = 20_000  # any more make a browser slow, and take more bytes than a raster


def notebook_svg(result: SamplesLike) -> str:
    """A small picture, whose size stops growing with the number of points."""
    samples = as_samples(result)
    count = sum(map(len, samples.sets))
    style = Style(cells=count <= (_MAX_POLYHEDRA if samples.in_volume else _MAX_CELLS))
    scene = compose(samples, style)._replace(page=None)
    sheet = lay_out(scene, style)
    width, height = (f"{_PIXELS * side / max(sheet.view):.0f}" for side in sheet.view[2:])
    sheet = sheet._replace(width=width, height=height)
    if count > _MAX_CIRCLES or samples.in_volume:  # shaded faces take many bytes as paths
        return _raster(scene, sheet)
    stream = io.BytesIO()
    write_svg(scene, sheet, stream)
    return stream.getvalue().decode()


def _raster(scene: Scene, sheet: Sheet) -> str:
    """An SVG that holds a JPEG, fine enough for a dense screen."""
    from otsampling.render.paint import sheet_image

    stream = io.BytesIO()
    sheet_image(scene, sheet, 2 * _PIXELS).save(stream, "JPEG")
    size = f'width="{sheet.width}" height="{sheet.height}"'
    data = base64.b64encode(stream.getvalue()).decode()
    image = f'<image {size} href="data:image/jpeg;base64,{data}"/>'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{image}</svg>\n'
