"""A transport that is solved when something first needs its cells."""

from dataclasses import fields, replace
from typing import Any

from otsampling import _checks
from otsampling._types import Floats
from otsampling.solvers.result import History, Transport
from otsampling.solvers.transport import transport
from otsampling.targets.base import Target


class Deferred(Transport):
    """Points of equal masses. Its history has one entry, which is that of the solved transport."""

    def __init__(self, points: Floats, target: Target, tol: float, workers: int | None) -> None:
        masses = _checks.frozen(_checks.masses(None, len(points)))
        options = {"tol": tol, "workers": workers}
        vars(self).update(
            points=_checks.frozen(points), target=target, masses=masses, _options=options
        )

    def __getattr__(self, name: str) -> Any:
        if name not in _SOLVED:
            raise AttributeError(f"'Transport' object has no attribute {name!r}")
        solved = transport(self.points, self.target, **self._options)
        *columns, tol = vars(solved.history).values()
        distances, errors, totals, seconds = (column[-1:] for column in columns)
        last = History(distances, errors, totals, seconds, tol)
        solved = replace(solved, history=last)
        vars(self).update({field: getattr(solved, field) for field in _SOLVED})
        return vars(self)[name]


_SOLVED = {field.name for field in fields(Transport)} - {"points", "target"}
