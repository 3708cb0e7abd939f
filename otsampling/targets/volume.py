"""A box in three dimensions, or a solid within one. Both have cells."""

from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from otsampling import _checks
from otsampling._types import Density, Floats, Indices, Mask
from otsampling.geometry.partition import FIRST_LEAF, OUTSIDE, VOXELS, Partition
from otsampling.geometry.polynomials import Basis
from otsampling.targets.base import Target
from otsampling.targets.box import Box
from otsampling.targets.draw import pick
from otsampling.targets.function import evaluate
from otsampling.targets.volume_moments import box_moments, solid_moments, voxel_moments
from otsampling.targets.warp import MARGINAL_DRAWS

if TYPE_CHECKING:
    from otsampling.targets.shells import Shells
    from otsampling.targets.solid import Solid

_PROBES = 2**18  # points at which a density function is first looked at
_MOST_PROPOSALS = 2**22  # at a time
_TIGHTER = 4  # how much smaller a solid's own boxes must be, since draws from them are less even
_STEPS = {3: 1.2207440846057596, 4: 1.1673039782614187}
"""The root of xᵈ⁺¹ = x + 1, whose powers are the steps of an even sequence in d dimensions."""


class _Envelope(NamedTuple):
    """Boxes that cover a measure, each with a bound on its density."""

    lower: Floats
    size: Floats
    bound: Floats
    partition: Partition | None = None
    """If there is one, box k stands only for the part of it that is in leaf k."""

    @property
    def masses(self) -> Floats:
        return self.bound * self.size.prod(axis=1)


class Volume(Box):
    """A density is a function, or voxels ``a[i, j, k]`` that fill the bounding box.

    Attributes
    ----------
    box_measure, domain, measure : Partition
        The box and the solid in it, each uniform, and the density on the solid. Each has mass 1.
    vertices, faces : ndarray
        Of a solid's mesh, as triangulated.
    """

    has_cells = True
    vertices: Floats
    faces: Indices

    def __init__(
        self,
        lower: Floats,
        upper: Floats,
        density: Density,
        periodic_axes: tuple[bool, ...],
        boundary: "Shells | None" = None,
    ) -> None:
        self._solid: Solid | None = None
        self._voxels = None if density is None or callable(density) else _checked_voxels(density)
        function = density if callable(density) else None
        super().__init__(lower, upper, None if boundary else function, periodic_axes)
        self.function, self.uniform = function, density is None
        # The frame's centre is rounded, so a solid may reach further on one side.
        reach = np.abs(self.frame.inward(self._corners)).max(axis=0)
        self._half = reach if boundary else (upper - lower) / (2 * self.frame.scale)
        self.box_measure = self.domain = Partition.uniform(self._half, 1 / (8 * self._half.prod()))
        if boundary:
            self._enclose(boundary)
        if self._voxels is not None or (boundary and function):
            self.warp = self.warp.fitted(self.draw(MARGINAL_DRAWS, np.random.default_rng(0)))

    def _enclose(self, shells: "Shells") -> None:
        from otsampling.targets.solid import partitioned

        inner = self._boundary = self.frame.inward(shells.corners)
        self._solid = partitioned(shells._replace(corners=inner), self._half)
        volume = float(self._solid.leaves["mass"].sum())
        if not volume > 0:
            raise ValueError("the mesh encloses no volume; sample its surface instead")
        self.area = volume * self.frame.scale**3
        self.domain = Partition.uniform(self._half, 1 / volume).within(self._solid.partition)

    @cached_property
    def _unscaled(self) -> tuple[Partition, float]:
        """The density on the domain, and its mass. `integrate` has no need of either."""
        from otsampling.geometry.survey import survey

        density = self._density
        if self._solid:
            density = density.within(self._solid.partition)
        elif self._voxels is not None:
            return density, float(self._voxels.mean() * 8 * self._half.prod())
        mass = float(survey(density)["mass"].sum())
        if not mass > 0:
            raise ValueError("density is zero all over the solid; give it some positive values")
        return density, mass

    @cached_property
    def _density(self) -> Partition:
        """On the whole box."""
        if self._voxels is not None:
            return self.box_measure._replace(root=VOXELS, interior=VOXELS, voxels=self._voxels)
        from otsampling.targets.affine_boxes import approximate

        def sampler(points: Floats) -> tuple[Floats, Mask]:
            within = self.domain.look_up(points)[0] != OUTSIDE
            return self._given_within(self.frame.outward(points), within), within

        probes = self._draw(self.domain, _PROBES, np.random.default_rng(0), True)
        return approximate(sampler, self._half, probes, self.area / self.frame.scale**3)

    @cached_property
    def measure(self) -> Partition:
        if self.uniform:
            return self.domain
        density, mass = self._unscaled
        return density.scaled(1 / mass)._replace(repeats=self.periodic)

    def _given_within(self, points: Floats, within: Mask) -> Floats:
        values = within.astype(np.float64)
        if self.function:
            values[within] = evaluate(self.function, points[within])
        return values

    def given_density(self, points: Floats) -> Floats:
        if self._voxels is not None:
            return self._unscaled[0].look_up(self.frame.inward(points))[1]
        if not self._solid:
            return super().given_density(points)
        within = self.domain.look_up(self.frame.inward(points))[0] != OUTSIDE
        return self._given_within(points, within)

    def unchecked_pdf(self, points: Floats) -> Floats:
        if self._voxels is None and not self._solid:
            return super().unchecked_pdf(points)
        points = self.wrap(points)
        within = ((points >= self._corners[0]) & (points <= self._corners[1])).all(axis=1)
        pdf = np.zeros(len(points))
        pdf[within] = self.measure.look_up(self.frame.inward(points[within]))[1]
        return pdf / self.frame.scale**3

    def draw(self, count: int, rng: np.random.Generator, *, even: bool = False) -> Floats:
        return self._draw(self.measure, count, rng, even)

    def draw_by_area(self, count: int, rng: np.random.Generator) -> Floats:
        return self._draw(self.domain, count, rng, False)

    def moments(self, basis: Basis, work: float) -> Floats:
        """They stop at degree 0 for a solid with a density."""
        if self._solid:
            if not self.uniform:
                return np.ones(1)
            return solid_moments(basis, self._boundary, self.domain, work)
        if self.function:
            return box_moments(self, basis, self.measure, work)
        return voxel_moments(basis, np.ones((1, 1, 1)) if self._voxels is None else self._voxels)

    def flattened(self, share: float, *, everywhere: bool) -> Target:
        """Voxels have no values that underflow."""
        return super().flattened(share, everywhere=everywhere and self._voxels is None)

    def _draw(self, measure: Partition, count: int, rng: np.random.Generator, even: bool) -> Floats:
        """By rejection from an envelope."""
        envelope = self._uniform_envelope if measure is self.domain else self._envelope
        if measure is self.domain and not self._solid:
            return envelope.lower + envelope.size * _unit_points(count, 3, rng, even)
        masses, kept, found = envelope.masses, [np.empty((0, 3))], 0
        total = masses.sum()
        while found < count:
            proposals = min(int(1.02 * total * (count - found)) + 64, _MOST_PROPOSALS)
            cube = _unit_points(proposals, 4, rng, even)
            box, rest = pick(masses, cube[:, 0])
            within = np.column_stack([rest, cube[:, 1:3]])
            size = envelope.size[box] if len(envelope.size) > 1 else envelope.size
            points = envelope.lower[box] + size * within
            accepted = measure.look_up(points)[1] > cube[:, 3] * envelope.bound[box]
            if envelope.partition:
                accepted &= envelope.partition.look_up(points)[0] == FIRST_LEAF - box
            kept.append(points[accepted])
            found += len(kept[-1])
        return np.concatenate(kept)[: None if even else count]

    @cached_property
    def _uniform_envelope(self) -> _Envelope:
        whole = _Envelope(-self._half[None], 2 * self._half[None], self.domain.leaves[:, 3])
        return self._tighter(whole)

    @cached_property
    def _envelope(self) -> _Envelope:
        if self._voxels is not None:
            size, voxels = 2 * self._half / self._voxels.shape, self.measure.voxels
            lower = np.argwhere(voxels) * size - self._half
            return self._tighter(_Envelope(lower, size[None], voxels[voxels > 0]))
        from otsampling.geometry.survey import survey

        boxes, leaves = survey(self._density), self.measure.leaves
        ends = [leaves[:, :3] * boxes[side] for side in ("lower", "upper")]
        bound = np.maximum(leaves[:, 3] + np.maximum(*ends).sum(axis=1), 0)
        return self._tighter(_Envelope(boxes["lower"], boxes["upper"] - boxes["lower"], bound))

    def _tighter(self, envelope: _Envelope) -> _Envelope:
        """That envelope or, for a solid that fills little of its box, the boxes of its leaves."""
        if not self._solid or envelope.masses.sum() <= _TIGHTER:
            return envelope
        from otsampling.targets.solid import in_tight_boxes

        partition, leaves = in_tight_boxes(self._solid)
        lower, upper = leaves["lower"], leaves["upper"]
        own = _Envelope(lower, upper - lower, np.full(len(lower), envelope.bound.max()), partition)
        return own if _TIGHTER * own.masses.sum() < envelope.masses.sum() else envelope


def _checked_voxels(density: Density) -> Floats:
    voxels = np.ascontiguousarray(_checks.density(density))
    if voxels.ndim != 3:
        raise ValueError(
            "density must be a function f(x, y, z), or a 3-D array whose indices rise along x, y "
            f"and z; got shape {voxels.shape}"
        )
    return voxels


def _unit_points(count: int, dimension: int, rng: np.random.Generator, even: bool) -> Floats:
    """Points of the unit cube: independent, or a randomly shifted Kronecker sequence."""
    if not even:
        return rng.random((count, dimension))
    points: Floats = np.arange(float(count))[:, None] * _STEPS[dimension] ** -np.arange(
        1.0, dimension + 1
    )
    points += rng.random(dimension)
    return points - np.floor(points)
