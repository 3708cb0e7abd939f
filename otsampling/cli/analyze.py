"""``otsampling analyze``."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

import otsampling as ots
from otsampling.cli.options import DOMAIN, Domain, Table, refuse
from otsampling.cli.terminal import progress, say

if TYPE_CHECKING:
    from otsampling._types import Floats

Bounds = tuple[float, float, float, float, float, float] | tuple[float, float, float, float]

_FILLED = 0.5  # points that span this much of each side of the unit box are taken to lie on it
_MISFIT = 2.0  # an energy that even random points on a square seldom reach
_UNIT_BOXES = {2: ("square", "torus"), 3: ("cube", "periodic cube")}


def analyze(
    points: Path,
    target: Path | None = None,
    /,
    *,
    output: Annotated[Path | None, Parameter(name=["--output", "-o"])] = None,
    workers: int | None = None,
    box: Annotated[Bounds | None, Parameter(group=DOMAIN, metavar="X0 Y0 [Z0] X1 Y1 [Z1]")] = None,
    domain: Domain = Domain(),
    table: Table = Table(),
) -> None:
    """Measure the spacing, regularity and spectrum of points in the plane or in space.

    Parameters
    ----------
    points
        A table of points, ours or anyone's. Several sets in one file are averaged.
    target
        The domain that they lie on. By default the unit square or cube, or else their bounding box.
    output
        A one-page figure to write: .png, .pdf or .svg.
    workers
        Threads; by default one a core.
    box
        The corners of a rectangle or box that they lie on, in place of TARGET.
    """
    import numpy as np

    from otsampling._threads import Workers
    from otsampling.analysis import fourier, pairs, quality
    from otsampling.analysis.survey import Survey
    from otsampling.cli.sites import on_map

    if output:
        from otsampling.plot.figures import check_figure, save_figure
        from otsampling.plot.spectrum import report

        check_figure(output, [path for path in (points, target, domain.density) if path])
    rows = replace(table, mass=table.mass or "none").read(points, None, sets=True)
    region, place = _domain(domain, target, box, rows.points)
    rows, _ = on_map(rows, region)
    ends = np.bincount(rows.set_of).cumsum()  # sets may differ in size, as dart throwing's do
    sets = np.split(rows.points[np.argsort(rows.set_of, kind="stable")], ends[:-1])
    survey = Survey(sets, region, False)
    with progress("Measuring"), Workers(workers) as pool:
        figures = quality.summarize(survey, pool)
        if output:
            power = fourier.periodogram(survey, fourier.MAX_FREQUENCY, pool)
            correlation = pairs.correlate(survey, pairs.MAX_DISTANCE, pairs.BINS, pool)
            title = f"{points.name} on {place}"
            save_figure(report(title, survey, figures, power, correlation), output)
    sys.stdout.buffer.write(f"{figures}\n".encode())  # not every locale has its symbols
    sys.stdout.flush()
    say(f"Measured on {place}.")
    if not (target or box) and figures.energy > _MISFIT:
        say("The points do not fill it evenly. If they lie on another domain, give it as TARGET.")


def _domain(
    domain: Domain, path: Path | None, box: tuple[float, ...] | None, points: "Floats"
) -> tuple["ots.Target", str]:
    """The target that the points lie on, and its name."""
    if path:
        refuse("cannot go with a TARGET file", box=box)
        return domain.target(path), path.name
    refuse("needs a map as TARGET", **domain.selection())
    if box is None and not domain.periodic and not domain.density:  # those need true sides
        box = _bounding_box(points)
    if box is None:
        dimension = 3 if points.shape[1] == 3 else 2
        name = _UNIT_BOXES[dimension][bool(domain.periodic)]
        return domain.target(None, dimension), f"the unit {name}"
    lower, upper = box[: len(box) // 2], box[len(box) // 2 :]
    sides = " × ".join(map("[{:.7g}, {:.7g}]".format, lower, upper))
    return domain.box(lower, upper), f"the {'torus' if domain.periodic else 'box'} {sides}"


def _bounding_box(points: "Floats") -> tuple[float, ...] | None:
    """The box around the points, or None if they look drawn from the unit square or cube."""
    lower, upper = points.min(axis=0), points.max(axis=0)
    on_unit_box = lower.min() >= 0 and upper.max() <= 1 and (upper - lower).min() >= _FILLED
    if on_unit_box or len(lower) not in _UNIT_BOXES or (lower == upper).any():
        return None
    return (*lower.tolist(), *upper.tolist())
