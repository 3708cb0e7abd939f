"""Keeping all of the support in reach of `integrate`, however faint the density is there.

Under a density ρ, a point has the weight 1 / ρ. Where ρ is tiny no point lands, so neither the
estimate nor its error bar shows the part of the integral that lies there. A share of the points is
therefore spread by area, which bounds every weight (defensive importance sampling).
"""

from typing import NamedTuple

import numpy as np

from otsampling._types import Array, Function
from otsampling.targets.base import Target
from otsampling.targets.box import Box

_SURVEY = 4096  # points at which the density is looked at
_FAINT = 0.01  # of the mean density on the support
_DEEPEST = 100.0  # a faint point asks for more the fainter it is, up to this factor
_MOST = 0.2  # of the points are spread by area
_MILD = 0.04  # a need below this is a density that meets zero linearly, as at a horizon
_FEW = 0.02  # a faint share this small lies in a few cells, whose own draws reach it
_TINY = 1e-100  # of its peak: a density on its way to underflow spends much of its area below this
_LAST = 1e-250  # a tail spends a tenth of its length below this; a compact bump next to none
_ENOUGH = 16  # positive values, for some of them to be that tiny
_ZEROS = 64  # tried one at a time, since the processor flags underflow for a whole call


class Cover(NamedTuple):
    """A target for placing nodes."""

    target: Target
    underflows: bool
    """Whether it takes in places where the given density is 0 only by underflow."""


def cover(target: Target, *, by_cells: bool) -> Cover:
    """The target itself or, where its density is faint on part of the support, a flatter one."""
    if target.uniform:
        return Cover(target, False)
    points, density = _survey(target)
    underflows = _underflows(target, points, density)
    support = points if underflows else points[density > 0]
    if not len(support):
        return Cover(target, False)
    area = target.area * len(support) / len(points)
    relative = _node_density(target, support) * area
    faint = relative[relative < _FAINT]
    need = np.sum(_FAINT / np.maximum(faint, _FAINT / _DEEPEST)) / len(support)
    few = by_cells and target.has_cells and len(faint) <= _FEW * len(support)
    if not underflows and (few or need <= _MILD):
        return Cover(target, False)
    share = float(np.clip(need, _MILD, _MOST))
    return Cover(target.flattened(share, everywhere=underflows), underflows)


def without_underflow(target: Target) -> Target:
    """The target itself, or one whose density is tiny where the given one underflows."""
    if target.function and _underflows(target, *_survey(target)):
        return target.flattened(_TINY, everywhere=True)
    return target


def _survey(target: Target) -> tuple[Array, Array]:
    """Points all over the domain, the same every time, and the given density there."""
    points = target.frame.outward(target.draw_by_area(_SURVEY, np.random.default_rng(0)))
    return points, target.given_density(points)


def _node_density(target: Target, points: Array) -> Array:
    if isinstance(target, Box):
        return target.warp.pdf(target.frame.inward(points)) / target.frame.scale**target.dimension
    return target.pdf(points)


def _underflows(target: Target, points: Array, density: Array) -> bool:
    """Whether a density function fades to 0 in float64, and is nowhere cut off."""
    positive, zeros = density[density > 0], points[density == 0]
    if target.function is None or not len(zeros):
        return False
    # In (peak + 1) × mask, the peak underflows at the zeros without being their cause.
    if len(positive) >= _ENOUGH and positive.min() > _TINY * positive.max():
        return False
    # A cut shows best near the peak, where nothing underflows.
    closest = np.argsort(np.square(zeros - points[density.argmax()]).sum(axis=1))
    tried = np.vstack([zeros[closest[:_ZEROS]], zeros[:: max(1, len(zeros) // _ZEROS)]])
    flagged = all(_flags_underflow(target.function, point) for point in tried)
    return flagged or _fades_out(points, density)


def _fades_out(points: Array, density: Array) -> bool:
    """For functions that clear the flag, as SciPy's special functions do.

    Many values are near the end of float64, and all those beside a zero are tiny.
    """
    from scipy.spatial import KDTree

    if not np.mean(np.append(density[density > 0], 1) < _LAST) > _FEW:
        return False
    beside = KDTree(points).query(points[density == 0], k=2 * points.shape[1] + 1)[1]
    return bool(density[beside].max() < _TINY * density.max())


def _flags_underflow(function: Function, point: Array) -> bool:
    flags = []
    with np.errstate(all="ignore", under="call", call=lambda *_: flags.append(True)):
        function(*point[:, None].copy())
    return bool(flags)
