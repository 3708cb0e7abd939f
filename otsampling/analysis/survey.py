"""Point sets and the domain that they lie on, checked and brought into the working frame."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage
from scipy.spatial import KDTree

from otsampling import _checks
from otsampling._types import Floats
from otsampling.power.diagram import PowerDiagram
from otsampling.targets.base import Target, TargetLike, as_target
from otsampling.targets.region import Region

PointSets: TypeAlias = ArrayLike | PowerDiagram | Sequence[ArrayLike | PowerDiagram]

HEXAGONAL = math.sqrt(2 / math.sqrt(3))
"""The spacing of a hexagonal lattice with one point per unit of area."""
_PIXELS_A_POINT = 9  # the raster then holds frequencies up to 1.5, past the first peak
_PIXELS = (1 << 16, 1 << 24)  # enough for an outline when points are few; at most about 1 GB
_PROBES = 4096  # even draws, which give ∫ρ² to a fraction of a percent
_OVERHANG = 1e-3  # of the domain's size: how far rounding in a file may put a point outside
_UNWRAPPED = 0.25  # of the period: how much wider than the torus points that drifted may spread


class Survey:
    """Sets of points on a planar target.

    Attributes
    ----------
    given : list of (n, 2) arrays
        The sets in the user's coordinates.
    sets : list of (n, 2) arrays
        The same in the working frame, measured from the lower corner of the bounding box.
    size : (2,) array
        The sides of that box.
    area, count, spacing : float
        The area that the points fill, which under a density ρ is 1 / ∫ρ²; the mean number of points
        in a set; and √(area / count).
    """

    def __init__(self, points: PointSets, target: TargetLike, periodic: bool) -> None:
        sets = _split(points)
        if target is None and isinstance(sets[0], PowerDiagram):
            target = sets[0].target
        self.target = _planar(target, periodic)
        self.given = [self._checked(one) for one in sets]

        self.size = self.target.size
        self.sets = [self._placed(one) for one in self.given]
        self.area = self.target.area / self.target.frame.scale**2
        if not self.target.uniform:
            probes = self.target.draw(_PROBES, np.random.default_rng(0), even=True)
            self.area = 1 / float(self.pdf(probes + self.size / 2).mean())
        self.count = float(np.mean([len(one) for one in self.sets]))
        self.spacing = math.sqrt(self.area / self.count)

    def _checked(self, one: ArrayLike | PowerDiagram) -> Floats:
        array = _checks.numbers("points", one.points if isinstance(one, PowerDiagram) else one)
        if array.ndim == 2 and array.shape[1] > 2:
            raise ValueError(
                f"points have {array.shape[1]} coordinates, and analysis is planar; "
                "choose two of the columns"
            )
        if len(_checks.points("points", array, 2)) < 2:
            raise ValueError("points must hold at least two points in each set")
        return array

    def _placed(self, given: Floats) -> Floats:
        points = self.target.frame.inward(given) + self.size / 2
        if self.target.periodic:
            outside = np.ptp(points, axis=0) > (1 + _UNWRAPPED) * self.size
        else:
            outside = np.abs(points - self.size / 2) > self.size / 2 + _OVERHANG * self.size.max()
        if outside.any():
            raise ValueError(
                f"points span {(*given.min(axis=0).tolist(), *given.max(axis=0).tolist())}, past "
                f"the target's bounds {self.target.bounds}; give the target that they lie on"
            )
        if self.target.periodic:
            return points % self.size % self.size  # the first can round up to the size itself
        return points

    def tree(self, points: Floats) -> KDTree:
        """A search tree that measures distances as the domain does."""
        return KDTree(points, boxsize=self.target.period, balanced_tree=False)

    def pdf(self, points: Floats) -> Floats:
        """The target's density, in the coordinates of `sets`."""
        frame = self.target.frame
        return self.target.unchecked_pdf(frame.outward(points - self.size / 2)) * frame.scale**2

    @property
    def flat(self) -> bool:
        """Whether the domain is a uniform torus, the same everywhere, which needs no raster."""
        return self.target.periodic and self.target.uniform

    @cached_property
    def raster(self) -> Floats:
        """The density at the centres of pixels over the box, indexed [x, y]."""
        pixels = np.clip(_PIXELS_A_POINT * self.size.prod() / self.spacing**2, *_PIXELS)
        shape = np.clip(np.ceil(self.size * np.sqrt(pixels / self.size.prod())), 1, pixels)
        across, up = (
            (np.arange(cells) + 0.5) * side / cells
            for cells, side in zip(shape, self.size, strict=True)
        )
        centres = np.stack(np.meshgrid(across, up, indexing="ij"), axis=-1)
        density = self.pdf(centres.reshape(-1, 2)).reshape(centres.shape[:2])
        if not density.any():
            raise ValueError("target fills too little of its bounding box; analyse a part of it")
        return density

    @property
    def support(self) -> float:
        """The area where the density is positive."""
        return self.area if self.target.uniform else (self.raster > 0).mean() * self.size.prod()

    @property
    def pixel(self) -> Floats:
        """The sides of a pixel of the raster."""
        return self.size / self.raster.shape

    @cached_property
    def depth(self) -> Floats:
        """How far each pixel lies inside the support of a target that is not periodic."""
        to_outside = ndimage.distance_transform_edt(np.pad(self.raster > 0, 1), self.pixel)
        return np.maximum(to_outside[1:-1, 1:-1] - self.pixel.min() / 2, 0)

    def read(self, image: Floats, points: Floats, order: int) -> Floats:
        """An image over the raster's pixels, interpolated by a spline of this order."""
        return ndimage.map_coordinates(
            image, (points / self.pixel - 0.5).T, order=order, mode="grid-constant"
        )


def _split(points: PointSets) -> list[ArrayLike | PowerDiagram]:
    """One set or several, as a list of sets."""
    if isinstance(points, np.ndarray):
        several = points.ndim == 3 and len(points) > 0
    else:
        first = points[0] if isinstance(points, list | tuple) and points else None
        several = isinstance(first, PowerDiagram) or np.asarray(first, object).ndim == 2
    return list(points) if several else [points]  # type: ignore[arg-type, list-item]


def _planar(target: TargetLike, periodic: bool) -> Region:
    _checks.choice("periodic", periodic, (False, True))
    chosen = Target.box((0, 0), (1, 1), periodic=periodic) if target is None else as_target(target)
    if chosen.dimension != 2:
        raise ValueError(f"target must be planar to be analysed; got {chosen!r}")
    if chosen.periodic and not all(chosen.periodic_axes):
        raise ValueError(
            "target is periodic along one axis only, and analysis needs both or neither; "
            "give the same box without periodic as target"
        )
    if periodic and not chosen.periodic:
        raise ValueError(
            "periodic is set, but the target is not; give Target.box(..., periodic=True) as target"
        )
    return cast(Region, chosen)


def checked_limit(name: str, value: float) -> float:
    """A positive, finite limit of frequency or distance."""
    number = _checks.numbers(name, value)
    if number.ndim or number <= 0:
        raise ValueError(f"{name} must be a positive number; got {value!r}")
    return float(number)
