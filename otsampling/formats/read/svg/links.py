"""References between the elements of a drawing. None that leaves the file is ever followed."""

from xml.etree.ElementTree import Element

from otsampling import _checks
from otsampling._quoting import quoted
from otsampling.formats.read.svg.styles import (
    INITIAL,
    MARKERS,
    Style,
    declared_styles,
    inherit,
    reference,
    tag,
)

MAX_ELEMENTS = 250_000
"""Elements to paint, counting every reuse: about a minute's work."""
_XLINK = "{http://www.w3.org/1999/xlink}href"
_LIMITS = ("clip-path", "mask")
_LINKED = {"clip-path": "clipPath", "mask": "mask", "filter": "filter"}
_LINKED |= dict.fromkeys(MARKERS, "marker")


class Links:
    """The elements of a document by id, with their declared styles."""

    def __init__(self, root: Element) -> None:
        elements = list(root.iter())
        _checks.within_limit("the number of elements", len(elements), MAX_ELEMENTS)
        self.styles = declared_styles(root)
        self._parents = {child: parent for parent in elements for child in parent}
        self._by_address = {f"#{each.get('id')}": each for each in reversed(elements)}
        _checks.within_limit("the number of elements", self._count(root, {}), MAX_ELEMENTS)

    def find(self, address: str) -> Element | None:
        """The element that ``#id`` names, if there is one."""
        if address and not address.startswith("#"):
            raise ValueError(f"it links to {quoted(address)}, which is never loaded; embed that")
        return self._by_address.get(address)

    def original(self, use: Element) -> Element | None:
        """The element that a ``use`` repeats, or that a gradient takes as its template."""
        return self.find(_href(use))

    def linked(self, style: Style, name: str) -> Element | None:
        """The clip path, mask, filter or marker that a property names."""
        value = style.get(name, "none")
        if value.lower() == "none":
            return None
        if (address := reference(value)) is None:
            remedy = "remove it" if name == "filter" else f"use a <{_LINKED[name]}>"
            raise ValueError(f"{name}: {quoted(value)} cannot be honoured; {remedy}")
        element = self.find(address)
        return element if element is not None and tag(element) == _LINKED[name] else None

    def gradient(self, element: Element) -> tuple[Style, list[Style]]:
        """The attributes and stops of a gradient, with those that it takes from its templates."""
        chain = [element]
        while (template := self.original(chain[-1])) is not None and template not in chain:
            chain.append(template)
        attributes: Style = {}
        stops: list[Style] = []
        for each in chain:
            attributes = self.styles[each] | attributes
            stops = stops or [self.style_in_place(stop) for stop in each if tag(stop) == "stop"]
        return attributes, stops

    def style_in_place(self, element: Element) -> Style:
        """The style that an element has where it stands, whatever refers to it."""
        parent = self._parents.get(element)
        inherited = INITIAL if parent is None else self.style_in_place(parent)
        return inherit(inherited, self.styles[element])

    def _count(self, element: Element, counts: dict[Element, int]) -> int:
        """Elements within this one, with all references unfolded, found without unfolding them."""
        if element not in counts:
            counts[element] = 0
            addresses = [reference(self.styles[element].get(name, "")) for name in _LIMITS]
            addresses.append(_href(element) if tag(element) == "use" else None)
            linked = [self._by_address[each] for each in addresses if each in self._by_address]
            counts[element] = 1 + sum(self._count(other, counts) for other in (*element, *linked))
        if not counts[element]:
            raise ValueError(f"the element {quoted(element.get('id', ''))} refers to itself")
        return counts[element]


def _href(use: Element) -> str:
    return use.get("href", use.get(_XLINK, "")).strip()
