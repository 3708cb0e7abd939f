"""The CSS cascade: what each element declares, through attributes, style sheets and ``style``."""

import re
from collections.abc import Iterator
from typing import Any, TypeAlias
from xml.etree.ElementTree import Element

import cssselect2
import tinycss2

Style: TypeAlias = dict[str, str]

CLIPPING = "within a clip path"
"""An inherited flag of our own: there, only geometry counts. No attribute can have this name."""
INITIAL: Style = {
    CLIPPING: "",
    "clip-rule": "nonzero",
    "color": "black",
    "fill": "black",
    "fill-opacity": "1",
    "fill-rule": "nonzero",
    "visibility": "visible",
}
"""The inherited properties that bear on what is filled."""
_SCREEN = ("all", "screen")


def tag(element: Element) -> str:
    """The name of an SVG element. One from another namespace keeps that, and so is unknown."""
    return element.tag.removeprefix("{http://www.w3.org/2000/svg}")


def inherit(parent: Style, declared: Style) -> Style:
    """The style of an element, given its parent's."""
    style = {name: parent[name] for name in INITIAL}
    for name, value in declared.items():
        if value not in ("inherit", "unset", ""):
            style[name] = value
        elif value == "inherit" and name in parent:
            style[name] = parent[name]
    return style


def declared_styles(root: Element) -> dict[Element, Style]:
    """The winning declarations of every element. Attributes count as the weakest of them."""
    matcher, has_rules = cssselect2.Matcher(), False
    for sheet in root.iter():
        if tag(sheet) == "style":
            rules = tinycss2.parse_stylesheet(sheet.text or "", True, True)
            for selector, declarations in _rules(rules):
                matcher.add_selector(selector, declarations)
                has_rules = True

    parsed: dict[str, tuple[Style, Style]] = {}  # editors repeat one style on many elements
    styles = {}
    for wrapper in cssselect2.ElementWrapper.from_xml_root(root).iter_subtree():
        element = wrapper.etree_element
        inline = element.get("style", "")
        if inline not in parsed:
            parsed[inline] = _declarations(inline)
        matches = matcher.match(wrapper) if has_rules else []
        blocks = [*(block for _, _, pseudo, block in matches if not pseudo), parsed[inline]]
        style = {name: value.strip() for name, value in element.items()}
        for importance in (0, 1):
            for block in blocks:
                style |= block[importance]
        styles[element] = style
    return styles


def _rules(rules: list[Any]) -> Iterator[tuple[Any, tuple[Style, Style]]]:
    """The rules that hold on any screen. As in a viewer, one that makes no sense is skipped."""
    for rule in rules:
        if rule.type == "qualified-rule":
            try:
                selectors = cssselect2.compile_selector_list(rule.prelude)
            except (cssselect2.SelectorError, NotImplementedError):
                continue
            declarations = _declarations(rule.content)
            yield from ((selector, declarations) for selector in selectors)
        elif rule.type == "at-rule" and rule.lower_at_keyword == "media":
            is_for_screen = tinycss2.serialize(rule.prelude).strip().lower() in _SCREEN
            if is_for_screen and rule.content:
                yield from _rules(tinycss2.parse_rule_list(rule.content, True, True))


def _declarations(block: Any) -> tuple[Style, Style]:
    """The ordinary declarations of a block, and the important ones."""
    found: tuple[Style, Style] = ({}, {})
    for item in tinycss2.parse_blocks_contents(block, skip_comments=True):
        if item.type == "declaration":
            found[item.important][item.lower_name] = tinycss2.serialize(item.value).strip()
    return found


def reference(value: str) -> str | None:
    """What stands within ``url(…)``, if a value starts so."""
    match = re.match(r"""url\(\s*["']?([^"')]*)""", value, re.IGNORECASE)
    return match[1].strip() if match else None
