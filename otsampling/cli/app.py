"""The commands, and how each way of ending becomes an exit code."""

from collections.abc import Sequence
from importlib import import_module

from cyclopts import App, CycloptsError, Parameter

import otsampling
from otsampling.cli import terminal

COMMANDS = ("sample", "transport", "stipple", "analyze", "convergence")
"""Each is a function of that name, in a module of that name."""

_NOT_CONVERGED = 1
_BAD_INPUT = 2


def run(arguments: Sequence[str]) -> int:
    """Run a command, and return its exit code."""
    try:
        _app()(arguments, print_error=False, exit_on_error=False, result_action="return_none")
        print(end="", flush=True)
    except BrokenPipeError:
        raise
    except CycloptsError as error:
        return _fail(f"{error} See --help.", _BAD_INPUT)
    except MemoryError:
        return _fail("out of memory; use fewer points or a smaller input", _BAD_INPUT)
    except (ValueError, OSError, ImportError) as error:
        return _fail(str(error), _BAD_INPUT)
    except RuntimeError as error:
        if not isinstance(error, otsampling.ConvergenceError):
            raise
        return _fail(str(error), _NOT_CONVERGED)
    return 0


def _app() -> App:
    app = App(
        name="otsampling",
        help="Evenly spread points and equal-mass cells, by semi-discrete optimal transport.",
        help_format="plaintext",
        version=otsampling.__version__,
        default_parameter=Parameter(negative=()),
    )
    for rank, name in enumerate(COMMANDS):
        app.command(getattr(import_module(f"otsampling.cli.{name}"), name), sort_key=rank)
    return app


def _fail(message: str, status: int) -> int:
    terminal.say(f"otsampling: error: {message}")
    return status
