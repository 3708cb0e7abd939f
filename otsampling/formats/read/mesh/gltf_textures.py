"""Where a glTF material puts its textures: the set of coordinates, their transform and wrapping."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from otsampling._types import Floats

_REPEAT = 10497
_MARGIN = 1e-3  # of the image: unwrapped models overshoot its edge by about a pixel


class Placement(NamedTuple):
    """A texture's place, as KHR_texture_transform and its sampler give it."""

    coordinates: int = 0
    offset: tuple[float, float] = (0, 0)
    rotation: float = 0
    scale: tuple[float, float] = (1, 1)
    repeats: tuple[bool, bool] = (True, True)

    def applied(self, uv: Floats) -> Floats:
        """offset + rotation × scale × uv, for (k, 2) coordinates with v up. In glTF, v is down."""
        cos, sin = np.cos(self.rotation), np.sin(self.rotation)
        scaled = (uv * (1, -1) + (0, 1)) * self.scale
        placed: Floats = scaled @ np.array([[cos, -sin], [sin, cos]]) + self.offset
        placed = np.where(self.repeats, placed, _within_image(placed, self.repeats))
        return placed * (1, -1) + (0, 1)


def placements_of(tree: dict[str, Any], primitive: dict[str, Any]) -> set[Placement]:
    """That of a primitive's base colour, or else those of its other textures."""
    material = tree["materials"][primitive["material"]] if "material" in primitive else {}
    found = list(_textures(material))
    base = [texture for name, texture in found if name == "baseColorTexture"]
    return {_placement(tree, each) for each in base or [texture for _, texture in found]}


def only_placement(placements: set[Placement]) -> Placement:
    """The one that all textures share. With no textures, the coordinates are used as they are."""
    if len(placements) > 1:
        raise ValueError(
            "a material places its textures in different ways, so the image has no one place; "
            "give it a base colour texture, or set mapping to an axis"
        )
    return next(iter(placements), Placement())


def _textures(material: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each texture's name and reference, also within extensions."""
    for name, value in material.items():
        if isinstance(value, dict) and name != "extras":
            yield from [(name, value)] if name.endswith("Texture") else _textures(value)


def _placement(tree: dict[str, Any], reference: dict[str, Any]) -> Placement:
    transform = reference.get("extensions", {}).get("KHR_texture_transform", {})
    texture = tree["textures"][reference["index"]]
    sampler = tree["samplers"][texture["sampler"]] if "sampler" in texture else {}
    (u, v), (width, height) = transform.get("offset", (0, 0)), transform.get("scale", (1, 1))
    return Placement(
        int(transform.get("texCoord", reference.get("texCoord", 0))),
        (float(u), float(v)),
        float(transform.get("rotation", 0)),
        (float(width), float(height)),
        (sampler.get("wrapS", _REPEAT) == _REPEAT, sampler.get("wrapT", _REPEAT) == _REPEAT),
    )


def _within_image(uv: Floats, repeats: tuple[bool, bool]) -> Floats:
    """Clamping and mirroring change nothing within the image, and are not linear beyond it."""
    inside = uv.clip(0, 1)
    if (np.abs(uv - inside)[:, np.logical_not(repeats)] > _MARGIN).any():
        raise ValueError(
            "a texture is clamped or mirrored beyond its edge, which is not read; export it with "
            "texture coordinates from 0 to 1 or a repeating texture, or set mapping to an axis"
        )
    return inside
