"""Where a scene lies on the sheet that a file describes, and how large that sheet is."""

from typing import NamedTuple

import numpy as np

from otsampling import _checks
from otsampling._types import Floats
from otsampling.render import units
from otsampling.render.scene import Bounds, Scene
from otsampling.render.style import PEN_PAGE, Style
from otsampling.targets.base import Page

_CANVAS = 1000.0  # pixels along the longer side of a picture of no stated size
_CANVAS_MARGIN = 20.0
_LONGEST_SIDE = 2**16  # in pixels: the limit of Matplotlib 3.9


class Sheet(NamedTuple):
    """A file's own coordinates, in which y points down.

    Viewers compute in single precision, so a target's coordinates, which may be huge or tiny, are
    kept only where the picture must overlay the file that they came from.
    """

    view: Bounds
    """The left, top, width and height, as in an SVG viewBox."""
    width: str
    """As an SVG length."""
    height: str
    millimetres: float
    """The real length of one unit of the sheet."""
    center: tuple[float, float]
    """The point of the scene that lies in the middle of the sheet."""
    scale: float
    """Units of the sheet for each of the scene."""
    page: Page | None = None
    """The source that the sheet overlays."""
    stretch: tuple[float, float] = (1.0, 1.0)
    """Factors on ``millimetres`` across and down, where that source does not keep its shape."""

    def place(self, points: Floats) -> Floats:
        """Points of the scene, on the sheet."""
        left, top, width, height = self.view
        x = (points[:, 0] - self.center[0]) * self.scale + (left + width / 2)
        y = (self.center[1] - points[:, 1]) * self.scale + (top + height / 2)
        return np.column_stack([x, y])

    def unplace(self, points: Floats) -> Floats:
        """Points of the sheet, in the scene."""
        left, top, width, height = self.view
        return (points - (left + width / 2, top + height / 2)) * (1, -1) / self.scale + self.center

    @property
    def inches(self) -> Floats:
        """The real width and height."""
        return np.array(self.view[2:]) * self.stretch * self.millimetres / units.MILLIMETRES["in"]

    def pixels(self, dpi: float) -> float:
        """How many lie along the longer side, at this resolution."""
        across, down = (self.inches * dpi).tolist()
        if across * down > _checks.MAX_PIXELS or not 1 <= max(across, down) < _LONGEST_SIDE:
            raise ValueError(
                f"{dpi:g} dpi makes {across:,.0f} x {down:,.0f} pixels, but a PNG takes 1 to "
                f"{_LONGEST_SIDE - 1:,} a side and {_checks.MAX_PIXELS:,} in all; change dpi"
            )
        return max(across, down)

    @property
    def visible(self) -> Bounds:
        """The part of the scene that the sheet shows."""
        across, up = self.view[2] / self.scale / 2, self.view[3] / self.scale / 2
        x, y = self.center
        return x - across, y - up, x + across, y + up


def lay_out(scene: Scene, style: Style) -> Sheet:
    """The sheet asked for, or else the source's, or else a canvas. A pen needs a real size."""
    if style.page or style.width:
        return _paper(scene.bounds, style, style.page)
    if style.pen and not (scene.page and _real_size(scene.page)):
        return _paper(scene.bounds, style, units.PAPERS[PEN_PAGE])
    if scene.page:
        return _overlay(scene.page)
    center, across, up = _measure(scene.bounds)
    scale = (_CANVAS - 2 * _CANVAS_MARGIN) / max(across, up)
    width, height = (round(side * scale + 2 * _CANVAS_MARGIN) for side in (across, up))
    pixel = units.MILLIMETRES["px"]
    return Sheet((0, 0, width, height), f"{width}", f"{height}", pixel, center, scale)


def _paper(bounds: Bounds, style: Style, page: tuple[float, float] | None) -> Sheet:
    """The drawing centred within the margins, with the millimetre as the unit."""
    center, across, up = _measure(bounds)
    border = 2 * style.paper_margin(page)
    if page:
        width, height = page
        scale = min((width - border) / across, (height - border) / up)
    else:
        width = style.width or 0.0
        scale = (width - border) / across
        height = up * scale + border
    return Sheet((0, 0, width, height), f"{width:.12g}mm", f"{height:.12g}mm", 1.0, center, scale)


def _overlay(page: Page) -> Sheet:
    """The sheet is what a viewer shows of the source, which may be more or less than its bounds."""
    left, top, *_ = shown = page.window or page.bounds
    (x, y), across, down = _measure(shown)
    width, height = page.width or f"{across:.12g}", page.height or f"{down:.12g}"
    size = _real_size(page)
    unit = np.divide(size, (across, down)).tolist() if size else 2 * [units.MILLIMETRES["px"]]
    center = (x, page.bounds[1] + page.bounds[3] - y)
    stretch = (unit[0] / min(unit), unit[1] / min(unit)) if page.aspect else (1.0, 1.0)
    return Sheet((left, top, across, down), width, height, min(unit), center, 1.0, page, stretch)


def _real_size(page: Page) -> tuple[float, float] | None:
    """The width and height of a source in millimetres, unless it has none or a relative one."""
    try:
        width = units.length("width", page.width or "", unit="px")
        return width, units.length("height", page.height or "", unit="px")
    except ValueError:
        return None


def _measure(bounds: Bounds) -> tuple[tuple[float, float], float, float]:
    left, bottom, right, top = bounds
    return ((left + right) / 2, (bottom + top) / 2), right - left, top - bottom
