"""Lengths and paper sizes as people type them. Everything comes back in millimetres."""

import re

PER_INCH = {"mm": 25.4, "cm": 2.54, "m": 0.0254, "in": 1, "pt": 72, "pc": 6, "px": 96}
MILLIMETRES = {unit: PER_INCH["mm"] / count for unit, count in PER_INCH.items()}
PAPERS = {
    "a0": (841.0, 1189.0),
    "a1": (594.0, 841.0),
    "a2": (420.0, 594.0),
    "a3": (297.0, 420.0),
    "a4": (210.0, 297.0),
    "a5": (148.0, 210.0),
    "a6": (105.0, 148.0),
    "letter": (215.9, 279.4),
    "legal": (215.9, 355.6),
    "tabloid": (279.4, 431.8),
}

_RANGE = (1e-3, 1e5)  # a micrometre to a hundred metres: anything else is a typing error
# A comma is a decimal mark, except before exactly three digits, where it may group thousands.
_NUMBER = r"(\d+(?:\.\d*)?(?:e[+-]?\d+)?|\.\d+|0,\d+|\d+,(?:\d\d?|\d{4,}))"
_LENGTH = rf"{_NUMBER}\s*({'|'.join(MILLIMETRES)})?"


def length(name: str, value: str | float, *, unit: str = "mm", allow_zero: bool = False) -> float:
    """A length such as "0.3mm" or "2 in". A bare number is in the given unit."""
    match = re.fullmatch(_LENGTH, str(value).strip().lower())
    if not match:
        units = ", ".join(MILLIMETRES)
        raise ValueError(f"{name} must be a length such as 0.3mm, in {units}; got {value!r}")
    size = float(match[1].replace(",", ".")) * MILLIMETRES[match[2] or unit]
    if not (_RANGE[0] <= size <= _RANGE[1] or (allow_zero and size == 0)):
        raise ValueError(f"{name} must be between 0.001mm and 100m; got {value!r}")
    return size


def paper(value: str) -> tuple[float, float]:
    """The width and height of "a4", "a4-landscape", "10x15cm", "8in x 10in" or a square "100mm"."""
    text = str(value).strip().lower()
    named = re.fullmatch(rf"({'|'.join(PAPERS)})[-_ ]?(landscape|portrait)?", text)
    if named:
        short, long = PAPERS[named[1]]
        return (long, short) if named[2] == "landscape" else (short, long)
    sides = re.fullmatch(rf"({_LENGTH})(?:\s*[x×]\s*({_LENGTH}))?", text)
    if not sides:
        raise ValueError(
            f"page must be one of {', '.join(PAPERS)}, perhaps with -landscape, or a size such as "
            f"100x150mm; got {value!r}"
        )
    unit = sides[6] or sides[3] or "mm"
    return length("page", sides[1], unit=unit), length("page", sides[4] or sides[1], unit=unit)
