"""Matplotlib figures that are made and saved without pyplot, so that no window or state is left."""

from collections.abc import Iterable
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from otsampling.formats.atomic import PathLike, check_outputs, extension, replacing
from otsampling.render.paint import COMPRESSION, default_settings

_FORMATS: dict[str, dict[str, Any]] = {
    "png": {"pil_kwargs": {"compress_level": COMPRESSION}},
    "pdf": {"metadata": {"CreationDate": None}},
    "svg": {"metadata": {"Date": None}},
}
_DPI = 150  # text stays sharp on a dense screen


def axes(ax: Axes | None) -> Axes:
    """The given axes, or those of a new pyplot figure, which a notebook or ``show`` displays."""
    if ax is not None:
        return ax
    import matplotlib.pyplot as plt

    return plt.subplots(layout="constrained")[1]


def new_figure(width: float, height: float) -> Figure:
    """A figure of this size in inches."""
    return Figure((width, height), dpi=_DPI, layout="constrained")


def check_figure(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse a path that `save_figure` could not write, or that is one of the inputs."""
    extension(path, _FORMATS)
    check_outputs([path], inputs)


@default_settings()
def save_figure(figure: Figure, path: PathLike) -> None:
    """Write a figure as PNG, PDF or SVG, whole or not at all, with no date in it."""
    with replacing(path) as draft:
        kind = extension(draft, _FORMATS)
        figure.savefig(draft, format=kind, **_FORMATS[kind])
