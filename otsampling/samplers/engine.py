"""Transport samples as an engine for `scipy.stats.qmc`."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from scipy.stats import qmc

from otsampling import _checks
from otsampling._types import Floats, Seed
from otsampling.samplers.sample import sample
from otsampling.samplers.sliced import MAX_COORDINATES, MAX_DIMENSION
from otsampling.samplers.strata import Strata, shifted_sliced
from otsampling.targets.base import Target

_TOLERANCE = 1e-9  # the points carry no weights, so unequal cells would bias them by this much
_LARGEST_KEPT = {2: 2**16, 3: 2**13}  # cells kept for the next call, by dimension: about 40 MB
_MARGIN = 2.0**-53  # from 0 and 1, where quantile functions are infinite


class OTEngine(qmc.QMCEngine):
    """Evenly spread points in the open unit cube, each of them uniformly distributed.

    In up to three dimensions, ``random(n)`` draws one point in each of n equal cells. In more, it
    shifts a sliced sample at random. Every call gives an independent, unbiased set in random
    order, for any n; so ask for all the points in one call.

    Parameters
    ----------
    d : int
        The dimension.
    rng : int or Generator, optional
        The seed.
    seed : int or Generator, optional
        The same, under the name by which SciPy makes copies of an engine.
    scramble, optimization
        SciPy passes these to its copies too. The points are always random and never optimised
        afterwards, so only the defaults are taken.

    Examples
    --------
    >>> OTEngine(2, rng=0).random(100).shape
    (100, 2)
    """

    def __init__(
        self,
        d: int,
        *,
        rng: Seed = None,
        seed: Seed = None,
        scramble: bool = True,
        optimization: None = None,
    ) -> None:
        _checks.choice("scramble", scramble, (True,))
        _checks.choice("optimization", optimization, (None,))
        if rng is not None and seed is not None:
            raise ValueError("rng and seed are the same option; give only one")
        d = _checks.integer("d", d, 1, MAX_DIMENSION)
        super().__init__(d=d, rng=_checks.generator(seed if rng is None else rng))
        self.scramble = scramble
        self._init_quad = {"d": d}

    def _random(self, n: int = 1, *, workers: int = 1) -> Floats:
        n = _checks.integer("n", n, 0, _checks.MAX_POINTS)
        _checks.within_limit("n × d", n * self.d, MAX_COORDINATES)
        if n == 0 or self.d == 1:
            points = (np.arange(n)[:, None] + self.rng.random((n, self.d))) / n
        elif self.d in _LARGEST_KEPT:
            cells = (_kept_cells if n <= _LARGEST_KEPT[self.d] else _cells)(n, self.d)
            points = np.concatenate([batch.draw(1, self.rng)[0][0] for batch in cells]) + 0.5
        else:
            points = shifted_sliced(n, self.d, self.rng, None)
        return np.clip(self.rng.permutation(points), _MARGIN, 1 - _MARGIN)


def _cells(n: int, d: int) -> Iterator[Strata]:
    """Equal cells of the centred unit cube. The draws supply the randomness."""
    cells = sample(n, Target.box([0] * d, [1] * d), rng=0, tol=_TOLERANCE, polish=False)
    return map(Strata.of, cells.tessellation.fragments())


@lru_cache(maxsize=2)
def _kept_cells(n: int, d: int) -> list[Strata]:
    return list(_cells(n, d))
