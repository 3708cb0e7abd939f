"""Defensive importance sampling, for parts of the support where the density is very low.

Under a density ρ, a point has the weight 1 / ρ. Where ρ is tiny no point lands, so neither the
estimate nor its error bar shows the part of the integral that lies there. A share of the points is
therefore spread by area, which bounds every weight.
"""

from typing import NamedTuple

import numpy as np

from otsampling._types import Floats, Function, Mask
from otsampling.targets.base import Target

_PROBES = 4096  # points at which the density is evaluated
_FAINT = 0.01  # of the mean density on the support
_MAX_RATIO = 100.0  # a faint point adds min(_FAINT / ρ, this) to the share that is needed
_MAX_SHARE = 0.2  # of the points are spread by area
_MIN_SHARE = 0.04  # a need below this is a density that meets zero linearly, as at a horizon
_FEW = 0.02  # a faint share this small lies in a few cells, whose own draws reach it
_TINY = 1e-100  # of its peak: a density that underflows is below this on much of its area
_NEAR_UNDERFLOW = 1e-250  # a tenth of a tail is below this, and almost none of a compact bump
_NEGLIGIBLE = 1e-6  # of the integral
_ENOUGH = 16  # positive values, for some of them to be that tiny
_ZEROS = 64  # tried one at a time, since the processor flags underflow for a whole call


class Cover(NamedTuple):
    """A target for placing nodes."""

    target: Target
    underflows: bool
    """Whether it takes in places where the given density is 0 only by underflow."""
    tail: float = 0
    """For a density that is cut off and also underflows: the level at which its tail is lost."""


def cover(target: Target, *, by_cells: bool) -> Cover:
    """The target itself or, where its density is faint on part of the support, a flatter one."""
    if target.uniform:
        return Cover(target, False)
    points, density = _probe(target)
    underflows = _underflows(target, points, density)
    support = points if underflows else points[density > 0]
    if not len(support):
        return Cover(target, False)
    area = target.area * len(support) / len(points)
    relative = target.node_density(support) * area
    faint = relative[relative < _FAINT]
    need = np.sum(_FAINT / np.maximum(faint, _FAINT / _MAX_RATIO)) / len(support)
    few = by_cells and target.has_cells and len(faint) <= _FEW * len(support)
    if not underflows and (few or need <= _MIN_SHARE):
        return Cover(target, False)
    share = float(np.clip(need, _MIN_SHARE, _MAX_SHARE))
    is_lost = not underflows and len(support) < len(points) and _has_tail(density)
    tail = _TINY * density.max() if is_lost and target.function else 0
    return Cover(target.flattened(share, everywhere=underflows), underflows, tail)


def check_tail(is_in_tail: Mask, terms: Floats) -> None:
    """Refuse an integrand that matters where a cut cannot be told from underflow."""
    sizes = np.abs(terms)
    if (sizes[..., is_in_tail].sum(axis=-1) > _NEGLIGIBLE * sizes.sum(axis=-1)).any():
        raise ValueError(
            "the density is cut off and also underflows to 0 where f is not small, so its support "
            "is unknown; put the cut in the target's domain"
        )


def without_underflow(target: Target) -> Target:
    """The target itself, or one whose density is tiny where the given one underflows."""
    if target.function and _underflows(target, *_probe(target)):
        return target.flattened(_TINY, everywhere=True)
    return target


def _probe(target: Target) -> tuple[Floats, Floats]:
    """Points all over the domain, the same every time, and the given density there."""
    points = target.frame.outward(target.draw_by_area(_PROBES, np.random.default_rng(0)))
    return points, target.given_density(points)


def _underflows(target: Target, points: Floats, density: Floats) -> bool:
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


def _fades_out(points: Floats, density: Floats) -> bool:
    """For functions that clear the flag, as SciPy's special functions do.

    Many values are near the end of float64, and all those beside a zero are tiny.
    """
    from scipy.spatial import KDTree

    if not _has_tail(density):
        return False
    beside = KDTree(points).query(points[density == 0], k=2 * points.shape[1] + 1)[1]
    return bool(density[beside].max() < _TINY * density.max())


def _has_tail(density: Floats) -> bool:
    return bool(np.mean(np.append(density[density > 0], 1) < _NEAR_UNDERFLOW) > _FEW)


def _flags_underflow(function: Function, point: Floats) -> bool:
    flags = []
    with np.errstate(all="ignore", under="call", call=lambda *_: flags.append(True)):
        function(*point[:, None].copy())
    return bool(flags)
