"""What a command that makes points reports: its progress, its output files and a summary."""

import math
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, cast

import numpy as np

import otsampling as ots
from otsampling._types import Floats
from otsampling.cli.options import Files, given
from otsampling.cli.terminal import Bar, progress, say
from otsampling.formats.atomic import check_outputs, extension, replacing
from otsampling.formats.write.csv import point_columns, write_csv
from otsampling.formats.write.save import check_format
from otsampling.maps.projection import crs_note
from otsampling.render.samples import Samples, as_samples
from otsampling.render.style import style_of

ShareDone = Callable[["ots.Iteration"], float | None]
"""Tells from an iteration how much of the work is done, if that can be known."""

_RECORD_FORMATS = {"log": ("csv", "txt", "log"), "plot": ("png", "pdf", "svg"), "animate": ("gif",)}
_TABLES = (".csv", ".txt", ".npy")
_LOGGED = ("wasserstein", "mass_error", "l1_error", "seconds")


class Reporter:
    """Made before any input is read, so that a bad output or option costs no time."""

    def __init__(self, files: Files, picture: dict[str, Any], inputs: Iterable[Any]) -> None:
        self.files = files
        self.picture = picture
        self._started = time.perf_counter()
        self._animation: Any = None
        style_of(**picture)
        self.expect(None)
        for name, path in files.records().items():
            extension(path, _RECORD_FORMATS[name])
        check_outputs([*files.output, *files.records().values()], filter(None, inputs))

    def expect(self, dimension: int | None, *, stacked: bool = False) -> None:
        """Refuse the outputs that could not hold the result."""
        for path in self.files.output:
            check_format(path, dimension, stacked=stacked)

    def iterate(
        self,
        title: str,
        work: Callable[..., "ots.Transport"],
        target: "ots.Target",
        share_done: ShareDone,
    ) -> "ots.Transport":
        """Run ``work(callback=...)``. The log and plot of a failure are written, to show why."""
        self.expect(target.dimension)
        if self.files.animate:
            self._animation = ots.plot.Animation(target)
        with progress(title) as bar:
            try:
                return work(callback=self._callback(bar, share_done))
            except ots.ConvergenceError as error:
                self._write_records(error.result)
                raise

    def write(
        self,
        result: Any,
        *notes: str | None,
        target: "ots.Target | None" = None,
        run: Any = None,
        table: Callable[[], tuple[Any, Floats]] | None = None,
    ) -> None:
        """Write the result, the records of its run and the summary. The slow GIF comes last.

        Bare points may come with their ``target`` and the ``run`` that made them, and ``table``
        may give other points and their radii for the formats that hold only numbers.
        """
        samples = as_samples(result)
        with progress("Writing") as bar:
            for path in self.files.output:
                bar.show(None, path.name)
                if table and path.suffix.lower() in _TABLES:
                    ots.save(table()[0], path, radius=table()[1])
                else:
                    ots.save(result, path, **given(target=target), **self.picture)
            self._write_records(result if run is None else run)
            if self.files.animate:
                bar.show(None, self.files.animate.name)
                self._animation.save(self.files.animate, **self.picture)
        if not self.files.output:
            rows, radii = table() if table else (result, None)
            barycenters = "barycenters" in self.picture
            columns = point_columns(as_samples(rows), barycenters=barycenters, radii=radii)
            write_csv(columns, sys.stdout.buffer)
            sys.stdout.flush()
        written = ", ".join(map(str, [*self.files.output, *self.files.records().values()]))
        seconds = time.perf_counter() - self._started
        parts = [*_describe(samples), *notes, written and f"wrote {written}", f"{seconds:.2f} s"]
        say("; ".join(filter(None, parts)))

    def _callback(
        self, bar: Bar, share_done: ShareDone
    ) -> Callable[["ots.Iteration"], None] | None:
        def watch(step: "ots.Iteration") -> None:
            text = f"{step.number}: W2 {step.wasserstein:.6g}, mass error {step.mass_error:.1e}"
            bar.show(share_done(step), f"iteration {text}")
            if self._animation:
                self._animation(step)

        return watch if bar.visible or self._animation else None

    def _write_records(self, result: "ots.Transport") -> None:
        if self.files.log:
            columns: dict[str, Any] = {"iteration": np.arange(len(result.history.seconds))}
            columns |= {name: getattr(result.history, name) for name in _LOGGED}
            with replacing(self.files.log) as draft, draft.open("wb") as stream:
                write_csv(columns, stream)
        if self.files.plot:
            _write_plot(result, self.files.plot)


def by_moves(total: int | None) -> ShareDone:
    """The share of the moves made, if their number is fixed."""
    return lambda step: step.number / total if total else None


def by_digits(tol: float) -> ShareDone:
    """The share of the wanted digits that the masses have."""
    return lambda step: math.log(min(max(step.mass_error, tol), 1)) / math.log(tol)


def _describe(samples: Samples) -> Sequence[str | None]:
    sets, results = samples.sets, cast("Sequence[ots.Transport]", samples.results)
    count = _counted(sum(map(len, sets)), "point")
    if not results:
        stack = f"{_counted(len(sets), 'set')} of {_counted(len(sets[0]), 'point')}"
        return [stack if samples.stacked else count]
    if samples.attributes:  # the classes of one feature share its record
        return [f"{count} in {_counted(len(set(map(id, samples.attributes))), 'feature')}"]
    if samples.classes:
        return [count]
    (result,) = results
    error = f"mass error {result.history.mass_error[-1]:.1e}"
    steps = len(result.history.wasserstein) - 1
    distance = f"Wasserstein distance {result.wasserstein:.6g}"
    parts = [f"{count}, {_counted(steps, 'iteration')}", f"{distance}, {error}"]
    return [*parts, crs_note(result.target)]


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _write_plot(result: "ots.Transport", path: Path) -> None:
    from otsampling.plot.figures import new_figure, save_figure
    from otsampling.render.paint import default_settings

    with default_settings():
        figure = new_figure(9, 3.6)
        left, right = figure.subplots(1, 2)
        ots.plot.history(result, left, curve="wasserstein")
        ots.plot.history(result, right, curve="mass_error")
        figure.suptitle(f"{_counted(len(result.points), 'site')}, $W_2$ = {result.wasserstein:.6g}")
    save_figure(figure, path)
