"""The cells that `integrate` makes for itself.

Equal masses leave a few cells long: in a cusp, in the tail of a density, or across a strait. A
cell's error grows as mass × radius⁴, so those few would make nearly all of it. Some sites are
therefore moved into them from elsewhere.
"""

import numpy as np

from otsampling._types import Array
from otsampling.power.cells import Tessellation
from otsampling.power.diagram import PowerDiagram, power_diagram
from otsampling.samplers.sample import sample
from otsampling.samplers.strata import Strata
from otsampling.targets.base import Target

_TOLERANCE = 1e-2  # the weights use the cells' actual masses, so these need not be quite equal
_MOVES = 4  # of the relaxation; more do not make the strata any better
_LONG = 6.0  # times the median of mass × radius⁴
_ROUNDS, _ONE_IN = 4, 48  # at most one site in 12 is moved, which costs the rest a quarter


def cells_for(target: Target, n: int, rng: np.random.Generator, workers: int) -> PowerDiagram:
    """Transport cells, or the Voronoi cells of their sites once the long ones are split."""
    cells = sample(n, target, rng=rng, iterations=_MOVES, tol=_TOLERANCE, workers=workers)
    return split_long(cells, rng, workers)


def split_long(cells: PowerDiagram, rng: np.random.Generator, workers: int) -> PowerDiagram:
    """The same cells if none is long."""
    target, n = cells.target, len(cells.tessellation.sites)
    for _ in range(_ROUNDS):
        tessellation = cells.tessellation
        mass, _, cost, _ = tessellation.cells
        error = cost**2 / np.maximum(mass, np.finfo(float).tiny)
        order = np.argsort(-error, kind="stable")
        count = min(int((error > _LONG * np.median(error[mass > 0])).sum()), n // _ONE_IN)
        if not count:
            break
        sites = target.wrap(target.frame.outward(tessellation.sites))
        spare = rng.choice(order[len(order) // 2 :], count, replace=False)
        sites[spare] = target.wrap(target.frame.outward(_far_parts(tessellation, order[:count])))
        cells = power_diagram(sites, None, target, workers=workers)
    return cells


def _far_parts(tessellation: Tessellation, chosen: Array) -> Array:
    """In each chosen cell, a point toward the far end of the simplex that adds most error."""
    found = []
    for batch in map(Strata.of, tessellation.fragments(chosen)):
        cell = np.repeat(np.arange(len(batch.sites)), np.diff(batch.starts))
        squared = np.square(batch.corners - tessellation.sites[batch.sites[cell], None]).sum(axis=2)
        error = batch.size * (batch.density * squared**2).sum(axis=1)
        worst = np.lexsort((error, cell))[batch.starts[1:] - 1]
        far = batch.corners[worst, squared[worst].argmax(axis=1)]
        found.append((2 * batch.corners[worst].mean(axis=1) + far) / 3)
    return np.concatenate(found)
