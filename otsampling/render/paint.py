"""Paint a scene with Matplotlib: on a user's axes, or as a whole sheet."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import EllipseCollection, PathCollection
from matplotlib.figure import Figure
from matplotlib.path import Path
from PIL import Image

from otsampling._threads import spans
from otsampling.render.colors import channels
from otsampling.render.dots import draw_dots
from otsampling.render.scene import Bounds, Dots, Scene, Shapes
from otsampling.render.sheet import Sheet

_SHAPES_A_PATH = 500  # Matplotlib is slow on many small paths, and Agg overflows on a huge one

COMPRESSION = 2  # on a picture of dots, zlib's usual level takes four times as long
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


def paint(scene: Scene, ax: Axes, view: Bounds) -> None:
    """Add a scene's layers to axes, and show the part within a box."""
    for depth, layer in enumerate(scene.layers):
        artist = _dots(layer, ax) if isinstance(layer, Dots) else _shapes(layer, ax)
        artist.set(gid=layer.name, zorder=1 + depth / 100)
        ax.add_collection(artist, autolim=False)
    ax.update_datalim([view[:2], view[2:]])
    ax.set(xlim=view[::2], ylim=view[1::2], aspect="equal")


@default_settings()
def sheet_image(scene: Scene, sheet: Sheet, pixels: float) -> Image.Image:
    """The sheet, with about this many pixels along its longer side. Dots lie over the rest."""
    shapes = [layer for layer in scene.layers if isinstance(layer, Shapes)]
    figure = _sheet_figure(scene._replace(layers=shapes), sheet, pixels)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    values, to_pixels = np.asarray(canvas.buffer_rgba()), figure.axes[0].transData
    for layer in scene.layers:
        if isinstance(layer, Dots):
            centers = to_pixels.transform(layer.centers) * (1, -1) + (0, len(values))
            radius = layer.radius * to_pixels.get_affine().get_matrix()[0, 0]
            dots = layer._replace(centers=centers, radius=radius)
            draw_dots(values, dots, scene.blend if layer.label else None)
    image = Image.fromarray(values).convert("RGB")
    image.info["dpi"] = figure.dpi, figure.dpi
    return image


def _sheet_figure(scene: Scene, sheet: Sheet, pixels: float) -> Figure:
    """A figure of the sheet's real size."""
    inches = sheet.inches
    dpi = (round(pixels) + 1e-6) / inches.max()  # Matplotlib rounds the size down
    figure = Figure(tuple(np.maximum(inches, 1.001 / dpi)), dpi, facecolor=scene.background)
    ax = figure.add_axes((0, 0, 1, 1))
    ax.set_axis_off()
    paint(scene, ax, sheet.visible)
    ax.set_aspect(sheet.stretch[1] / sheet.stretch[0])
    return figure


class _Outlines(PathCollection):
    """Paths whose line width is in the units of the data, as in SVG."""

    width = 0.0

    def draw(self, renderer: Any) -> None:
        pixels = abs(self.get_transform().get_affine().get_matrix()[0, 0]) * self.width
        self.set_linewidth(pixels / renderer.points_to_pixels(1.0))
        super().draw(renderer)


def _shapes(layer: Shapes, ax: Axes) -> _Outlines:
    """Shapes of one colour, which do not overlap, are joined into a few long paths."""
    vertices, _, shape_sizes = layer.paths
    first_vertex, first_run = layer.paths.starts()
    codes = np.full(len(vertices), Path.LINETO)
    codes[first_vertex[:-1]] = Path.MOVETO
    shades = np.zeros(len(shape_sizes), int) if layer.shades is None else layer.shades
    sizes = np.diff(first_vertex[first_run])
    order = np.argsort(
        np.repeat(shades.astype(np.min_scalar_type(len(layer.palette))), sizes), kind="stable"
    )
    vertices, codes = vertices[order], codes[order]
    paths, colors, done = [], [], 0
    groups = np.split(sizes[np.argsort(shades, kind="stable")], np.cumsum(np.bincount(shades)))
    for shade, alike in enumerate(groups):
        for start, stop in spans(len(alike), _SHAPES_A_PATH):
            end = done + alike[start:stop].sum()
            paths.append(Path(vertices[done:end], codes[done:end]))
            paths[-1].should_simplify = False
            colors.append(layer.palette[shade])
            done = end
    artist = _Outlines(paths, facecolors=colors, edgecolors=layer.stroke, transform=ax.transData)
    artist.set(capstyle="round", joinstyle="bevel", snap=False)
    artist.width = layer.width
    return artist


def _dots(layer: Dots, ax: Axes) -> EllipseCollection:
    # Given a single size, Matplotlib would stamp the dots at whole pixels, which shows as moiré.
    diameters = np.resize(2 * layer.radius, max(2, np.size(layer.radius)))
    palette, shades = layer.palette_and_shades()
    return EllipseCollection(
        diameters,
        diameters,
        np.zeros(len(diameters)),
        units="xy",
        offsets=layer.centers,
        offset_transform=ax.transData,
        facecolors=channels(palette)[shades] if layer.colors else layer.color,
        linewidths=0,
    )
