"""Point sets and the domain that they lie on, checked and brought into the working frame."""

from collections.abc import Sequence
from functools import cached_property
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from otsampling import _checks
from otsampling._types import Complex, Floats, Indices
from otsampling.analysis.raster import Raster
from otsampling.analysis.taper import Taper
from otsampling.power.diagram import PowerDiagram
from otsampling.targets.base import Target, TargetLike, as_target

PointSets: TypeAlias = ArrayLike | PowerDiagram | Sequence[ArrayLike | PowerDiagram]
Periodic: TypeAlias = bool | Sequence[bool]

DENSEST = {2: (2 / 3**0.5) ** 0.5, 3: 2 ** (1 / 6)}
"""By dimension, the spacing of the densest lattice with one point per unit of volume.

These are the hexagonal and the face-centred cubic lattice.
"""
_ACCURACY = 1e-12  # of a transform: powers down to about its square are true
_PIXELS_A_SPACING = 3  # a raster then holds frequencies up to 1.5, past the first peak
_FEWEST_PIXELS = 1 << 16  # enough for an outline when points are few
_ROOM = 4  # volumes of the support: a box of that size round it is not cut down any further
_FEWEST_POINTS = 1024  # a folded box has room for this many, so that each band has frequencies
_PROBES = 4096  # even draws, which give ∫ρ² to a fraction of a percent
_OVERHANG = 1e-3  # of the domain's size: how far rounding in a file may put a point outside
_UNWRAPPED = 0.25  # of the period: how much wider than the torus points that drifted may spread


class Survey:
    """Sets of points on a target in the plane or in space. In the plane, a volume is an area.

    Attributes
    ----------
    given : list of (n, d) arrays
        The sets in the user's coordinates.
    sets : list of (n, d) arrays
        The same in the working frame, measured from the lower corner of the bounding box.
    size, periodic : (d,) arrays
        The sides of that box, and which of its axes are periodic.
    volume, count, spacing : float
        The volume that the points fill, which under a density ρ is 1 / ∫ρ²; the mean number of
        points in a set; and (volume / count)^(1/d).
    """

    def __init__(self, points: PointSets, target: TargetLike, periodic: Periodic) -> None:
        sets = _split(points)
        if target is None and isinstance(sets[0], PowerDiagram):
            target = sets[0].target
        arrays = [_coordinates(one) for one in sets]
        self.target = _domain(target, periodic, 3 if arrays[0].shape[1:] == (3,) else 2)
        self.dimension = self.target.dimension
        self.given = [_checks.points("points", one, self.dimension) for one in arrays]
        if min(map(len, self.given)) < 2:
            raise ValueError("points must hold at least two points in each set")

        self.size, self.periodic = self.target.size, np.array(self.target.periodic_axes)
        self.sets = [self._placed(one) for one in self.given]
        self.volume = self._whole = self.target.area / self.target.frame.scale**self.dimension
        if not self.target.uniform:
            self.volume = 1 / float(self.pdf(self.draw(_PROBES)).mean())
        self.count = float(np.mean([len(one) for one in self.sets]))
        self.spacing = float((self.volume / self.count) ** (1 / self.dimension))

    def _placed(self, given: Floats) -> Floats:
        points = self.target.frame.inward(given) + self.size / 2
        spread = np.ptp(points, axis=0) > (1 + _UNWRAPPED) * self.size
        beyond = np.abs(points - self.size / 2) > self.size / 2 + _OVERHANG * self.size.max()
        outside = np.where(self.periodic, spread, beyond)
        if outside.any():
            raise ValueError(
                f"points span {(*given.min(axis=0).tolist(), *given.max(axis=0).tolist())}, past "
                f"the target's bounds {self.target.bounds}; give the target that they lie on"
            )
        for axis in np.flatnonzero(self.periodic):
            side = self.size[axis]
            points[:, axis] = points[:, axis] % side % side  # the first can round up to the side
        return points

    def tree(self, points: Floats) -> KDTree:
        """A search tree that measures distances as the domain does."""
        period = self.size * self.periodic if self.periodic.any() else None
        return KDTree(points, boxsize=period, balanced_tree=False)

    def pdf(self, points: Floats) -> Floats:
        """The target's density, in the coordinates of `sets`."""
        frame = self.target.frame
        density = self.target.unchecked_pdf(frame.outward(points - self.size / 2))
        return density * frame.scale**self.dimension

    def draw(self, count: int) -> Floats:
        """At least this many even draws from the target, the same every time."""
        return self.target.draw(count, np.random.default_rng(0), even=True) + self.size / 2

    def probes(self, count: int) -> tuple[Floats, Floats]:
        """Points that cover the support: draws by mass, and those by volume that fall on it."""
        spread = self.target.draw_by_area(count, np.random.default_rng(0)) + self.size / 2
        return self.draw(count), spread if self.target.uniform else spread[self.pdf(spread) > 0]

    @property
    def flat(self) -> bool:
        """Whether the domain is a uniform torus, the same everywhere, which needs no raster."""
        return bool(self.periodic.all()) and self.target.uniform

    @cached_property
    def rough_support(self) -> float:
        """The volume where the density is positive, well enough to choose a raster by."""
        if self.target.uniform:
            return self.volume
        return max(self.volume, self._whole * len(self.probes(_PROBES)[1]) / _PROBES)

    @cached_property
    def support(self) -> float:
        """The volume where the density is positive."""
        return self.volume if self.target.uniform else Raster(self, 0).support or self.volume

    @property
    def pixel(self) -> float:
        """The side of a pixel that resolves both the points' spacing and the outline."""
        covered = min(self.size.prod(), _ROOM * self.rough_support)
        for_outline = float(covered / _FEWEST_PIXELS) ** (1 / self.dimension)
        return min(self.spacing / _PIXELS_A_SPACING, for_outline)

    @cached_property
    def folds(self) -> Indices:
        """(d,) a spectrum takes every so-manyth harmonic of the box, which is mostly every one.

        A support that fills little of its box has few independent frequencies. Those taken are
        the harmonics of a smaller box, into which the large one is folded with no error.
        """
        room = _ROOM * self.volume * max(1, _FEWEST_POINTS / self.count)
        # The side s for which the product of min(size, s) over the axes is that room.
        shorter = np.cumprod([1, *np.sort(self.size)[:-1]])
        side = np.max((room / shorter) ** (1 / np.arange(self.dimension, 0, -1)))
        return np.maximum(self.size // side, 1).astype(np.int64)

    @cached_property
    def taper(self) -> Taper:
        """The weight that fades the points out before the edge."""
        return Taper(self)

    def transform(self, points: Floats, weights: Floats, harmonics: Sequence[Indices]) -> Complex:
        """Σ w exp(−2πi k·x) at harmonics of the folded box, which are centred on 0."""
        from finufft import Plan

        plan = Plan(1, tuple(map(len, harmonics)), eps=_ACCURACY, isign=-1, nthreads=1)
        plan.setpts(*np.ascontiguousarray(2 * np.pi * (points * (self.folds / self.size) % 1).T))
        return plan.execute(weights.astype(complex))


def _split(points: PointSets) -> list[ArrayLike | PowerDiagram]:
    """One set or several, as a list of sets."""
    if isinstance(points, np.ndarray):
        several = points.ndim == 3 and len(points) > 0
    else:
        first = points[0] if isinstance(points, list | tuple) and points else None
        several = isinstance(first, PowerDiagram) or np.asarray(first, object).ndim == 2
    return list(points) if several else [points]  # type: ignore[arg-type, list-item]


def _coordinates(one: ArrayLike | PowerDiagram) -> Floats:
    array = _checks.numbers("points", one.points if isinstance(one, PowerDiagram) else one)
    if array.ndim == 2 and array.shape[1] > 3:
        raise ValueError(
            f"points have {array.shape[1]} coordinates, too many to analyse; "
            "choose two of the columns, or three"
        )
    return array


def _domain(target: TargetLike, periodic: Periodic, dimension: int) -> Target:
    if target is None:
        return Target.box([0] * dimension, [1] * dimension, periodic=periodic)
    chosen = as_target(target)
    if chosen.dimension not in DENSEST or chosen.intrinsic_dimension != chosen.dimension:
        raise ValueError(f"target must be planar or a volume to be analysed; got {chosen!r}")
    asked = _domain(None, periodic, chosen.dimension).periodic_axes
    if np.greater(asked, chosen.periodic_axes).any():
        raise ValueError(
            "periodic is set, but the target is not; give Target.box(..., periodic=True) as target"
        )
    return chosen


def checked_limit(name: str, value: float) -> float:
    """A positive, finite limit of frequency or distance."""
    number = _checks.numbers(name, value)
    if number.ndim or number <= 0:
        raise ValueError(f"{name} must be a positive number; got {value!r}")
    return float(number)
