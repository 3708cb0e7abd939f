"""The continuation that lets both solvers converge from any start.

A step can only move mass across borders that carry density. Cells that are empty, or on separate
parts of the support, have none. So the solvers work on a mixture of the target ρ and a blurred
copy β, which reaches every cell, and the mixing parameter t falls to 0 as the masses improve:

    (1 − s) ρ + s β,    s = t (1 + t) / (t (1 + t) + 6),    β blurred over max(t, 1) half cells.
"""

from functools import cached_property
from typing import Any

import numpy as np

from otsampling._types import Floats
from otsampling.power.kinds import Initialization
from otsampling.power.tessellation import Cells, Edges
from otsampling.solvers.dual import Dual

NEARLY_EMPTY = 1e-2
"""A cell with less than this share of its mass counts as empty."""
_FAR = 0.7  # an L1 error above this is worth trying other weights for; random sites have 0.4
_LIGHT = 0.25  # a t that connects the parts of the support, and changes little else
_LEAST_MIXING = 1e-30
_EVEN_MIX = 6  # s is ½ at t = 2
_ROUGHLY_SOLVED = 0.7  # the mass error at which t may fall


def initial_dual(dual: Dual, initialization: Initialization) -> Dual:
    """A start at which every cell holds some background: this one, or a better one."""
    if exact := initialization.exact(dual.tessellation, dual.wanted):
        dual.release()
        return Dual(exact, dual.wanted)
    if dual.l1_error < _FAR and dual.least_share > 0:
        return dual
    least = _least_background(dual, initialization)
    if dual.l1_error < _FAR and least > NEARLY_EMPTY / 100:
        return dual
    spread = Dual(initialization.spread(dual.tessellation), dual.wanted)
    if spread.l1_error < dual.l1_error or not (dual.least_share > NEARLY_EMPTY or least > 0):
        return spread
    return spread if _least_background(spread, initialization) > 100 * least else dual


def _least_background(dual: Dual, initialization: Initialization) -> float:
    return float(((initialization.background(dual.tessellation) or dual).mass / dual.wanted).min())


class MixedDual(Dual):
    """The dual for the mixture, at the diagram of a ``true`` one."""

    def __init__(self, true: Dual, mixing: float, initialization: Initialization) -> None:
        super().__init__(true.tessellation, true.wanted)
        self.true, self.mixing, self._initialization = true, mixing, initialization
        self.width = max(mixing, 1) if initialization.blurs else 0

    def at(self, weights: Floats, sites: Floats | None = None) -> "MixedDual":
        self.release()
        return MixedDual(self.true.at(weights, sites), self.mixing, self._initialization)

    def remixed(self, mixing: float) -> "MixedDual":
        """The same diagram at another t."""
        other = MixedDual(self.true, mixing, self._initialization)
        other._cells = self._cells if other.width == self.width else None
        return self if mixing == self.mixing else other

    @property
    def cells(self) -> Cells:
        """The integrals of β."""
        self._cells = self._cells or self._initialization.background(self.tessellation, self.width)
        return self._cells or self.true.cells

    def _mix(self, target: Any, blurred: Any) -> Any:
        share = self.mixing * (1 + self.mixing) / (self.mixing * (1 + self.mixing) + _EVEN_MIX)
        return (1 - share) * target + share * blurred

    @cached_property
    def mass(self) -> Floats:
        return self._mix(self.true.mass, self.cells.mass)

    def cost(self) -> float:
        return self._mix(self.true.cost(), super().cost())

    @property
    def edges(self) -> Edges:
        true, blurred = self.true.edges, self.cells.edges
        return true._replace(conductance=self._mix(true.conductance, blurred.conductance))


class Continuation:
    """Chooses the ``problem`` that each step of one solve works on: the true one, or a mixture."""

    def __init__(self, dual: Dual, initialization: Initialization, tol: float) -> None:
        self.problem = self._true = dual
        self._initialization, self._tol = initialization, tol
        self._light = _LIGHT  # falls with t, so that a t which has to return cannot cycle
        self._most = max(8 * len(dual.wanted) ** 0.5, 128)  # blurs the whole target flat
        self._failed: set[float] = set()  # the t at which no step from this diagram helps
        if dual.least_share == 0:
            self._increase()
        self._last = self.mixing

    @property
    def mixing(self) -> float:
        """t."""
        return self.problem.mixing if isinstance(self.problem, MixedDual) else 0.0

    def adjust(self, short_steps: bool) -> bool:
        """Set t for the next step, and return whether it differs from that of the last."""
        if not self.mixing and short_steps:
            self._increase()
        if self.mixing:
            self._decrease()
        elif _disconnected(self._true, self._tol, 0.5):
            self._increase()
        last, self._last = self._last, self.mixing
        return self.mixing != last

    def accept(self, stepped: Dual) -> Dual:
        """Go on from a step on the `problem`, and return the true dual there."""
        self.problem = stepped
        self._true = stepped.true if isinstance(stepped, MixedDual) else stepped
        self._failed.clear()
        return self._true

    def retry(self) -> bool:
        """After a step that failed, raise t. Return False if that cannot help."""
        if self.mixing in self._failed or self.mixing >= self._most:
            return False
        self._failed.add(self.mixing)
        self._increase(16 * self.mixing)
        return True

    def _set(self, mixing: float) -> None:
        if isinstance(self.problem, MixedDual):
            self.problem = self.problem.remixed(mixing)
        else:
            self.problem = MixedDual(self._true, mixing, self._initialization)

    def _increase(self, least: float = 0.0) -> None:
        """Raise t until every cell has mass, and the components' imbalance can flow."""
        dual, mixing = self._true, max(self._light, least)
        lost = dual.wanted[dual.mass < NEARLY_EMPTY * dual.wanted].sum() + _imbalance(dual).sum()
        if self._light == _LIGHT:
            mixing = max(mixing, 2 * len(dual.wanted) ** 0.5 * float(lost))
        self._set(min(mixing, self._most))
        if self.problem.least_share < NEARLY_EMPTY:
            enough = min(NEARLY_EMPTY, _least_background(dual, self._initialization) / 10)
            while self.problem.least_share < enough and self.mixing < self._most:
                self._set(min(4 * self.mixing, self._most))

    def _decrease(self) -> None:
        """Lower t for as long as the mixture is roughly solved."""
        dual = self._true
        while self.problem.error < _ROUGHLY_SOLVED and self.mixing > 1:
            self._set(max(self.mixing / 2, 1))
        if self.problem.error < _ROUGHLY_SOLVED and self.problem.l1_error <= dual.l1_error / 2:
            lower = max(self.mixing / 4, _LEAST_MIXING)
            self._light = min(self._light, lower)
            if dual.error < 0.1 and not _disconnected(dual, self._tol, 0):
                self.problem = dual
            else:
                self._set(lower)


def _imbalance(dual: Dual) -> Floats:
    return np.abs(dual.laplacian.imbalance(dual.gradient))


def _disconnected(dual: Dual, tol: float, share: float) -> bool:
    """Whether this share of the error is between groups of cells that have no common border."""
    if dual.laplacian.components == 1:
        return False
    imbalance = _imbalance(dual)
    matters = (imbalance > tol / 2 * dual.wanted).any()
    return bool(matters and imbalance.sum() > share * dual.l1_error)
