"""The continuation that lets both solvers converge from any start.

A step can only move mass across borders that carry some. Cells that are empty, or cut off by a
sea, have none. So the solvers work on a hazy copy of the target, which reaches every cell, and the
haze lifts as they go.
"""

import numpy as np

from otsampling.solvers.dual import Dual

STARVED = 1e-2
"""A cell with less than this share of its mass is as good as empty."""
_FAR = 0.7  # an L1 error above this is worth trying other weights for; random sites have 0.4
_LIGHT = 0.25  # enough haze to carry a border across a sea, and too little to disturb the rest
_FAINTEST = 1e-30
_ROUGHLY_SOLVED = 0.7  # the mass error at which a hazy problem has served its purpose


def opening(dual: Dual) -> Dual:
    """A start at which every cell holds some background: this one, or a better one."""
    tessellation = dual.tessellation
    if (exact := tessellation.exact_weights(dual.wanted)) is not None:
        return dual.at(exact)
    if dual.l1_error < _FAR and (dual.leanest > 0 or _thinnest(dual) > STARVED / 100):
        return dual
    viable = dual.leanest > STARVED or _thinnest(dual) > 0
    opened = Dual(tessellation.opened(), dual.wanted)
    better = opened.l1_error < dual.l1_error or _thinnest(opened) > 100 * _thinnest(dual)
    return opened if better or not viable else dual


def _thinnest(dual: Dual) -> float:
    return float((dual.tessellation.background.mass / dual.wanted).min())


def thickest(dual: Dual) -> float:
    """The haze that blurs the whole target flat."""
    return max(8 * len(dual.wanted) ** 0.5, 128)


class Schedule:
    """The haze of one solve. Haze that has to return is fainter each time, so nothing cycles."""

    def __init__(self, tol: float) -> None:
        self._tol, self._light = tol, _LIGHT

    def thickened(self, dual: Dual, least: float = 0.0) -> Dual:
        """The problem under enough haze to feed every cell, and to carry what is stranded."""
        lost = dual.wanted[dual.mass < STARVED * dual.wanted].sum() + _stranded(dual).sum()
        haze = max(self._light, least)
        if self._light == _LIGHT:
            haze = max(haze, 2 * len(dual.wanted) ** 0.5 * float(lost))
        while True:
            hazy = dual.hazed(min(haze, thickest(dual)))
            if hazy.leanest >= min(STARVED, _thinnest(dual) / 10) or haze >= thickest(dual):
                return hazy
            haze *= 4

    def adjusted(self, dual: Dual, hazy: Dual) -> Dual:
        """The problem to work on next, given the true one and the one worked on so far."""
        if not hazy.haze:
            return self.thickened(dual) if _cut_off(dual, self._tol, 0.5) else hazy
        while hazy.error < _ROUGHLY_SOLVED and hazy.haze > 1:
            hazy = dual.hazed(max(hazy.haze / 2, 1))
        if hazy.error < _ROUGHLY_SOLVED and hazy.l1_error <= dual.l1_error / 2:
            thinner = max(hazy.haze / 4, _FAINTEST)
            self._light = min(self._light, thinner)
            clear = dual.error < 0.1 and not _cut_off(dual, self._tol, 0)
            return dual if clear else dual.hazed(thinner)
        return hazy


def _stranded(dual: Dual) -> np.ndarray:
    return np.abs(dual.laplacian.stranded(dual.gradient))


def _cut_off(dual: Dual, tol: float, share: float) -> bool:
    """Whether this share of the error is between groups of cells that have no common border."""
    if dual.laplacian.components == 1:
        return False
    stranded = _stranded(dual)
    matters = (stranded > tol / 2 * dual.wanted).any()
    return bool(matters and stranded.sum() > share * dual.l1_error)
