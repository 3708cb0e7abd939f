"""Filters are not computed. A shadow or a blur leaves a shape's own ink in place, and may pass."""

import re
from xml.etree.ElementTree import Element

from otsampling.formats.read.svg.links import Links
from otsampling.formats.read.svg.styles import Style, tag

_SOFT_FUNCTIONS = re.compile(r"(?i)(\s*(blur|drop-shadow)\(([^()]|\([^()]*\))*\))+")
_SOURCE = "SourceGraphic"


def check_filter(style: Style, links: Links) -> None:
    """Refuse a filter that may move, recolour or remove the ink of its element."""
    if _SOFT_FUNCTIONS.fullmatch(style.get("filter", "none")):
        return
    element = links.linked(style, "filter")
    if element is not None and not _keeps_source([e for e in element if tag(e).startswith("fe")]):
        raise ValueError(
            "it has a filter that is more than a blur or a shadow; remove the filter, or export a "
            "PNG and sample that"
        )


def _keeps_source(steps: list[Element]) -> bool:
    """Whether the last step's result is the source, perhaps blurred or laid over something."""
    if not steps:
        return False
    *earlier, last = steps
    is_over = (last.get("mode", "normal"), last.get("operator", "over")) == ("normal", "over")
    if tag(last) == "feMerge" and len(last):
        top = last[-1].get("in")
    elif tag(last) in ("feDropShadow", "feGaussianBlur", "feBlend", "feComposite") and is_over:
        top = last.get("in")
    else:
        return False
    if top is None:  # the result of the step before, or for the first step the source
        return not earlier or _keeps_source(earlier)
    while earlier and earlier[-1].get("result") != top:
        earlier.pop()
    return top == _SOURCE or _keeps_source(earlier)
