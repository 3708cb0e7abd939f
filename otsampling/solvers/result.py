"""What a solve or a relaxation returns, reports and raises."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from otsampling._checks import frozen
from otsampling._types import Floats
from otsampling.power.diagram import PowerDiagram
from otsampling.power.sites import Sites
from otsampling.solvers.dual import Dual, dot, squares
from otsampling.solvers.progress import ROUND_OFF, TIES
from otsampling.solvers.solve import Solver
from otsampling.targets.base import Target

_log = logging.getLogger("otsampling")
_LARGE_ERROR = 0.1  # a mass error that no tolerance should accept


@dataclass(frozen=True, eq=False)
class History:
    """One entry for each iteration; entry 0 is the start.

    Attributes
    ----------
    wasserstein : ndarray
        In `sample`, W₂ to within 2%. In `transport`, the root of the dual: a lower bound on W₂.
    mass_error : ndarray
        The largest error of a cell's mass, relative to what it should hold.
    l1_error : ndarray
        The sum of the cells' mass errors.
    seconds : ndarray
        Wall time since the call began.
    tol : float
        The mass error that the run asked for.
    """

    wasserstein: Floats
    mass_error: Floats
    l1_error: Floats
    seconds: Floats
    tol: float = 0.0

    def __len__(self) -> int:
        return len(self.wasserstein)


@dataclass(frozen=True, eq=False)
class Iteration:
    """What a callback is given. Number 0 is the start; the rest is as in `History`."""

    number: int
    points: Floats
    power_weights: Floats
    wasserstein: float
    mass_error: float
    target: Target


Callback: TypeAlias = Callable[[Iteration], object] | None


@dataclass(frozen=True, eq=False, repr=False)
class Transport(PowerDiagram):
    """A power diagram whose cells hold their prescribed masses.

    Attributes
    ----------
    wasserstein : float
        W₂ between the target and the points, in the target's units.
    history : History
    degree : int
        The plain mean over the points is exact, to round-off, for polynomials up to this total
        degree; along a periodic axis, for trigonometric ones. It is 0 without a polish, and on a
        map in degrees.
    """

    wasserstein: float
    history: History
    degree: int = 0


class ConvergenceError(RuntimeError):
    """A tolerance was not met. ``result`` is the best `Transport` or `Estimate` that was found."""

    def __init__(self, message: str, result: Any) -> None:
        super().__init__(message)
        self.result = result

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.result)


class Recorder:
    """Sends each iteration to the history, the callback and the log, and makes the result."""

    def __init__(self, callback: Callback) -> None:
        if callback is not None and not callable(callback):
            raise ValueError(f"callback must be a function of one argument; got {callback!r}")
        self._callback, self._began = callback, time.perf_counter()
        self._rows: list[tuple[float, float, float, float]] = []

    def __len__(self) -> int:
        return len(self._rows)

    def record(
        self, dual: Dual, sites: Sites, points: Callable[[], Floats], gain: float = 0
    ) -> None:
        """Note an iterate whose dual is ``gain`` below W₂². Its points are fetched on demand."""
        number, distance = len(self), _wasserstein(dual, sites, gain)
        self._rows.append((distance, dual.error, dual.l1_error, time.perf_counter() - self._began))
        _log.info("iteration %d: wasserstein %.9g, mass error %.3g", number, distance, dual.error)
        if self._callback is not None:
            weights = frozen(_user_weights(dual, sites))
            fields = frozen(points()), weights, distance, dual.error, dual.tessellation.target
            self._callback(Iteration(number, *fields))

    def result(
        self, run: Solver, sites: Sites, points: Floats, masses: Floats, degree: int = 0
    ) -> Transport:
        """The transport that a solve ended at. One that fell short is raised, not returned."""
        dual, diagram = run.dual, run.dual.tessellation
        share = masses / dual.wanted[sites.site_of] if len(sites.row) < len(points) else None
        distances, errors, totals, seconds = map(frozen, np.array(self._rows).T.copy())
        history = History(distances, errors, totals, seconds, run.tol)
        fields = diagram.target, points, diagram, sites, _user_weights(dual, sites), share
        result = Transport(*fields, dual.cells, _wasserstein(dual, sites), history, degree)
        if run.failure:
            raise ConvergenceError(
                f"the mass error is {dual.error:.2g}, above tol = {run.tol:g}, and {run.failure}; "
                + _remedy(run),
                result,
            )
        return result


def _remedy(run: Solver) -> str:
    if run.failure == ROUND_OFF:
        return "raise tol" if run.dual.error < _LARGE_ERROR else "bring far points nearer"
    if run.failure == TIES:
        return "move a site slightly along that face"
    return "raise tol, or go on from .result with transport and max_iterations"


def _wasserstein(dual: Dual, sites: Sites, gain: float = 0) -> float:
    value = dual.value
    if sites.far:
        weights = sites.true_weights(dual.tessellation.weights)
        value = sites.true_cost(dual.cells) + dot(weights, dual.gradient)
    return max(value + gain, 0.0) ** 0.5 * dual.tessellation.target.frame.scale


def _user_weights(dual: Dual, sites: Sites) -> Floats:
    diagram = dual.tessellation
    by_site = sites.true_weights(diagram.weights)
    weights = by_site.take(sites.site_of)
    if sites.massless is not None:  # their power then exceeds one site's all over the target
        distance = np.sqrt(squares(sites.far[0] if sites.far else diagram.sites))
        reach = distance + np.linalg.norm(diagram.target.size)
        weights[sites.massless] = (by_site - reach**2).max()
    return weights * diagram.target.frame.scale**2
