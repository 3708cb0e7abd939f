"""The command line. Its modules import NumPy and all else only once a command runs."""

import gc
import os
import signal
import sys
from types import FrameType
from typing import NoReturn

from otsampling.cli import terminal
from otsampling.formats.atomic import discard_unfinished

_SIGNALLED = 128  # plus the number of the signal, as shells report it
_SIGPIPE = 13


def main() -> NoReturn:
    """Run the command in ``sys.argv``, and end the process."""
    for number in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) != signal.SIG_IGN:  # as it is in a script's background job
            signal.signal(number, _stop)
    if sys.stdout:  # were it unbuffered, a write could stop short on a full disk and not say so
        sys.stdout = open(1, "w", encoding=sys.stdout.encoding, closefd=False)  # noqa: SIM115
    from otsampling.cli.app import run

    try:
        status = run(sys.argv[1:])
    except BrokenPipeError:
        status = _SIGNALLED + _SIGPIPE
    if status:
        sys.stderr.flush()
        os._exit(status)  # a normal exit would try again to write what failed, and complain
    gc.freeze()  # or the exit spends a fifth of a second collecting Numba's objects
    sys.exit(status)


def _stop(number: int, frame: FrameType | None) -> NoReturn:
    """End at once, since an exception would wait for every thread and can get lost in LLVM.

    A shell leaves its loop or script only if the command dies of the signal.
    """
    discard_unfinished()
    terminal.abandon()
    signal.signal(number, signal.SIG_DFL)
    if os.name == "posix":
        signal.raise_signal(number)  # returns only in process 1, as in a container
    os._exit(_SIGNALLED + number)
