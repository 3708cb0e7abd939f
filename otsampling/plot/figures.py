"""Matplotlib figures that are made and saved without pyplot, so that no window or state is left."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from otsampling.formats.atomic import PathLike, check_outputs, extension, replacing

COMPRESSION = 2  # on a picture of dots, zlib's usual level takes four times as long
_FORMATS: dict[str, dict[str, Any]] = {
    "png": {"pil_kwargs": {"compress_level": COMPRESSION}},
    "pdf": {"metadata": {"CreationDate": None}},
    "svg": {"metadata": {"Date": None}},
}
_DPI = 150  # text stays sharp on a dense screen
_SETTINGS_LOCK = threading.RLock()  # Matplotlib has one set of settings for all threads


@contextmanager
def default_settings() -> Iterator[None]:
    """Around making and saving a figure of ours, so that the user's rcParams do not reach it."""
    wanted: Any = dict(matplotlib.rcParamsDefault) | {"svg.hashsalt": "otsampling"}
    del wanted["backend"]
    with _SETTINGS_LOCK:
        current = matplotlib.rcParams
        with matplotlib.rc_context({k: v for k, v in wanted.items() if current[k] != v}):
            yield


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


def save_figure(figure: Figure, path: PathLike) -> None:
    """Write a figure as PNG, PDF or SVG, whole or not at all."""
    with replacing(path) as draft:
        write_figure(figure, draft)


@default_settings()
def write_figure(figure: Figure, path: Path) -> None:
    """Write a figure at its own size, with no date in it."""
    kind = extension(path, _FORMATS)
    figure.savefig(path, format=kind, **_FORMATS[kind])
