"""Walks a drawing as a viewer would, and lists the areas that it paints, in order."""

from collections.abc import Callable
from functools import cache
from xml.etree.ElementTree import Element

import shapely

from otsampling._quoting import quoted
from otsampling.formats.read.svg import markers
from otsampling.formats.read.svg.curves import SHAPES, Subpath, pairs
from otsampling.formats.read.svg.filters import check_filter
from otsampling.formats.read.svg.lengths import share
from otsampling.formats.read.svg.links import Links
from otsampling.formats.read.svg.paint import is_painted
from otsampling.formats.read.svg.patches import Patch, cropped, darkening, faded, masked
from otsampling.formats.read.svg.shapes import Shapes, enclosed
from otsampling.formats.read.svg.space import (
    Space,
    fit,
    own_transform,
    rectangle,
    translation,
    unit_box,
    view_box,
)
from otsampling.formats.read.svg.styles import MARKERS, ROLE, Style, inherit, tag
from otsampling.geometry.outlines import merge

_TEXTS = ("text", "flowRoot", "foreignObject")
_GROUPS = ("g", "a", "switch")
_DRAWN = {*SHAPES, *_TEXTS, *_GROUPS, "svg", "use", "image"}
_PAINT_ORDER = ("fill", "stroke", "markers")


class Painter:
    """Paints the elements of one document."""

    def __init__(self, links: Links, screen: Space, page_size: float | None, white: float) -> None:
        self._links, self._white = links, white
        self._shapes = Shapes(links, screen, page_size, white)
        self._met: list[tuple[str, Style, Space]] = []  # painted or not, for bounding boxes
        self._open_markers: list[Element] = []

    def group(self, parent: Element, style: Style, space: Space) -> list[Patch]:
        """What an element's children paint, with its own effects."""
        return self._with_effects(lambda: self._children(parent, style, space), style, space)

    def _children(self, parent: Element, style: Style, space: Space) -> list[Patch]:
        children = [child for child in parent if _passes_tests(child)]
        if tag(parent) == "switch":
            children = [child for child in children if tag(child) in _DRAWN][:1]
        return [patch for child in children for patch in self._element(child, style, space)]

    def _element(
        self, element: Element, parent: Style, space: Space, used: bool = False
    ) -> list[Patch]:
        kind = tag(element)
        if kind not in _DRAWN and not (used and kind == "symbol"):
            return []
        style = inherit(parent, self._links.styles[element])
        if "transform" in style:
            space = space.then(own_transform(style, space))
        if kind == "use":
            space = space.then(translation(space.length(style, "x"), space.length(style, "y")))
        if used and kind in ("svg", "symbol"):
            style |= {side: parent[side] for side in ("width", "height") if side in parent}
        return self._with_effects(lambda: self._contents(element, style, space), style, space)

    def _with_effects(
        self, paint: Callable[[], list[Patch]], style: Style, space: Space
    ) -> list[Patch]:
        """What an element's clip path, mask, opacity and blend mode leave of its paint."""
        opacity = 1 if style[ROLE] == "clip" else share(style.get("opacity", "1"))
        if style.get("display") == "none" or not (opacity and space.has_area):
            return []
        _refuse_effects(style, self._links)
        first = len(self._met)
        patches = paint()
        last = len(self._met)
        for name in ("clip-path", "mask"):
            if patches and (limit := self._links.linked(style, name)) is not None:
                patches = self._limited(patches, limit, space, self._met[first:last])
        del self._met[last:]
        patches = faded(patches, opacity, self._white)
        is_blended = style.get("mix-blend-mode", "normal") != "normal"
        return darkening(patches, self._white) if is_blended else patches

    def _contents(self, element: Element, style: Style, space: Space) -> list[Patch]:
        kind = tag(element)
        if kind in ("svg", "symbol"):
            width, height = (space.length(style, side, "100%") for side in ("width", "height"))
            space = space.then(translation(space.length(style, "x"), space.length(style, "y")))
            return self._viewport(element, style, space, width, height)
        if kind == "use":
            original = self._links.original(element)
            style = style | _context(style)
            return [] if original is None else self._element(original, style, space, used=True)
        if kind in _GROUPS:
            return self._children(element, style, space)
        if kind in SHAPES:
            self._met.append((kind, style, space))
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
        if style[ROLE] == "clip":
            return [Patch(enclosed(self._shapes.subpaths(kind, style, space), style, space), 0)]
        is_marked = kind in markers.MARKED and any(style[name] != "none" for name in MARKERS)
        if not (is_marked or is_painted(style, "fill") or is_painted(style, "stroke")):
            return []
        paths, patches = self._shapes.subpaths(kind, style, space), []
        for part in dict.fromkeys([*style["paint-order"].split(), *_PAINT_ORDER]):
            if part == "markers" and is_marked:
                patches += self._markers(paths, style, space)
            elif part in ("fill", "stroke"):
                patches += self._shapes.paint(part, paths, style, space)
        return patches

    def _markers(self, paths: list[Subpath], style: Style, space: Space) -> list[Patch]:
        patches, met = [], len(self._met)
        for vertex in markers.vertices(paths):
            marker = self._links.linked(style, vertex[0])
            if marker is not None and marker not in self._open_markers:
                own = self._links.style_in_place(marker) | _context(style)
                place = markers.viewport(own, vertex, space.length(style, "stroke-width"), space)
                self._open_markers.append(marker)
                patches += self._viewport(marker, own, *place)
                self._open_markers.pop()
        del self._met[met:]
        return patches

    def _viewport(
        self, element: Element, style: Style, space: Space, width: float, height: float
    ) -> list[Patch]:
        if min(width, height) <= 0:
            return []
        size = (view_box(style) or (0, 0, width, height))[2:]
        inner = Space(space.matrix @ fit(style, width, height), size)
        patches = self._children(element, style, inner)
        if style.get("overflow") in ("visible", "auto"):
            return patches
        return cropped(patches, rectangle(space, width, height))

    def _limited(
        self,
        patches: list[Patch],
        limit: Element,
        space: Space,
        shapes: list[tuple[str, Style, Space]],
    ) -> list[Patch]:
        """What a clip path or a mask lets through of the patches that some shapes have painted."""

        @cache
        def box() -> Space | None:
            """The bounding box is that of the geometry, without strokes, markers or clipping."""
            back = space.inverse()
            outlines = [
                back.then(own.matrix).place(pairs(path.points))
                for kind, style, own in shapes
                for path in self._shapes.subpaths(kind, style, own)
            ]
            return unit_box(outlines, space)

        is_clip = tag(limit) == "clipPath"
        style = self._links.style_in_place(limit) | {ROLE: "clip" if is_clip else "mask"}
        units = style.get("clipPathUnits" if is_clip else "maskContentUnits")
        inner = box() if units == "objectBoundingBox" else space
        frame = space if is_clip or style.get("maskUnits") == "userSpaceOnUse" else box()
        if inner is None or frame is None:
            return []
        if is_clip and "transform" in style:
            moved = space.then(own_transform(style, space))
            inner = moved.then(space.inverse().matrix @ inner.matrix)._replace(size=inner.size)
        cover = self._children(limit, style, inner)
        for name in ("clip-path", "mask"):
            if (further := self._links.linked(style, name)) is not None:
                cover = self._limited(cover, further, space, shapes)
        if is_clip:
            return cropped(patches, merge([patch.shape for patch in cover]))
        if style.get("mask-type") == "alpha":
            cover = [patch._replace(tone=1) for patch in cover]
        return masked(patches, cropped(cover, _mask_region(style, frame)), self._white)


def _mask_region(style: Style, space: Space) -> shapely.Geometry:
    """The rectangle outside which a mask hides everything."""
    corner = translation(space.length(style, "x", "-10%"), space.length(style, "y", "-10%"))
    width, height = (space.length(style, side, "120%") for side in ("width", "height"))
    return rectangle(space.then(corner), width, height)


def _context(style: Style) -> Style:
    """The paints that the contents of a marker or a ``use`` may take from their user."""
    return {f"context-{part}": style[part] for part in ("fill", "stroke")}


def _passes_tests(element: Element) -> bool:
    """Whether a viewer in English, with no extensions, shows an element."""
    languages = element.get("systemLanguage", "en").split(",")
    speaks = any(language.strip().split("-")[0] == "en" for language in languages)
    return speaks and "requiredExtensions" not in element.attrib


def _refuse_effects(style: Style, links: Links) -> None:
    """These move ink or add some, in ways that are not computed here."""
    check_filter(style, links)
    if (mode := style.get("mix-blend-mode", "normal")) not in ("normal", "multiply", "darken"):
        raise ValueError(f"it has the blend mode {quoted(mode)}; remove that, or export a PNG")
    for name in ("translate", "rotate", "scale"):
        if style.get(name, "none") != "none":
            raise ValueError(f"the CSS property {name} cannot be honoured; use transform")


def _refuse_text(element: Element, style: Style) -> None:
    text = "".join(element.itertext()).strip()
    shows = style[ROLE] == "clip" or is_painted(style, "fill") or is_painted(style, "stroke")
    if text and (len(element) or shows):
        raise ValueError(
            f"it has live text, {quoted(text)}; convert the text to outlines (Path > Object to "
            "Path in Inkscape, Type > Create Outlines in Illustrator)"
        )
