"""Plots of a result: its cells, its points and its history."""

from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from otsampling import _checks
from otsampling.plot.figures import axes
from otsampling.power.diagram import PowerDiagram
from otsampling.render.compose import ACCENT, INK, compose
from otsampling.render.paint import paint
from otsampling.render.samples import Samples, SamplesLike, as_samples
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
    radius: float | None = None,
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
    radius : float, optional
        The radius of a site. By default it suits their spacing.
    view : (3,) array_like, optional
        The direction from a surface or a volume toward its viewer.

    Returns
    -------
    Axes
    """
    samples = as_samples(result)
    if not samples.results:
        raise ValueError("result must be a PowerDiagram; bare points are drawn by plot.points")
    style = style_of(barycenters=barycenters, arrows=arrows, radius=radius, view=view)
    return _draw(samples, style, ax)


def points(
    result: SamplesLike,
    ax: Axes | None = None,
    *,
    target: TargetLike = None,
    radius: float | None = None,
    view: ArrayLike | None = None,
) -> Axes:
    """Draw the points of a result, or any (n, d) points, in their own coordinates.

    Parameters
    ----------
    result : PowerDiagram or array_like
    ax : Axes, optional
        Where to draw; by default on a new figure.
    target : Target, optional
        The domain to draw round bare points.
    radius : float, optional
        The radius of a point. By default it suits their spacing.
    view : (3,) array_like, optional
        The direction from a surface or a volume toward its viewer.

    Returns
    -------
    Axes
    """
    return _draw(as_samples(result, target), style_of(cells=False, radius=radius, view=view), ax)


def history(
    result: Transport | History,
    ax: Axes | None = None,
    *,
    curve: Literal["wasserstein", "mass_error", "l1_error"] | None = None,
    label: str | None = None,
) -> Axes:
    """Plot the Wasserstein distance against the iteration, with the mass error on a second axis.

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
    if samples.dimension == 1:
        ax.set_yticks([])
    if samples.on_surface or (samples.in_volume and style.cells):
        ax.set_axis_off()  # the picture's axes are the camera's
    return ax


def _curve(ax: Axes, record: object, name: str, color: str | None, label: str | None) -> None:
    values = getattr(record, name)
    if name != "wasserstein":
        values = np.maximum(values, np.finfo(float).eps)  # an exact solution has no logarithm
        ax.set_yscale("log")
    ax.plot(values, ".-" if len(values) <= _MAX_MARKERS else "-", color=color, label=label)
    ax.set_ylabel(_LABELS[name], color=color or ax.xaxis.label.get_color())
