"""The options of a picture, checked before any work is done."""

import inspect
import math
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from otsampling import _checks
from otsampling.render import units
from otsampling.render.colors import color_map, hex_color

_PAGE_MARGIN = 15.0  # millimetres: clear of the clips and rollers of printers and plotters
_SMALLEST_DRAWING = 1.0  # millimetres: any less means a wrong unit
PEN_PAGE = "a4"
"""The paper under a pen, if nothing else gives the drawing a real size."""


class UnknownOptionError(TypeError, ValueError):
    """A keyword that means nothing: a TypeError as usual, and a ValueError like all bad input."""


class Style(NamedTuple):
    """What a picture shows and how large it is. Real lengths are in millimetres."""

    cells: bool = True
    outline: bool = True
    barycenters: bool = False
    arrows: bool = False
    radius: float | None = None
    """Of a site, in the target's units."""
    page: tuple[float, float] | None = None
    width: float | None = None
    margin: float | None = None
    pen: float | None = None
    marks: str | None = None
    """"circles" or "strokes" in a stipple: a drawing in ink, ordered for a plotter."""
    view: tuple[float, ...] | None = None
    """The direction from a surface toward its viewer."""
    up: str | None = None
    radii: ArrayLike | None = None
    """In place of ``radius``, one for each class or point. It is checked with the points."""
    color: Any = None
    cell_color: Any = None
    cmap: Any = None
    background: str = "#ffffff"
    dpi: float | None = None

    def paper_margin(self, page: tuple[float, float] | None) -> float:
        """The blank border on a page, or on a sheet that is cut to fit the drawing."""
        if self.margin is not None:
            return self.margin
        return min(_PAGE_MARGIN, min(page) / 10) if page else 0.0


def style_of(
    *,
    cells: bool | None = None,
    outline: bool | None = None,
    barycenters: bool = False,
    arrows: bool = False,
    radius: ArrayLike | None = None,
    page: str | None = None,
    width: str | float | None = None,
    margin: str | float | None = None,
    pen: str | float | None = None,
    marks: str | None = None,
    view: ArrayLike | None = None,
    up: str | None = None,
    color: Any = None,
    cell_color: Any = None,
    cmap: Any = None,
    background: Any = None,
    dpi: float | None = None,
    **unknown: object,
) -> Style:
    """Check the picture options of `save`."""
    for name in unknown:
        *known, _ = inspect.signature(style_of).parameters
        raise UnknownOptionError(f"there is no option {name!r}; the options are {', '.join(known)}")
    flags = {"cells": cells, "outline": outline, "barycenters": barycenters, "arrows": arrows}
    for name, flag in flags.items():
        _checks.choice(name, flag, (None, False, True))
    _checks.choice("up", up, (None, "x", "y", "z"))
    if marks is not None:
        _checks.choice("marks", marks, ("circles", "strokes"))
    elif pen is not None:
        marks = "circles"
    radii = radius if np.iterable(radius) and not isinstance(radius, str) else None
    size, dpi = _positive("radius", radius if radii is None else None), _positive("dpi", dpi)
    if page is not None and width is not None:
        raise ValueError("page and width both set the size; give only one")
    if pen is not None and radius is not None:
        raise ValueError("pen and radius both set the size of a dot; give only one")
    if margin is not None and page is None and width is None:
        if pen is None:
            raise ValueError("margin needs a real size; give page or width too")
        page = PEN_PAGE
    style = Style(
        cells=(marks is None or cell_color is not None) if cells is None else cells,
        outline=marks is None if outline is None else outline,
        barycenters=barycenters,
        arrows=arrows,
        radius=size,
        page=None if page is None else units.paper(page),
        width=None if width is None else units.length("width", width),
        margin=None if margin is None else units.length("margin", margin, allow_zero=True),
        pen=None if pen is None else units.length("pen", pen),
        marks=marks,
        view=None if view is None else _direction(view),
        up=up,
        radii=radii,
        color=color,
        cell_color=cell_color,
        cmap=None if cmap is None else color_map(cmap),
        background="#ffffff" if background is None else hex_color("background", background),
        dpi=dpi,
    )
    room = min(style.page) if style.page else style.width or math.inf
    if room - 2 * style.paper_margin(style.page) - (style.pen or 0) < _SMALLEST_DRAWING:
        raise ValueError(
            f"a sheet {room:g}mm across, less its margin and the pen, leaves no room to draw; "
            "make page or width larger"
        )
    return style


def _positive(name: str, value: Any) -> float | None:
    if value is not None and not (isinstance(value, Real) and 0 < float(value) < math.inf):
        raise ValueError(f"{name} must be a positive number; got {value!r}")
    return None if value is None else float(value)


def _direction(view: ArrayLike) -> tuple[float, ...]:
    direction = _checks.numbers("view", view)
    if direction.shape != (3,) or not direction.any():
        raise ValueError(f"view must be a direction of three numbers, not all 0; got {view!r}")
    return tuple(direction.tolist())
