"""The cells that `integrate` makes for itself.

Equal masses leave a few cells long: in a cusp, in the tail of a density, or across a strait. A
cell's error grows as mass × radius⁴, so those few would make nearly all of it. Some sites are
therefore moved into them from elsewhere.
"""

import numpy as np

from otsampling._types import Floats, Indices
from otsampling.power.build import power_diagram
from otsampling.power.diagram import PowerDiagram
from otsampling.power.tessellation import Tessellation
from otsampling.samplers.sample import sample
from otsampling.samplers.strata import Strata
from otsampling.targets.base import Target

_TOLERANCE = 1e-2  # the weights use the cells' actual masses, so these need not be quite equal
_MOVES = 4  # of the relaxation; more do not make the strata any better
_LONG = 6.0  # times the median of mass × radius⁴
_SHARED = 0.3  # of a neighbour's error
_MOST_PARTS = 32  # of a cell at once, since the error may lie in a small part of it
_BISECTIONS = 50
_LLOYD = 4  # diagrams; more moves would even out the sizes that the errors asked for
_ROUNDS, _ONE_IN = 4, 48  # at most one site in 12 is moved, which costs the rest a quarter


def cells_for(target: Target, n: int, rng: np.random.Generator, workers: int) -> PowerDiagram:
    """Transport cells, or the Voronoi cells of their sites once the long ones are split."""
    cells = sample(
        n, target, rng=rng, iterations=_MOVES, tol=_TOLERANCE, polish=False, workers=workers
    )
    return split_long(cells, rng, workers)


def split_long(cells: PowerDiagram, rng: np.random.Generator, workers: int) -> PowerDiagram:
    """The same cells if none is long, or if splitting makes them no better."""
    target, best = cells.target, cells
    centres, error = _centres_and_errors(cells)
    least = error @ error
    for _ in range(_ROUNDS):
        order = np.argsort(-error, kind="stable")
        count = min(int((error > _LONG * np.median(error[error > 0])).sum()), len(error) // _ONE_IN)
        if not count:
            break
        spare = rng.choice(order[len(order) // 2 :], count, replace=False)
        centres[spare] = _far_parts(cells.tessellation, centres, order[:count])
        sites = target.wrap(target.frame.outward(centres))
        cells = power_diagram(sites, None, target, workers=workers)
        centres, error = _centres_and_errors(cells)
        if error @ error < least:
            best, least = cells, error @ error
    return best


def refined(
    cells: PowerDiagram, errors: Floats, count: int, rng: np.random.Generator, workers: int
) -> PowerDiagram:
    """At most ``count`` Voronoi cells, from splitting those whose site's error is above 1.

    A cell split in k has the variance error² / k⁵ if the integrand is smooth, and error² / k^1.5 at
    a jump, so the best k grows as a power of the error between 1/3 and 4/5.
    """
    mass, (first, second, *_) = cells.integrals.mass, cells.integrals.edges
    # One node may miss what its cell holds, so a cell takes on part of its neighbours' errors.
    spread = errors.copy()
    np.maximum.at(spread, np.r_[first, second], _SHARED * errors[np.r_[second, first]])
    need, low, high = np.sqrt(spread) * (mass > 0), 0.0, 1.0
    for _ in range(_BISECTIONS):
        level = (low + high) / 2
        parts = np.clip(level * need, mass > 0, _MOST_PARTS)
        low, high = (level, high) if parts.sum() < count - 1 else (low, level)
    parts = np.diff(np.floor(np.cumsum(np.append(0.5, parts)))).astype(np.intp)
    centres = _centres_and_errors(cells)[0]
    sites = [centres[parts == 1]]
    for k in np.unique(parts[parts > 1]):
        for batch in map(Strata.of, cells.tessellation.fragments(np.flatnonzero(parts == k))):
            sites.append(np.concatenate(batch.draw(k, rng)[0]))
    target, centres = cells.target, np.vstack(sites)
    for _ in range(_LLOYD):
        cells = power_diagram(
            target.wrap(target.frame.outward(centres)), None, target, workers=workers
        )
        centres = _centres_and_errors(cells)[0]
    return cells


def _centres_and_errors(cells: PowerDiagram) -> tuple[Floats, Floats]:
    """Barycenters, and mass × radius⁴ about them. A user's sites may lie far from their cells."""
    mass, moment, cost, _ = cells.integrals
    mass = np.maximum(mass, np.finfo(float).tiny)
    offset = moment / mass[:, None]
    centres = cells.tessellation.sites + offset
    return centres, (cost - (moment * offset).sum(axis=1)) ** 2 / mass


def _far_parts(tessellation: Tessellation, centres: Floats, chosen: Indices) -> Floats:
    """In each chosen cell, a point toward the far end of the simplex that adds most error."""
    found = []
    for batch in map(Strata.of, tessellation.fragments(chosen)):
        cell = np.repeat(np.arange(len(batch.sites)), np.diff(batch.starts))
        squared = np.square(batch.corners - centres[batch.sites[cell], None]).sum(axis=2)
        error = batch.size * (batch.density * squared**2).sum(axis=1)
        worst = np.lexsort((error, cell))[batch.starts[1:] - 1]
        far = batch.corners[worst, squared[worst].argmax(axis=1)]
        found.append((2 * batch.corners[worst].mean(axis=1) + far) / 3)
    return np.concatenate(found)
