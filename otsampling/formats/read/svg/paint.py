"""The fill or stroke of an element, applied to an area: a colour, or a gradient cut into bands."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
import shapely

from otsampling._types import Floats
from otsampling.formats.read.svg.colours import colour
from otsampling.formats.read.svg.lengths import share
from otsampling.formats.read.svg.links import Links
from otsampling.formats.read.svg.patches import Patch, cropped, erases, inks
from otsampling.formats.read.svg.space import Space, transform
from otsampling.formats.read.svg.styles import ROLE, Style, reference, tag

_OFFSETS = np.linspace(0, 1, 2049)  # where a gradient is tried for ink
_CIRCLE_CHORDS = 64  # in a quarter


def is_painted(style: Style, part: str) -> bool:
    """Whether the "fill" or the "stroke" is switched on."""
    return style[part].lower() != "none" and share(style[f"{part}-opacity"]) > 0


def painted(
    shape: shapely.Geometry,
    part: str,
    style: Style,
    spaces: tuple[Space, Callable[[], Space | None]],
    links: Links,
    white: float,
) -> list[Patch]:
    """An area in its "fill" or "stroke", given its own system and that of its bounding box."""
    paint, opacity = style[part], share(style[f"{part}-opacity"])
    if (address := reference(paint)) is not None:
        server = links.find(address)
        if server is not None and tag(server) not in ("linearGradient", "radialGradient"):
            raise ValueError(f"the {part} is a pattern; give it a plain colour, or expand it")
        if server is not None:
            attributes, stops = links.gradient(server)
            is_in_place = attributes.get("gradientUnits") == "userSpaceOnUse"
            if not stops or (space := spaces[0] if is_in_place else spaces[1]()) is None:
                return []
            tones, opacities = _ramp(stops)
            bands = _bands(tones, opacities * opacity, white, bool(style[ROLE]))
            return _gradient(shape, server, attributes, bands, space)
        paint = paint.partition(")")[2].strip() or "none"  # the colour to fall back on
    if paint.lower() == "none":
        return []
    tone, alpha = colour(paint, style["color"])
    return [Patch(shape, tone, alpha * opacity)] if alpha > 0 else []


def _ramp(stops: list[Style]) -> tuple[Floats, Floats]:
    """The tones and opacities of a gradient at ``_OFFSETS``."""
    offsets = np.maximum.accumulate([share(stop.get("offset", "0")) for stop in stops])
    tones, opacities = np.transpose(
        [colour(stop.get("stop-color", "black"), stop["color"]) for stop in stops]
    )
    opacities = opacities * [share(stop.get("stop-opacity", "1")) for stop in stops]
    return np.interp(_OFFSETS, offsets, tones), np.interp(_OFFSETS, offsets, opacities)


def _bands(tones: Floats, opacities: Floats, white: float, in_mask: bool) -> list[list[Any]]:
    """The first offset, mean tone and mean opacity of each run that inks or erases alike."""
    if in_mask:
        effects = 2 * (opacities > 1 - white) + (tones * opacities > 1 - white)
    else:
        effects = 2 * inks(tones, opacities, white) + erases(tones, opacities, white)
    cuts = [0, *np.flatnonzero(np.diff(effects)) + 1, len(effects)]
    return [
        [_OFFSETS[i], np.average(tones[i:j], weights=opacities[i:j] + 1e-12), opacities[i:j].mean()]
        for i, j in pairwise(cuts)
    ]


def _gradient(
    shape: shapely.Geometry,
    gradient: Element,
    attributes: Style,
    bands: list[list[float]],
    space: Space,
) -> list[Patch]:
    space = space.then(transform(attributes.get("gradientTransform", "")))
    if len(bands) > 1 and attributes.get("spreadMethod", "pad") != "pad":
        raise ValueError("a gradient that repeats between ink and paper has no outline; expand it")
    patches, rest = [], [Patch(shape, 0)]
    for (_, tone, opacity), (offset, _, _) in pairwise(bands):
        before = space.placed(_before(offset, tag(gradient), attributes, shape, space))
        patches += [Patch(part.shape, tone, opacity) for part in cropped(rest, before)]
        rest = cropped(rest, shape.envelope.buffer(shape.length, 1) - before)
    patches += [Patch(part.shape, *bands[-1][1:]) for part in rest]
    return [patch for patch in patches if patch.opacity > 0]


def _before(
    offset: float, kind: str, attributes: Style, shape: shapely.Geometry, space: Space
) -> shapely.Geometry:
    """An area that holds the part of a shape where a gradient is below an offset."""

    def length(name: str, default: str = "0") -> float:
        return space.length(attributes, name, default)

    if kind == "radialGradient":
        x, y = length("cx", "50%"), length("cy", "50%")
        focus = np.array([length("fx", str(x)), length("fy", str(y)), length("fr")])
        x, y, radius = focus + offset * ((x, y, length("r", "50%")) - focus)
        return shapely.Point(x, y).buffer(radius, _CIRCLE_CHORDS)
    start = complex(length("x1"), length("y1"))
    axis = complex(length("x2", "100%"), length("y2")) - start
    if not axis or not space.has_area:
        return shapely.Polygon()
    border = start + offset * axis
    local = space.inverse().place(shapely.get_coordinates(shape.envelope)) @ (1, 1j)
    reach = 2 * np.abs(local - border).max() * axis / abs(axis)
    corners = border + reach * np.array([1j, -1j, -1 - 1j, -1 + 1j])
    return shapely.Polygon(np.c_[corners.real, corners.imag])
