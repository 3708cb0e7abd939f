"""The course of a command that makes points: check the outputs, watch the work, deliver."""

import math
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, cast

import otsampling as ots
from otsampling.cli.options import Files
from otsampling.cli.terminal import Bar, progress, say
from otsampling.formats import tables
from otsampling.formats.atomic import check_outputs, extension, replacing
from otsampling.formats.write.save import check_format
from otsampling.render.style import style_of
from otsampling.render.samples import Subject, as_subject

Gauge = Callable[["ots.Iteration"], float | None]
"""Tells from an iteration how much of the work is done, if that can be known."""

_RECORD_FORMATS = {"log": ("csv", "txt", "log"), "plot": ("png", "pdf", "svg"), "animate": ("gif",)}


class Job:
    """Made before any input is read, so that a bad output or option costs no time."""

    def __init__(self, files: Files, picture: dict[str, Any], inputs: Iterable[Any]) -> None:
        self.files = files
        self.picture = picture
        self._started = time.perf_counter()
        self._animation: Any = None
        style_of(**picture)
        for path in files.output:
            check_format(path)
        for name, path in files.records().items():
            extension(path, _RECORD_FORMATS[name])
        check_outputs([*files.output, *files.records().values()], filter(None, inputs))

    def expect(self, dimension: int, *, stacked: bool = False) -> None:
        """Refuse the outputs that could not hold the result."""
        for path in self.files.output:
            check_format(path, dimension, stacked=stacked)

    def iterate(
        self, title: str, work: Callable[..., "ots.Transport"], target: "ots.Target", gauge: Gauge
    ) -> "ots.Transport":
        """Run ``work(callback=...)``. The log and plot of a failure are written, to show why."""
        self.expect(target.dimension)
        if self.files.animate:
            self._animation = ots.plot.Animation(target)
        with progress(title) as bar:
            try:
                return work(callback=self._callback(bar, gauge))
            except ots.ConvergenceError as error:
                self._write_records(error.result)
                raise

    def deliver(self, result: Any, *notes: str | None) -> None:
        """Write the result, the records of its run and the summary. The slow film comes last."""
        subject = as_subject(result)
        with progress("Writing") as bar:
            for path in self.files.output:
                bar.show(None, path.name)
                ots.save(result, path, **self.picture)
            self._write_records(result)
            if self.files.animate:
                bar.show(None, self.files.animate.name)
                self._animation.save(self.files.animate, **self.picture)
        if not self.files.output:
            columns = tables.point_columns(subject, barycenters="barycenters" in self.picture)
            tables.write_csv(columns, sys.stdout.buffer)
            sys.stdout.flush()
        written = ", ".join(map(str, [*self.files.output, *self.files.records().values()]))
        seconds = time.perf_counter() - self._started
        parts = [*_describe(subject), *notes, written and f"wrote {written}", f"{seconds:.2f} s"]
        say("; ".join(filter(None, parts)))

    def _callback(self, bar: Bar, gauge: Gauge) -> Callable[["ots.Iteration"], None] | None:
        def watch(step: "ots.Iteration") -> None:
            text = f"{step.number}: W2 {step.wasserstein:.6g}, mass error {step.mass_error:.1e}"
            bar.show(gauge(step), f"iteration {text}")
            if self._animation:
                self._animation(step)

        return watch if bar.visible or self._animation else None

    def _write_records(self, result: "ots.Transport") -> None:
        if self.files.log:
            with replacing(self.files.log) as draft, draft.open("wb") as stream:
                tables.write_csv(tables.log_columns(result.history), stream)
        if self.files.plot:
            _write_plot(result, self.files.plot)


def by_moves(total: int | None) -> Gauge:
    """The share of the moves made, if their number is fixed."""
    return lambda step: step.number / total if total else None


def by_digits(tol: float) -> Gauge:
    """The share of the wanted digits that the masses have."""
    return lambda step: math.log(min(max(step.mass_error, tol), 1)) / math.log(tol)


def _describe(subject: Subject) -> Sequence[str | None]:
    sets, results = subject.sets, cast("Sequence[ots.Transport]", subject.results)
    count = _counted(sum(map(len, sets)), "point")
    if not results:
        stack = f"{_counted(len(sets), 'set')} of {_counted(len(sets[0]), 'point')}"
        return [stack if subject.stacked else count]
    error = f"mass error {max(abs(each.history.mass_error[-1]) for each in results):.1e}"
    if subject.attributes:
        return [f"{count} in {_counted(len(sets), 'feature')}", error]
    (result,) = results
    steps = len(result.history.wasserstein) - 1
    distance = f"Wasserstein distance {result.wasserstein:.6g}"
    parts = [f"{count}, {_counted(steps, 'iteration')}", f"{distance}, {error}"]
    if result.target.frame.projection:
        from otsampling.maps.projection import crs_note

        return [*parts, crs_note(result.target)]
    return parts


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _write_plot(result: "ots.Transport", path: Path) -> None:
    from otsampling.plot.figures import default_settings, new_figure, save_figure

    with default_settings():
        figure = new_figure(9, 3.6)
        left, right = figure.subplots(1, 2)
        ots.plot.history(result, left, curve="wasserstein")
        ots.plot.history(result, right, curve="mass_error")
        figure.suptitle(f"{_counted(len(result.points), 'site')}, $W_2$ = {result.wasserstein:.6g}")
    save_figure(figure, path)
