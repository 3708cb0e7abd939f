"""SVG out: one named group for each layer, one element for each site or cell."""

import html
import math
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from otsampling._threads import spans
from otsampling._types import Floats, Indices
from otsampling.formats.write.digits import ROWS_AT_ONCE, runs, texts
from otsampling.render.compose import picture
from otsampling.render.samples import Samples
from otsampling.render.scene import Dots, Scene, Shapes
from otsampling.render.sheet import Sheet
from otsampling.render.style import Style


def write(samples: Samples, path: Path, style: Style) -> None:
    with path.open("wb") as stream:
        write_svg(*picture(samples, style), stream)


def write_svg(scene: Scene, sheet: Sheet, stream: BinaryIO) -> None:
    """Write a scene as an SVG document."""
    stream.write(
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{html.escape(sheet.width)}" '
        f'height="{html.escape(sheet.height)}" {_view(sheet)}{_canvas(scene)}\n'.encode()
    )
    decimals = _decimals(scene, sheet)
    for layer in scene.layers:
        stream.write(_group(layer, scene.blend).encode())
        if isinstance(layer, Dots):
            stream.writelines(_dots(layer, sheet, decimals))
        else:
            stream.writelines(_shapes(layer, sheet, decimals))
        stream.write(b"</g>\n")
    stream.write(b"</svg>\n")


def _canvas(scene: Scene) -> str:
    """The end of the root's tag. A background is no rectangle, which a plotter would trace."""
    has_layers = any(layer.label for layer in scene.layers)
    text = ' xmlns:inkscape="http://www.inkscape.org/namespaces/inkscape"' * has_layers
    if scene.background == "#ffffff":
        return text + ">"
    return (
        f'{text} style="background-color:{scene.background}">\n<sodipodi:namedview xmlns:sodipodi='
        f'"http://sodipodi.sourceforge.net/DTD/sodipodi-0.dtd" pagecolor="{scene.background}"/>'
    )


def _group(layer: Dots | Shapes, blend: str | None) -> str:
    """The start of a layer's tag. A class is a layer to Inkscape and vpype."""
    text = f'<g id="{layer.name}"'
    if layer.label:
        label = "".join(letter if letter.isprintable() else " " for letter in layer.label)
        text += f' inkscape:groupmode="layer" inkscape:label="{html.escape(label)}"'
        text += f' style="mix-blend-mode:{blend}"' if blend else ""
    return text


def _view(sheet: Sheet) -> str:
    """An overlay repeats its source's attributes, so that the two agree in a frame of any shape."""
    view, aspect = sheet.view, ""
    if sheet.page:
        left, top, right, bottom = sheet.page.bounds
        view = (left, top, right - left, bottom - top)
        if sheet.page.aspect:
            aspect = f' preserveAspectRatio="{html.escape(sheet.page.aspect)}"'
    return f'viewBox="{" ".join(f"{value:.15g}" for value in view)}"{aspect}'


def _decimals(scene: Scene, sheet: Sheet) -> int:
    """Enough to resolve 10⁻⁵ of the sheet, and a hundredth of a dot."""
    step = min(max(sheet.view[2:]) / 1e5, scene.dot_size * sheet.scale / 100)
    return math.ceil(-math.log10(step))


def _dots(layer: Dots, sheet: Sheet, decimals: int) -> Iterator[bytes]:
    yield f' fill="{layer.color}">\n'.encode()
    radii = layer.radius * sheet.scale
    radius = "%b" if isinstance(radii, np.ndarray) else f"{radii:.4g}"
    palette, shades = layer.palette_and_shades()
    fills = [f' fill="{color}"' for color in palette] if layer.colors else [""]
    circles = np.array(
        [f'<circle cx="%b" cy="%b" r="{radius}"{each}/>\n'.encode() for each in fills], object
    )
    for start, stop in spans(len(layer.centers), ROWS_AT_ONCE):
        numbers = sheet.place(layer.centers[start:stop]).round(decimals)
        if isinstance(radii, np.ndarray):
            numbers = np.column_stack([numbers, radii[start:stop].round(decimals + 1)])
        yield b"".join(circles[shades[start:stop]].tolist()) % tuple(texts(numbers.ravel()))


def _shapes(layer: Shapes, sheet: Sheet, decimals: int) -> Iterator[bytes]:
    yield (
        f' fill="{layer.palette[0]}" stroke="{layer.stroke}" '
        f'stroke-width="{layer.width * sheet.scale:.4g}" stroke-linejoin="round" '
        'stroke-linecap="round">\n'
    ).encode()
    paths = layer.paths
    first_vertex, first_run = paths.starts()
    fills = [""] if layer.shades is None else [f' fill="{color}"' for color in layer.palette]
    joints = np.array([f'"{fill}/>\n<path d="'.encode() for fill in fills], object)
    for start, stop in spans(len(paths.shape_sizes), ROWS_AT_ONCE):
        low, high = first_run[start], first_run[stop]
        vertices = sheet.place(paths.vertices[first_vertex[low] : first_vertex[high]])
        pieces = np.array(_subpaths(vertices.round(decimals), paths.run_sizes[low:high]), object)
        shades = 0 if layer.shades is None else layer.shades[start:stop]
        pieces = np.insert(pieces, first_run[start + 1 : stop + 1] - low, joints[shades])
        yield b'<path d="' + b"".join(pieces.tolist()).removesuffix(b'<path d="')


def _subpaths(vertices: Floats, sizes: Indices) -> list[bytes]:
    """Path data for each run. Rings are closed by Z in place of their last vertex."""
    last = np.cumsum(sizes) - 1
    if (sizes > 2).all() and np.array_equal(vertices[last], vertices[last - sizes + 1]):
        return runs(
            np.delete(vertices.ravel(), [2 * last, 2 * last + 1]), 2 * sizes - 2, b"M", b"Z"
        )
    return runs(vertices.ravel(), 2 * sizes, b"M", b"")
