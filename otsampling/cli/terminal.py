"""What a command tells its user, all on standard error."""

import contextlib
import os
import sys
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rich.progress import Progress

_NOTICE = "Compiling kernels: some seconds, the first time that a kind of job is run."
_CLEAR_LINE = b"\r\x1b[2K"
_SHOW_CURSOR = b"\x1b[?25h"


class Bar:
    """A progress bar, which does nothing unless standard error is a terminal."""

    def __init__(self, display: "Progress | None") -> None:
        self._display = display

    @property
    def visible(self) -> bool:
        return self._display is not None

    def show(self, fraction: float | None, text: str = "") -> None:
        """Set how much is done, if that is known, and the words after the bar."""
        if self._display:
            (task,) = self._display.tasks
            task.total = None if fraction is None else 1  # update() cannot unset it
            self._display.update(task.id, completed=min(fraction or 0, 0.999), text=text)


def say(line: str) -> None:
    """Print one line, whatever characters a file's contents have put in it."""
    plain = "".join(mark if mark.isprintable() else " " for mark in line)
    print(" ".join(plain.split()), file=sys.stderr, flush=True)


@contextlib.contextmanager
def progress(title: str) -> Iterator[Bar]:
    """Show a bar while the block runs, and a notice if it has to compile."""
    with _compile_notice():
        if not sys.stderr.isatty():
            yield Bar(None)
            return
        with _display() as display:
            display.add_task(title, total=None, text="")
            yield Bar(display)


def abandon() -> None:
    """Leave the terminal tidy, from a signal handler: no lock may be taken."""
    with contextlib.suppress(OSError):
        os.write(2, (_CLEAR_LINE + _SHOW_CURSOR) * os.isatty(2) + b"otsampling: interrupted\n")


_say_once = cache(say)


def _display() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    return Progress(
        TextColumn("{task.description}"),
        BarColumn(bar_width=14),
        TimeElapsedColumn(),
        TextColumn("{task.fields[text]}", markup=False),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )


def _compile_notice() -> contextlib.AbstractContextManager[Any]:
    from numba.core import event

    class Notice(event.Listener):
        def on_start(self, started: event.Event) -> None:
            _say_once(_NOTICE)

        def on_end(self, ended: event.Event) -> None:
            pass

    return event.install_listener("numba:compile", Notice())
