"""An SVG file as a target: its page, and the ink on it."""

import gzip
from itertools import takewhile
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import shapely

from otsampling._types import Density, Floats
from otsampling.formats.read.source import MAX_FILE_BYTES, check_size, decoding
from otsampling.formats.read.svg.colours import colour
from otsampling.formats.read.svg.links import Links
from otsampling.formats.read.svg.patches import Patch, cropped, inked, inks
from otsampling.formats.read.svg.sheets import OUTSIDE_SHEET
from otsampling.formats.read.svg.space import (
    Space,
    fit,
    rectangle,
    transform,
    translation,
    view_box,
)
from otsampling.formats.read.svg.styles import Style, tag
from otsampling.formats.read.svg.walk import Painter
from otsampling.geometry.outlines import mended, merge
from otsampling.render.tone import check_white
from otsampling.targets.base import Page, Target

_DEFAULT_SIZE = (300.0, 150.0)  # what a browser gives a drawing that states no size
_WHITE = 0.99  # editors that convert from CMYK write white as #fefefe
_BACKDROP_TONE = 0.95  # paper is often drawn a little off white
_BACKDROP_COVER = 0.9  # of the page, or of its own box: a backdrop may have rounded corners
_PANEL_COVER = 0.5  # of the page: a pale rectangle this large may be an inset backdrop
_WHOLE_PAGE = 0.99  # editors round the corners of the artboard's rectangle
_ROUNDING = 1e-9  # so that a tone equal to ``white`` is paper


def read_drawing(file: Path, density: Density, white: float | None) -> Target:
    """The inked area, with y flipped to point up."""
    check_white(white)
    with np.errstate(all="ignore"):  # absurd numbers are refused where they become coordinates
        patches, page = _paint(parse(file), (white or _WHITE) - _ROUNDING)
    outline = _ink(patches, page) if white is None else inked(patches, white - _ROUNDING)
    if outline.is_empty:
        raise ValueError(
            "all that it draws is white, or covered by white; give the shapes a colour"
        )
    middle = np.array([0, page.bounds[1] + page.bounds[3]])
    flipped = shapely.transform(np.array([outline]), lambda points: middle + points * (1, -1))
    target = Target.polygon(mended(flipped)[0], density=density)
    target.page = page
    return target


def page_of(root: ElementTree.Element) -> Page:
    """The page that a drawing states, or else the one that holds its shapes."""
    with np.errstate(all="ignore"):
        return _page(Links(root).style_in_place(root))[0] or _paint(root, _WHITE)[1]


def parse(file: Path) -> ElementTree.Element:
    data = file.read_bytes()
    if data.startswith(b"\x1f\x8b"):  # downloads unpack an .svgz and keep its name, or the reverse
        with decoding("a compressed SVG file"), gzip.open(file) as stream:
            data = stream.read(MAX_FILE_BYTES + 1)
        check_size(len(data))
    # Expat expands a DOCTYPE's own entities, within a limit, and fetches no others.
    with decoding("an SVG file"):
        root = ElementTree.fromstring(data.lstrip(b" \t\r\n"))
    if tag(root) != "svg":
        raise ValueError("this is XML, but not SVG")
    if b"<?xml-stylesheet" in data:  # the parser drops this instruction
        raise ValueError(OUTSIDE_SHEET)
    return root


def _paint(root: ElementTree.Element, white: float) -> tuple[list[Patch], Page]:
    """What is painted on the page, and that page."""
    links = Links(root)
    style = links.style_in_place(root)
    page, screen = _page(style)
    size = _DEFAULT_SIZE if page is None else np.ptp(np.reshape(page.bounds, (2, 2)), axis=0)
    space = Space(np.eye(3), (float(size[0]), float(size[1])))
    if page and "transform" in style:
        space = space.then(_about_middle(transform(style["transform"]), page))
    patches = Painter(links, screen, page and max(space.size), white).group(root, style, space)
    if not patches:
        raise ValueError("it draws nothing; give the shapes a fill or a stroke")
    if page is None:
        left, top, right, bottom = shapely.total_bounds([patch.shape for patch in patches]).tolist()
        page = Page((min(left, 0), min(top, 0), right, bottom))
    window = shapely.box(*(page.window or page.bounds))
    if not (patches := cropped(patches, window)):
        raise ValueError("all that it draws is off the page; fit the page to the shapes")
    if (background := style.get("background-color", "none")) != "none":
        tone, opacity = colour(background, style["color"])
        patches = [Patch(window, tone, opacity), *patches] if opacity else patches
    return patches, page


def _ink(patches: list[Patch], page: Page) -> shapely.Geometry:
    """An off-white backdrop sets the tone of the paper. A drawing all in white is its own ink."""
    area = shapely.box(*page.bounds).area

    def is_backdrop(patch: Patch) -> bool:
        if inks(patch.tone, patch.opacity, _BACKDROP_TONE):
            return False
        is_rectangle = patch.shape.area >= _BACKDROP_COVER * patch.shape.envelope.area
        return is_rectangle and patch.shape.area >= _PANEL_COVER * area

    white, doubts = _WHITE - _ROUNDING, []
    for patch in takewhile(is_backdrop, patches):
        tone = 1 - patch.opacity * (1 - patch.tone)
        if patch.shape.area >= _BACKDROP_COVER * area:
            white = min(white, tone - _ROUNDING)
        elif tone < white:
            doubts.append(tone)
    if doubts and any(inks(patch.tone, patch.opacity, doubts[0] - _ROUNDING) for patch in patches):
        raise ValueError(
            f"a large pale rectangle could be paper or ink; set white to {_BACKDROP_TONE} for "
            f"paper, or to {_WHITE} for ink"
        )
    if any(inks(patch.tone, patch.opacity, white) for patch in patches):
        return inked(patches, white)
    shapes = [patch.shape for patch in patches]
    return merge([shape for shape in shapes if shape.area < _WHOLE_PAGE * area] or shapes)


def _page(style: Style) -> tuple[Page | None, Space]:
    """The page, if the file gives it a size, and the system of a viewer's pixels."""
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
        return None, Space(np.eye(3), _DEFAULT_SIZE)
    x, y, across, down = box or (0, 0, pixels["width"], pixels["height"])
    zoom = pixels.get("width", 0) / across or pixels.get("height", 0) / down or 1
    width, height = pixels.get("width", zoom * across), pixels.get("height", zoom * down)
    if printed:
        printed = {"width": f"{width:.12g}", "height": f"{height:.12g}"} | printed
    screen = Space(fit(style, width, height), (width, height)).inverse()
    bounds, window = (x, y, x + across, y + down), rectangle(screen, width, height).bounds
    is_whole = np.allclose(window, bounds, rtol=0, atol=_ROUNDING * max(across, down))
    aspect = style.get("preserveAspectRatio") if box else None
    return Page(
        bounds, printed.get("width"), printed.get("height"), aspect, None if is_whole else window
    ), screen


def _about_middle(matrix: Floats, page: Page) -> Floats:
    """Browsers turn the outermost element about its middle, as icon sets do to flip an icon."""
    x, y = np.reshape(page.bounds, (2, 2)).mean(axis=0)
    return translation(x, y) @ matrix @ translation(-x, -y)
