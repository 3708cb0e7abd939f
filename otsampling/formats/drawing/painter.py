"""Walks a drawing as a viewer would, and lists the areas that it fills, in order."""

from itertools import compress
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
import shapely

from otsampling import _checks
from otsampling._types import Array
from otsampling.formats.drawing import curves
from otsampling.formats.drawing.fill import filled
from otsampling.formats.drawing.links import Links
from otsampling.formats.drawing.paint import fill_tone, is_hidden, is_unfilled
from otsampling.formats.drawing.space import (
    Space,
    affine,
    fit,
    own_transform,
    rectangle,
    translation,
    view_box,
)
from otsampling.formats.drawing.styles import CLIPPING, Style, inherit, tag
from otsampling.formats.polygons import check_coordinates, merge
from otsampling.formats.source import quoted

_TEXTS = ("text", "flowRoot", "foreignObject")
_GROUPS = ("g", "a", "switch")
_DRAWN = {*curves.SHAPES, *_TEXTS, *_GROUPS, "svg", "use", "image"}
_MASK_THRESHOLD = 0.5  # a mask shows what lies under its tones from here to white


class Patch(NamedTuple):
    """A filled area, in the drawing's user units."""

    shape: shapely.Geometry
    tone: float
    """From 0 (black) to 1 (white); NaN for a gradient."""


def overlay(patches: list[Patch], is_ink: list[bool]) -> shapely.Geometry:
    """What is left inked when patches are laid in order, and those that are not ink erase."""
    if all(is_ink) or not any(is_ink):
        return merge([patch.shape for patch in compress(patches, is_ink)])
    half = len(patches) // 2  # one by one, each patch would be set against all before it
    below, above = overlay(patches[:half], is_ink[:half]), overlay(patches[half:], is_ink[half:])
    erased = merge([patches[i].shape for i in range(half, len(patches)) if not is_ink[i]])
    return merge([below - erased, above])


def cropped(patches: list[Patch], window: shapely.Geometry) -> list[Patch]:
    """The parts of patches that lie within a window."""
    shapely.prepare(window)
    return [
        patch if window.covers(patch.shape) else patch._replace(shape=merge([patch.shape & window]))
        for patch in patches
        if window.intersects(patch.shape)
    ]


class Painter:
    """Paints the elements of one document."""

    def __init__(self, links: Links, page_size: float | None) -> None:
        self._links = links
        self._page_size = page_size
        self._vertices = 0

    def children(self, parent: Element, style: Style, space: Space) -> list[Patch]:
        """What an element's children fill."""
        children = [child for child in parent if _passes_tests(child)]
        if tag(parent) == "switch":
            children = [child for child in children if tag(child) in _DRAWN][:1]
        return [patch for child in children for patch in self._element(child, style, space)]

    def limited(self, patches: list[Patch], style: Style, space: Space) -> list[Patch]:
        """What an element's clip path and mask leave of its patches."""
        whole = patches
        for name in ("clip-path", "mask"):
            if patches and (limit := self._links.limit(style, name)) is not None:
                patches = cropped(patches, self._window(limit, whole, space))
        return patches

    def _element(
        self, element: Element, parent: Style, space: Space, used: bool = False
    ) -> list[Patch]:
        kind = tag(element)
        if kind not in _DRAWN and not (used and kind == "symbol"):
            return []
        style = inherit(parent, self._links.styles[element])
        if is_hidden(style):
            return []
        if "transform" in style:
            space = space.then(own_transform(style, space))
        if kind == "use":
            space = space.then(translation(space.length(style, "x"), space.length(style, "y")))
        if used and kind in ("svg", "symbol"):
            style |= {side: parent[side] for side in ("width", "height") if side in parent}
        (a, b), (c, d) = space.matrix[:2, :2].tolist()
        if a * d == b * c:
            return []
        return self.limited(self._contents(element, style, space), style, space)

    def _contents(self, element: Element, style: Style, space: Space) -> list[Patch]:
        kind = tag(element)
        if kind in ("svg", "symbol"):
            return self._viewport(element, style, space)
        if kind == "use":
            original = self._links.original(element)
            return [] if original is None else self._element(original, style, space, used=True)
        if kind in _GROUPS:
            return self.children(element, style, space)
        if style["visibility"] in ("hidden", "collapse"):
            return []
        if kind == "image":
            raise ValueError("it shows an image; trace that to paths, or sample the image itself")
        if kind in _TEXTS:
            _refuse_text(element, style)
            return []
        try:
            return self._shape(kind, style, space)
        except ValueError as error:
            name = f"the {kind} {quoted(style['id'])}" if "id" in style else f"a <{kind}>"
            raise ValueError(f"in {name}, {error}") from None

    def _shape(self, kind: str, style: Style, space: Space) -> list[Patch]:
        tone = 0.0 if style[CLIPPING] else fill_tone(style, self._links)
        if tone is None:
            return []
        rings = [space.place(ring) for ring in curves.rings(kind, style, space, self._page_size)]
        for ring in rings:
            check_coordinates(ring)
        self._vertices += sum(map(len, rings))
        _checks.within_limit("the number of vertices", self._vertices, _checks.MAX_VERTICES)
        shape = filled(rings, style["clip-rule" if style[CLIPPING] else "fill-rule"])
        return [] if shape.is_empty else [Patch(shape, tone)]

    def _viewport(self, element: Element, style: Style, space: Space) -> list[Patch]:
        width, height = (space.length(style, side, "100%") for side in ("width", "height"))
        if min(width, height) <= 0:
            return []
        space = space.then(translation(space.length(style, "x"), space.length(style, "y")))
        size = (view_box(style) or (0, 0, width, height))[2:]
        inner = Space(space.matrix @ fit(style, width, height), size)
        patches = self.children(element, style, inner)
        if style.get("overflow") in ("visible", "auto"):
            return patches
        return cropped(patches, rectangle(space, width, height))

    def _window(self, limit: Element, patches: list[Patch], space: Space) -> shapely.Geometry:
        """The area that a clip path or a mask lets through."""
        style, inner = self._links.style_in_place(limit), space
        is_clip = tag(limit) == "clipPath"
        if is_clip and "transform" in style:
            inner = inner.then(own_transform(style, space))
        if style.get("clipPathUnits" if is_clip else "maskContentUnits") == "objectBoundingBox":
            inner = inner.then(_unit_box(patches, space))
        style[CLIPPING] = "yes" if is_clip else ""
        cover = self.limited(self.children(limit, style, inner), style, space)
        if not is_clip:
            cover = cropped(cover, _mask_region(style, patches, space))
        if is_clip or style.get("mask-type") == "alpha":
            return merge([patch.shape for patch in cover])
        if np.isnan([patch.tone for patch in cover]).any():
            raise ValueError("a mask with a gradient has no outline; use a clip path instead")
        return overlay(cover, [patch.tone >= _MASK_THRESHOLD for patch in cover])


def _mask_region(style: Style, patches: list[Patch], space: Space) -> shapely.Polygon:
    """The rectangle outside which a mask hides everything."""
    if style.get("maskUnits") != "userSpaceOnUse":
        space = Space(space.matrix @ _unit_box(patches, space), (1, 1))
    corner = translation(space.length(style, "x", "-10%"), space.length(style, "y", "-10%"))
    width, height = (space.length(style, side, "120%") for side in ("width", "height"))
    return rectangle(space.then(corner), width, height)


def _unit_box(patches: list[Patch], space: Space) -> Array:
    """The transform from the unit square to the bounding box of patches, in their own system."""
    points = shapely.get_coordinates([patch.shape for patch in patches])
    local = Space(np.linalg.inv(space.matrix), space.size).place(points)
    width, height = np.ptp(local, axis=0)
    return affine(width, 0, 0, height, *local.min(axis=0))


def _passes_tests(element: Element) -> bool:
    """Whether a viewer in English, with no extensions, shows an element."""
    languages = element.get("systemLanguage", "en").split(",")
    speaks = any(language.strip().split("-")[0] == "en" for language in languages)
    return speaks and "requiredExtensions" not in element.attrib


def _refuse_text(element: Element, style: Style) -> None:
    text = "".join(element.itertext()).strip()
    if text and (len(element) or not is_unfilled(style)):
        raise ValueError(
            f"it has live text, {quoted(text)}; convert the text to outlines (Path > Object to "
            "Path in Inkscape, Type > Create Outlines in Illustrator)"
        )
