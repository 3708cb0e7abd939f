"""The CSS cascade: what each element declares, through attributes, style sheets and ``style``."""

import re
from collections.abc import Iterable
from typing import Any, TypeAlias
from xml.etree.ElementTree import Element

import cssselect2
import tinycss2

from otsampling.formats.read.svg import lengths
from otsampling.formats.read.svg.colours import is_misspelt
from otsampling.formats.read.svg.sheets import OUTSIDE_SHEET, screen_rules, undecided

Style: TypeAlias = dict[str, str]

ROLE = "drawn as part of"
"""Inherited, and our own: "clip", "mask" or nothing. No attribute can have this name."""
_ROOT_FONT_SIZE = "font size of the root"
_VARIABLES = "has variables"
MARKERS = ("marker-start", "marker-mid", "marker-end")
INITIAL: Style = {
    ROLE: "",
    _ROOT_FONT_SIZE: "",
    _VARIABLES: "",
    "clip-rule": "nonzero",
    "color": "black",
    "context-fill": "none",
    "context-stroke": "none",
    "fill": "black",
    "fill-opacity": "1",
    "fill-rule": "nonzero",
    "font-size": str(lengths.FONT_SIZE),
    "paint-order": "normal",
    "stroke": "none",
    "stroke-dasharray": "none",
    "stroke-dashoffset": "0",
    "stroke-linecap": "butt",
    "stroke-linejoin": "miter",
    "stroke-miterlimit": "4",
    "stroke-opacity": "1",
    "stroke-width": "1",
    "visibility": "visible",
} | dict.fromkeys(MARKERS, "none")
"""The inherited properties that bear on what is painted."""
_CSS_ONLY = ("background", "font", "marker", "mix-blend-mode", "rotate", "scale", "translate")
_KEYWORDS = re.compile(
    r"display|visibility|overflow|paint-order|vector-effect|mask-type|mix-blend-mode|\w+-rule"
    r"|stroke-(linecap|linejoin|dasharray)"
)
_LENGTHS = re.compile(r"[cfr]?[xy][12]?|f?r|width|height|ref[XY]|(marker|stroke-|transform).*")
_FONT_UNIT = re.compile(r"\dr?e[mx]", re.IGNORECASE)
_FONT_SIZE = re.compile(r"(?<![\w.])[\d.]+(?:[a-z]+|%)|[x-]*(?:small|large)(?:e?r)?|medium")
_VARIABLE = re.compile(r"var\(\s*(--[\w-]+)\s*(?:,((?:[^()]|\([^()]*\))*))?\)")
_MAX_SUBSTITUTIONS = 16  # in one value: variables may refer to each other in a cycle


def tag(element: Element) -> str:
    """The name of an SVG element. One from another namespace keeps that, and so is unknown."""
    return element.tag.removeprefix("{http://www.w3.org/2000/svg}")


def inherit(parent: Style, declared: Style) -> Style:
    """The style of an element, given its parent's."""
    style = {name: parent[name] for name in INITIAL}
    if parent[_VARIABLES] or _VARIABLES in declared:
        style |= {name: value for name, value in (parent | declared).items() if name[:2] == "--"}
    for name, value in declared.items():
        if "var(" in value and name[:2] != "--":
            value = _substituted(value, style)
        if value == "initial":
            style |= {name: INITIAL[name]} if name in INITIAL else {}
        elif value in ("context-fill", "context-stroke"):
            style[name] = parent[value]
        elif value not in ("inherit", "unset", ""):
            style[name] = value
        elif value == "inherit" and name in parent:
            style[name] = parent[name]
    if style["color"].lower() == "currentcolor":
        style["color"] = parent["color"]
    _apply_font_size(style, parent, declared)
    return style


def _substituted(value: str, style: Style) -> str:
    """A value with each ``var(--name, fallback)`` replaced."""
    for _ in range(_MAX_SUBSTITUTIONS):
        value = _VARIABLE.sub(lambda match: style.get(match[1], match[2] or ""), value, count=1)
    return value.strip()


def _apply_font_size(style: Style, parent: Style, declared: Style) -> None:
    """Write the font size, and the lengths that refer to it, in pixels: children inherit those."""
    size, root = float(parent["font-size"]), float(parent[_ROOT_FONT_SIZE] or lengths.FONT_SIZE)
    if "font-size" in declared:
        size = lengths.font_size(style["font-size"], size, root)
        style["font-size"] = str(size)
    style[_ROOT_FONT_SIZE] = parent[_ROOT_FONT_SIZE] or str(size)
    for name in declared:
        if _LENGTHS.fullmatch(name) and _FONT_UNIT.search(value := style.get(name, "")):
            is_link = reference(value) is not None
            style[name] = value if is_link else lengths.in_pixels(value, size, root)


def declared_styles(root: Element) -> dict[Element, Style]:
    """The winning declarations of every element. Attributes count as the weakest of them."""
    matcher, has_rules = cssselect2.Matcher(), False
    for sheet in root.iter():
        if tag(sheet) == "style":
            rules = tinycss2.parse_stylesheet("".join(sheet.itertext()), True, True)
            for selector, block, condition in screen_rules(rules):
                matcher.add_selector(selector, (_declarations(block), condition))
                has_rules = True
        elif sheet.get("rel") == "stylesheet" and "font" not in sheet.get("href", ""):
            raise ValueError(OUTSIDE_SHEET)

    parsed: dict[str, tuple[Style, Style]] = {}  # editors repeat one style on many elements
    styles = {}
    for wrapper in cssselect2.ElementWrapper.from_xml_root(root).iter_subtree():
        element = wrapper.etree_element
        inline = element.get("style", "")
        if inline not in parsed:
            parsed[inline] = _declarations(inline)
        matches = matcher.match(wrapper) if has_rules else []
        matched = [payload for _, _, pseudo, payload in matches if not pseudo]
        if conditions := [condition for _, condition in matched if condition]:
            raise undecided(conditions[0])
        blocks = [*(block for block, _ in matched), parsed[inline]]
        style = _longhands(item for item in element.items() if item[0] not in _CSS_ONLY)
        for importance in (0, 1):
            for block in blocks:
                style |= block[importance]
        styles[element] = style
    return styles


def _declarations(block: Any) -> tuple[Style, Style]:
    """The ordinary declarations of a block, and the important ones."""
    found: tuple[Style, Style] = ({}, {})
    for item in tinycss2.parse_blocks_contents(block, skip_comments=True):
        if item.type == "declaration":
            name = item.name if item.name.startswith("--") else item.lower_name
            value = tinycss2.serialize(token for token in item.value if token.type != "comment")
            found[item.important].update(_longhands([(name, value)]))
    return found


def _longhands(declarations: Iterable[tuple[str, str]]) -> Style:
    """Declarations in the one form that is read later, without those that a viewer passes over."""
    style: Style = {}
    for name, value in declarations:
        value = value.strip()
        if value in ("null", "undefined") or (name in ("fill", "stroke") and is_misspelt(value)):
            continue
        if name == "marker":
            style |= dict.fromkeys(MARKERS, value)
        elif name == "font" and (size := _FONT_SIZE.search(value)):
            style["font-size"] = size[0]
        elif name.startswith("--"):
            style |= {name: value, _VARIABLES: "yes"}
        elif _KEYWORDS.fullmatch(name) and "var(" not in value:
            style[name] = value.lower()
        else:
            style["background-color" if name == "background" else name] = value
    return style


def reference(value: str) -> str | None:
    """What stands within ``url(…)``, if a value starts so."""
    match = re.match(r"""url\(\s*["']?([^"')]*)""", value, re.IGNORECASE)
    return match[1].strip() if match else None
