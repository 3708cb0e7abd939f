"""Random points that are evenly spread, yet each distributed exactly as the target."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from otsampling._types import Floats, Indices
from otsampling.power.tessellation import Fragments
from otsampling.samplers.sliced import sample_sliced
from otsampling.targets.simplices import sizes

_LARGEST_SLICED = 8192  # a larger sample takes over five seconds, so it is made of several


class Strata(NamedTuple):
    """Whole cells, as the simplices of theirs that have mass."""

    sites: Indices
    """(c,) the site of each cell."""
    starts: Indices
    """(c + 1,) where its simplices begin."""
    corners: Floats
    """(m, k, d)."""
    density: Floats
    """(m, k)."""
    size: Floats
    """(m,)."""

    @classmethod
    def of(cls, fragments: Fragments) -> "Strata":
        size = sizes(fragments.corners)
        kept = np.flatnonzero(size * np.einsum("mk->m", fragments.density) > 0)
        owner, corners, density = Fragments._make(a.take(kept, axis=0) for a in fragments)
        owner = owner.astype(np.intp, copy=False)
        starts = np.flatnonzero(np.diff(owner, prepend=-1, append=-1))
        return cls(owner[starts[:-1]], starts, corners, density, size[kept])

    def draw(self, replicates: int, rng: np.random.Generator) -> tuple[Floats, Floats, Indices]:
        """One independent point in each cell, for each replicate, by density.

        Returns the (r, c, d) points, the (r, c) density at them, and the simplices they are in.
        A linear density is a mixture of one Dirichlet distribution for each corner.
        """
        count, k = len(self.sites), self.density.shape[1]
        mass, firsts = (self.density * self.size[:, None]).ravel(), k * self.starts
        mass /= np.repeat(np.add.reduceat(mass, firsts[:-1]), np.diff(firsts))
        shares = np.arange(count)[:, None] + rng.random((count, replicates))
        picked = np.searchsorted(np.cumsum(mass), shares).T
        simplex, corner = np.divmod(np.clip(picked, firsts[:-1], firsts[1:] - 1), k)
        gamma = rng.standard_exponential((k + 1, replicates, count))
        where = gamma[:k] + gamma[k] * (np.arange(k)[:, None, None] == corner)
        where /= where.sum(axis=0)
        points = np.einsum("krc,rckd->rcd", where, self.corners.take(simplex, axis=0))
        return points, np.einsum("krc,rck->rc", where, self.density.take(simplex, axis=0)), simplex


def shifted_sliced(n: int, d: int, rng: np.random.Generator, workers: int | None) -> Floats:
    """A sliced sample of the cube, moved at random so that each point is uniform.

    The sample is shifted on the torus and then folded in half along each axis. Folding mirrors
    the integrand, so the shift meets no jump at the sides of the cube.
    """
    copies = -(-n // _LARGEST_SLICED)
    shifted = _sliced(-(-n // copies), d, workers) + rng.random((copies, 1, d))
    return np.abs(2 * (shifted.reshape(-1, d)[:n] % 1) - 1)


@lru_cache(maxsize=4)
def _sliced(n: int, d: int, workers: int | None) -> Floats:
    """The shift supplies the randomness, so one sample serves every call."""
    return sample_sliced(n, d, rng=0, polish=False, workers=workers)
