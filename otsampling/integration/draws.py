"""Random nodes, one in each cell, with what their weights need."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from otsampling._threads import Workers
from otsampling._types import Floats, Indices
from otsampling.integration.emphasis import emphasis_of
from otsampling.integration.fit import Draws
from otsampling.integration.moments import Moments, moments_of
from otsampling.power.diagram import PowerDiagram
from otsampling.power.tessellation import Fragments
from otsampling.samplers.strata import Strata
from otsampling.targets.base import Target

_FRAGMENTS_AT_ONCE = 2**19  # a large raster has too many to hold them all
LEAST_DENSITY = 1e-100  # in the working frame: ratios of densities, squared, stay within float64
_ROUND_OFF = 1e-15  # of a sum, which is all that is known of a smaller term


class Nodes(NamedTuple):
    """One point in each of the n cells that have mass, for r replicates."""

    sites: Indices
    """(n,) the site of each cell."""
    floor: Floats
    """(n,) what is added to the density by which each is drawn in."""
    moments: Moments
    draws: Draws
    points: Floats
    """(r, n, d) in the user's coordinates."""
    area: Floats
    """(r, n) what a unit of mass covers there, in the user's units."""

    def plain_weights(self, rows: Indices | slice) -> Floats:
        """The weights of f in some cells, without a fit."""
        return self.draws.mass[:, rows] * self.area[:, rows]


def draw_nodes(
    cells: PowerDiagram,
    degree: int,
    replicates: int,
    rng: np.random.Generator,
    workers: Workers,
    chosen: Indices | None = None,
) -> Nodes:
    """Independent nodes in the cells of the chosen sites, by default all."""
    target = cells.target

    def draw(task: tuple[Fragments, int]) -> tuple[Indices, Floats, Moments, tuple[Floats, ...]]:
        return _draw(target, task[0], degree, replicates, np.random.default_rng(task[1]))

    parts, batches = [], cells.tessellation.fragments(chosen)
    while tasks := [(batch, int(rng.integers(2**63))) for batch in _next_few(batches)]:
        parts += workers.map(draw, tasks)
    sites, floors, moments, drawn = zip(*parts, strict=True)
    area, *arrays = (np.ascontiguousarray(np.hstack(part)) for part in zip(*drawn, strict=True))
    draws = Draws(*arrays)
    points = target.from_cells(draws.points.reshape(-1, target.dimension))
    joined = Moments(*map(np.concatenate, zip(*moments, strict=True)))
    return Nodes(
        np.concatenate(sites),
        np.concatenate(floors),
        joined,
        draws,
        points.reshape(draws.points.shape),
        area,
    )


def _next_few(batches: Iterator[Fragments]) -> Iterator[Fragments]:
    held = 0
    while held < _FRAGMENTS_AT_ONCE and (batch := next(batches, None)):
        held += len(batch.owner)
        yield batch


def _draw(
    target: Target, fragments: Fragments, degree: int, replicates: int, rng: np.random.Generator
) -> tuple[Indices, Floats, Moments, tuple[Floats, ...]]:
    """Draw in proportion to q = factor × ρ + floor. A point stands for the mass ρ ∫q / q."""
    batch = Strata.of(fragments._replace(density=np.maximum(fragments.density, LEAST_DENSITY)))
    moments = moments_of(batch)
    factor, trust, floor, emphasised = emphasis_of(batch, moments, degree)
    points, q, simplex = batch._replace(density=emphasised).draw(replicates, rng)
    density = np.maximum(q - floor[simplex], _ROUND_OFF * q) / factor[simplex]
    floor = floor[batch.starts[:-1]]
    total = moments.integrals[:, 0] * (1 + floor / moments.density)
    area = target.frame.scale**target.intrinsic_dimension / density
    area *= target.jacobian(points, batch.corners, simplex)
    return batch.sites, floor, moments, (area, points, total * density / q, trust[simplex], density)
