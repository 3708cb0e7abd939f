"""Plots of a result: its cells, its points and its history."""

from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from otsampling import _checks
from otsampling.plot.figures import axes
from otsampling.power.diagram import PowerDiagram
from otsampling.render.compose import ACCENT, INK, compose
from otsampling.render.paint import paint
from otsampling.render.samples import Samples, SamplesLike, as_samples
from otsampling.render.scene import Dots
from otsampling.render.style import Style, style_of
from otsampling.solvers.result import History, Transport
from otsampling.targets.base import TargetLike

_LABELS = {
    "wasserstein": "Wasserstein distance $W_2$",
    "mass_error": "largest relative mass error",
    "l1_error": "total mass error",
}
_MAX_MARKERS = 60  # any more run together


def cells(
    result: PowerDiagram,
    ax: Axes | None = None,
    *,
    barycenters: bool = False,
    arrows: bool = False,
    radius: ArrayLike | None = None,
    color: Any = None,
    cell_color: Any = None,
    cmap: Any = None,
    view: ArrayLike | None = None,
) -> Axes:
    """Draw the cells and sites of a result, in the target's coordinates.

    Parameters
    ----------
    result : PowerDiagram
    ax : Axes, optional
        Where to draw; by default on a new figure.
    barycenters, arrows : bool
        Add the barycenters, and an arrow to each from its site.
    radius, color, cell_color, cmap : optional
        For all sites and cells, or for each, as in `save`. Numbers get a colour bar.
    view : (3,) array_like, optional
        The direction from a surface or a volume toward its viewer.

    Returns
    -------
    Axes
    """
    samples = as_samples(result)
    if not samples.results:
        raise ValueError("result must be a PowerDiagram; bare points are drawn by plot.points")
    colors = {"color": color, "cell_color": cell_color, "cmap": cmap}
    style = style_of(barycenters=barycenters, arrows=arrows, radius=radius, view=view, **colors)
    return _draw(samples, style, ax)


def points(
    result: SamplesLike,
    ax: Axes | None = None,
    *,
    target: TargetLike = None,
    radius: ArrayLike | None = None,
    color: Any = None,
    cmap: Any = None,
    view: ArrayLike | None = None,
) -> Axes:
    """Draw the points of a result, or any (n, d) points, in their own coordinates.

    Parameters
    ----------
    result : PowerDiagram, array_like, list or dict
        Classes, given as in `save`, get a legend.
    ax : Axes, optional
        Where to draw; by default on a new figure.
    target : Target, optional
        The domain to draw round bare points.
    radius, color, cmap : optional
        For all points, or for each class or point, as in `save`. Numbers get a colour bar.
    view : (3,) array_like, optional
        The direction from a surface or a volume toward its viewer.

    Returns
    -------
    Axes
    """
    style = style_of(cells=False, radius=radius, color=color, cmap=cmap, view=view)
    return _draw(as_samples(result, target), style, ax)


def history(
    result: Transport | History,
    ax: Axes | None = None,
    *,
    curve: Literal["wasserstein", "mass_error", "l1_error"] | None = None,
    label: str | None = None,
) -> Axes:
    """Plot the Wasserstein distance against the iteration, with the mass error on a second axis.

    Where several iterations meet the run's ``tol``, errors below it are drawn at it.

    Parameters
    ----------
    result : Transport or History
    ax : Axes, optional
        Where to draw; by default on a new figure.
    curve : {"wasserstein", "mass_error", "l1_error"}, optional
        Draw this curve alone, so that several runs can share the axes.
    label : str, optional
        The run's name in a legend.

    Returns
    -------
    Axes
    """
    record = getattr(result, "history", result)
    if not hasattr(record, "mass_error"):
        raise ValueError("result must come from transport or sample, which keep a history")
    _checks.choice("curve", curve, [None, *_LABELS])
    ax = axes(ax)
    ax.set_xlabel("iteration")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.grid(alpha=0.25)
    _curve(ax, record, curve or "wasserstein", None if curve else INK, label)
    if curve is None:
        _curve(ax.twinx(), record, "mass_error", ACCENT, None)
    if label is not None:
        ax.legend()
    return ax


def _draw(samples: Samples, style: Style, ax: Axes | None) -> Axes:
    scene = compose(samples, style, project=False)
    left, bottom, right, top = scene.bounds
    room = max(right - left, top - bottom) / 40
    ax = axes(ax)
    paint(scene, ax, (left - room, bottom - room, right + room, top + room))
    for name, (cmap, low, high) in scene.scales.items():
        bar = ax.figure.colorbar(ScalarMappable(Normalize(low, high), cmap), ax=ax)
        bar.set_label(name if len(scene.scales) > 1 else "")
    classes = [each for each in scene.layers if isinstance(each, Dots) and each.label]
    if classes and not any(each.colors for each in classes):
        keys = [Line2D([], [], color=each.color, marker="o", linestyle="") for each in classes]
        names = [name.replace("$", r"\$") for name in samples.classes]  # text, not mathematics
        ax.legend(keys, names, loc="upper left", bbox_to_anchor=(1, 1))
    if samples.dimension == 1:
        ax.set_yticks([])
    if samples.on_surface or (samples.in_volume and style.cells):
        ax.set_axis_off()  # the picture's axes are the camera's
    return ax


def _curve(ax: Axes, record: Any, name: str, color: str | None, label: str | None) -> None:
    values = getattr(record, name)
    if name != "wasserstein":
        values = np.maximum(values, np.finfo(float).eps)  # an exact solution has no logarithm
        ax.set_yscale("log")
        tol = getattr(record, "tol", 0.0)
        # Where many iterations are solved, as in Lloyd's method, their errors under tol are noise.
        if np.count_nonzero(record.mass_error <= tol) > 1:
            values = np.maximum(values, tol)
            ax.update_datalim([(0, tol / 10), (0, 1)])
            end = len(values) - 1, tol
            ax.annotate(
                "within tol", end, (0, 4), textcoords="offset points", ha="right", color=color
            )
    ax.plot(values, ".-" if len(values) <= _MAX_MARKERS else "-", color=color, label=label)
    ax.set_ylabel(_LABELS[name], color=color or ax.xaxis.label.get_color())
