"""Plots of a point set's spectrum, and the one-page report."""

from typing import TYPE_CHECKING, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from otsampling import _checks
from otsampling._types import Floats
from otsampling.plot import results
from otsampling.plot.figures import axes, new_figure
from otsampling.render.compose import ACCENT, INK
from otsampling.render.paint import default_settings
from otsampling.targets.base import TargetLike

if TYPE_CHECKING:
    from otsampling.analysis import PairCorrelation, RadialSpectrum, Summary
    from otsampling.analysis.spectra import Periodogram
    from otsampling.analysis.survey import Periodic, PointSets, Survey

_FREQUENCY = {
    2: r"frequency / $\sqrt{n\,/\,\mathrm{area}}$",
    3: r"frequency / $\sqrt[3]{n\,/\,\mathrm{volume}}$",
}
_DISTANCE = {2: "distance / hexagonal spacing", 3: "distance / close-packed spacing"}
_WHITE = 4.0  # the power drawn as white: the height of blue noise's peak, so that its shape shows
_FLOOR = 1e-18  # powers below it are round-off in the points themselves
_PAGE = (11.7, 7.6)  # inches: fits A4 and Letter on their side


def spectrum(
    points: "PointSets | Periodogram",
    ax: Axes | None = None,
    *,
    target: TargetLike = None,
    periodic: "Periodic" = False,
    view: Literal["image", "radial", "anisotropy"] = "image",
    label: str | None = None,
) -> Axes:
    """Draw the mean periodogram of point sets, or a curve over its rings.

    Parameters
    ----------
    points : (n, d) array or result, or several; or a Spectrum
    ax : Axes, optional
        Where to draw; by default on a new figure.
    target, periodic
        Where the points lie, as in `analysis.spectrum`.
    view : {"image", "radial", "anisotropy"}
        The periodogram itself, its radial mean on a logarithmic axis, or its anisotropy.
        In space, the image is the plane through frequency 0 that is normal to z.
    label : str, optional
        A curve's name in a legend, or the image's title.

    Returns
    -------
    Axes
    """
    from otsampling import analysis

    _checks.choice("view", view, ("image", "radial", "anisotropy"))
    if not isinstance(points, analysis.Spectrum | analysis.VolumeSpectrum):
        points = analysis.spectrum(points, target, periodic=periodic)
    ax = axes(ax)
    if view == "image":
        _image(ax, points)
        ax.set_title(label or "")
        return ax
    across = _FREQUENCY[points.power.ndim]
    if view == "radial":
        _power(ax, points.radial(), across, "log", label=label)
    else:
        _anisotropy(ax, points.radial(), across, label=label)
    if label is not None:
        ax.legend()
    return ax


@default_settings()
def report(
    title: str, survey: "Survey", figures: "Summary", power: "Periodogram", pairs: "PairCorrelation"
) -> Figure:
    """One page: the first set, its summary, and the mean spectrum and pair correlation."""
    figure = new_figure(*_PAGE)
    figure.suptitle(title, fontweight="bold", parse_math=False)
    figure.get_layout_engine().set(w_pad=0.1, h_pad=0.1)  # type: ignore[union-attr, call-arg]
    top, bottom = figure.subfigures(2, squeeze=False, height_ratios=(3, 2)).flat
    dots, image, table = top.subplots(1, 3, width_ratios=(1, 1, 0.7))
    results.points(survey.target.wrap(survey.given[0]), dots, target=survey.target)
    dots.set_title("points" if figures.sets == 1 else f"the first of {figures.sets} sets")
    top.colorbar(_image(image, power), cax=image.inset_axes((1.03, 0, 0.04, 1)), extend="max")
    image.set_title("periodogram" if survey.dimension == 2 else "periodogram at $k_z = 0$")
    _table(table, figures.lines())

    linear, logarithmic, anisotropy, correlation = bottom.subplots(1, 4)
    rings, across = power.radial(), _FREQUENCY[survey.dimension]
    _power(linear, rings, across, "linear", color=INK)
    _power(logarithmic, rings, across, "log", color=INK)
    _anisotropy(anisotropy, rings, across, color=INK)
    _curve(correlation, *pairs, _DISTANCE[survey.dimension], "pair correlation", color=INK)
    isotropic = -10 * np.log10(figures.sets)
    for ax, level in ((linear, 1), (logarithmic, 1), (anisotropy, isotropic), (correlation, 1)):
        line = ax.axhline(level, color=ACCENT, linewidth=0.8, linestyle="--", label="random")
    correlation.legend(handles=[line], loc="upper right", frameon=False)
    return figure


def _image(ax: Axes, power: "Periodogram") -> AxesImage:
    right, top = (
        axis[-1] * len(axis) / (len(axis) - 1) if len(axis) > 1 else power.max_frequency
        for axis in (power.x, power.y)
    )
    ax.set_xlabel(_FREQUENCY[power.power.ndim])
    plane = power.power if power.power.ndim == 2 else power.power[len(power.power) // 2]
    extent = (-right, right, -top, top)
    return ax.imshow(plane, "gray", vmin=0, vmax=_WHITE, origin="lower", extent=extent)


def _power(ax: Axes, rings: "RadialSpectrum", across: str, scale: str, **line: str | None) -> None:
    ax.set_yscale(scale)
    _curve(ax, rings.frequency, np.maximum(rings.power, _FLOOR), across, "mean power", **line)


def _anisotropy(ax: Axes, rings: "RadialSpectrum", across: str, **line: str | None) -> None:
    _curve(ax, rings.frequency, rings.anisotropy, across, "anisotropy (dB)", **line)


def _curve(ax: Axes, x: Floats, y: Floats, across: str, up: str, **line: str | None) -> None:
    ax.plot(x, y, linewidth=1.2, color=line.get("color"), label=line.get("label"))
    ax.set(xlabel=across, ylabel=up)
    ax.grid(alpha=0.25)


def _table(ax: Axes, lines: list[tuple[str, str]]) -> None:
    ax.set_axis_off()
    for height, (label, text) in zip(np.linspace(0.9, 0.1, len(lines)), lines, strict=True):
        ax.text(0.06, height, label, va="center")
        ax.text(1, height, text, va="center", ha="right")
