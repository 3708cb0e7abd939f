"""Which rules of a style sheet hold on a screen, and which cannot be decided from the file."""

import re
from collections.abc import Iterator
from typing import Any

import cssselect2
import tinycss2

from otsampling._quoting import quoted

OUTSIDE_SHEET = "it links to a style sheet, which is never loaded; embed that, or remove the link"
_SCREEN = re.compile(r"(only )?(all|screen)|((all|screen) and )?\(prefers-color-scheme: ?light\)")
_NOT_SCREEN = re.compile(r"(only )?(print|speech)\b.*|(?!not ).*prefers-color-scheme: ?dark.*")
_GROUPS = ("layer", "media", "supports", "container", "scope")
_WITHOUT_INK = re.compile(r"cursor|(font-[^s]|text-|transition|animation|pointer-|user-|-\w).*")


def screen_rules(rules: list[Any], condition: str = "") -> Iterator[tuple[Any, Any, str]]:
    """Each selector, its block, and any condition on it that depends on the viewer."""
    for rule in rules:
        if rule.type == "qualified-rule" and _may_change_ink(rule.content):
            try:
                selectors = cssselect2.compile_selector_list(rule.prelude)
            except (cssselect2.SelectorError, NotImplementedError):
                raise undecided(tinycss2.serialize(rule.prelude)) from None
            yield from ((selector, rule.content, condition) for selector in selectors)
        elif rule.type == "at-rule":
            yield from _within(rule, condition)


def undecided(rule: str) -> ValueError:
    """The error for a rule that may change the ink, and is not evaluated here."""
    return ValueError(
        f"the CSS rule {quoted(rule.strip())} cannot be honoured; remove it, or export a PNG"
    )


def _within(rule: Any, condition: str) -> Iterator[tuple[Any, Any, str]]:
    keyword, prelude = rule.lower_at_keyword, tinycss2.serialize(rule.prelude).lower()
    if keyword == "import" and "font" not in prelude:  # live text is refused in any font
        raise ValueError(OUTSIDE_SHEET)
    queries = [query.strip() for query in prelude.split(",")]
    if keyword not in _GROUPS or not rule.content or all(map(_NOT_SCREEN.fullmatch, queries)):
        return
    if keyword != "layer" and not any(map(_SCREEN.fullmatch, queries)):
        condition = f"@{keyword}{prelude}"
    yield from screen_rules(tinycss2.parse_rule_list(rule.content, True, True), condition)


def _may_change_ink(block: list[Any]) -> bool:
    items = tinycss2.parse_blocks_contents(block, True, True)
    for nested in (item for item in items if item.type in ("qualified-rule", "at-rule")):
        raise undecided(nested.serialize())
    names = [item.lower_name for item in items if item.type == "declaration"]
    return not all(map(_WITHOUT_INK.fullmatch, names))
