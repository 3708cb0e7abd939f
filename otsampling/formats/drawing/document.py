"""An SVG file as a target: its page, and what is filled on it."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import shapely

from otsampling._types import Array, Density
from otsampling.formats.drawing.links import Links
from otsampling.formats.drawing.paint import is_hidden
from otsampling.formats.drawing.painter import Painter, Patch, cropped, overlay
from otsampling.formats.drawing.space import Space, fit, rectangle, transform, translation, view_box
from otsampling.formats.drawing.styles import Style, tag
from otsampling.formats.polygons import mended
from otsampling.formats.source import decoding
from otsampling.formats.tone import check_white
from otsampling.targets.base import Page, Target

_DEFAULT_SIZE = (300.0, 150.0)  # what a browser gives a drawing that states no size
_BACKDROP_TONE = 0.95  # paper is often drawn a little off white
_BACKDROP_COVER = 0.99  # of the page: editors round the corners of the artboard's rectangle


def read_drawing(file: Path, density: Density, white: float | None) -> Target:
    """The filled area, with y flipped to point up."""
    outline, page = filled_area(file, white)
    target = Target.polygon(outline, density=density)
    target.page = page
    return target


def filled_area(file: Path, white: float | None) -> tuple[shapely.Geometry, Page]:
    """The outline and the page. Fills as light as ``white`` erase what lies under them."""
    check_white(white)
    # Expat expands a DOCTYPE's own entities, within a limit, and fetches no others.
    with decoding("an SVG file"):
        root = ElementTree.fromstring(file.read_bytes().lstrip(b" \t\r\n"))
    if tag(root) != "svg":
        raise ValueError("this is XML, but not SVG")
    links = Links(root)
    style = links.style_in_place(root)
    with np.errstate(all="ignore"):  # absurd numbers are refused where they become coordinates
        page, window = _page(style)
        size = _DEFAULT_SIZE if page is None else np.ptp(np.reshape(page.bounds, (2, 2)), axis=0)
        space = Space(np.eye(3), (float(size[0]), float(size[1])))
        painter = Painter(links, page and max(space.size))
        if page and "transform" in style:
            space = space.then(_about_middle(transform(style["transform"]), page))
        patches = [] if is_hidden(style) else painter.children(root, style, space)
        patches = painter.limited(patches, style, space)
    if not patches:
        raise ValueError(
            "nothing in it is filled; give the shapes a fill, or turn their strokes into outlines "
            "(Path > Stroke to Path in Inkscape, Object > Path > Outline Stroke in Illustrator)"
        )
    if page is None:
        left, top, right, bottom = shapely.total_bounds([patch.shape for patch in patches]).tolist()
        page = Page((min(left, 0), min(top, 0), right, bottom))
    else:
        patches = _without_backdrop(cropped(patches, window), page)
    outline = overlay(patches, [white is None or not patch.tone >= white for patch in patches])
    if outline.is_empty:
        raise ValueError("all that is filled is white, or off the page; fit the page to the shapes")
    middle = np.array([0, page.bounds[1] + page.bounds[3]])
    flipped = shapely.transform(np.array([outline]), lambda points: middle + points * (1, -1))
    return mended(flipped)[0], page


def _page(style: Style) -> tuple[Page | None, shapely.Geometry]:
    """The page, if the file gives it a size, and the area that a viewer shows."""
    box = view_box(style)
    printed = {
        side: style[side]
        for side in ("width", "height")
        if style.get(side, "auto") != "auto" and not style[side].endswith("%")
    }
    pixels = {side: Space(np.eye(3), _DEFAULT_SIZE).length(printed, side) for side in printed}
    if min(pixels.values(), default=1) <= 0:
        raise ValueError("its width and height must be positive")
    if box is None and len(pixels) < 2:
        return None, None
    x, y, across, down = box or (0, 0, pixels["width"], pixels["height"])
    zoom = pixels.get("width", 0) / across or pixels.get("height", 0) / down or 1
    width, height = pixels.get("width", zoom * across), pixels.get("height", zoom * down)
    if printed:
        printed = {"width": f"{width:.12g}", "height": f"{height:.12g}"} | printed
    window = rectangle(Space(np.linalg.inv(fit(style, width, height)), (0, 0)), width, height)
    return Page((x, y, x + across, y + down), **printed), window


def _about_middle(matrix: Array, page: Page) -> Array:
    """Browsers turn the outermost element about its middle, as icon sets do to flip an icon."""
    x, y = np.reshape(page.bounds, (2, 2)).mean(axis=0)
    return translation(x, y) @ matrix @ translation(-x, -y)


def _without_backdrop(patches: list[Patch], page: Page) -> list[Patch]:
    """Drop white shapes that only paint the whole page, unless there is nothing else."""
    paper = shapely.box(*page.bounds)
    for first, patch in enumerate(patches):
        covers = (patch.shape & paper).area >= _BACKDROP_COVER * paper.area
        if not (patch.tone >= _BACKDROP_TONE and covers):
            return patches[first:]
    return patches
