"""A set whose every prefix is evenly spread: prefixes of geometric sizes are relaxed with it."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from otsampling._types import Floats, Indices
from otsampling.samplers.farthest import farthest_first, local_scale
from otsampling.samplers.moves import Lloyd
from otsampling.samplers.relax import Relaxation
from otsampling.samplers.subsets import Pairs, Subset, Subsets, nearest, neighbors
from otsampling.targets.base import Target

PROGRESSIVE_MOVES = 14
_RATIO = 2 ** (1 / 3)  # of the sizes of successive prefixes
_SHORTEST = 16  # points: farthest-point order spreads fewer well enough
_WEIGHT, _GROWTH = 0.95, 0.5
"""λ of a prefix of k points is `_WEIGHT` (n / k)^`_GROWTH`, since all longer ones hold it back."""
_SETTLING = 0.5  # the share of the moves in which prefixes leave, shortest first
_LAST_RATIO = 8  # a prefix that is at most so many times shorter than the set never leaves
_CLEARANCE = {1: 0.5, 2: 0.82, 3: 0.82}  # cell widths, by dimension
_REACH = 2.5  # distances to the shorter prefix count so much more, since its points are denser


class Prefixes(Subsets):
    """What ties a set to its prefixes, for a number of moves."""

    def __init__(self, whole: Relaxation, masses: Floats, moves: int) -> None:
        self._row, self._left, self._moves = whole.sites.row, moves, moves
        masses, subsets = whole.sites.gather(masses), []
        for size in _sizes(len(whole.start))[:-1]:
            members = np.flatnonzero(self._row < size)
            weight = _WEIGHT * (len(whole.start) / size) ** _GROWTH
            subsets.append(Subset(whole.target, [whole], members, masses[members], weight))
        super().__init__([whole], subsets)
        self._levels: list[tuple[Lloyd, Indices]] = [
            (each.method, each.members) for each in subsets
        ]
        self._levels.append((whole.method, np.arange(len(self._row))))
        self._clearance = _CLEARANCE[whole.target.intrinsic_dimension]

    def pairs(self, goals: Floats) -> Iterator[Pairs]:
        """Each pair once: in the shortest prefix that has both, where they must keep furthest."""
        before = 0
        for method, members in self._levels:
            pairs, later = neighbors(method, self._clearance), self._row[members] >= before
            new, before = np.flatnonzero(later[pairs.first] | later[pairs.second]), len(members)
            yield Pairs._make(column[new] for column in pairs).among(members)

    def follow(self) -> None:
        """Short prefixes leave early: their moves are long, and the others must settle after.

        One that has left keeps its weight and its pairs, which hold its points in place.
        """
        self._left -= 1
        late = 1 - self._left / (_SETTLING * self._moves)
        if late > 0:
            shortest = _SHORTEST * (len(self._row) / _LAST_RATIO / _SHORTEST) ** late
            self.subsets = [each for each in self.subsets if len(each.members) >= shortest]
        super().follow()


def progressive_order(target: Target, points: Floats) -> Indices:
    """The rows, with those between two relaxed prefixes in farthest-point order."""
    sites, order = target.frame.inward(points), np.arange(len(points))
    scale = local_scale(target, sites)
    for start, stop in pairwise(_sizes(len(points))):
        band = slice(start, stop)
        gaps = (_REACH * nearest(sites[:start], sites[band], 1, target)[0][:, 0]) ** 2
        chosen = farthest_first(sites[band], scale[band], gaps, target.period, stop - start)
        order[band] = start + chosen
    return order


def _sizes(count: int) -> list[int]:
    """Of the relaxed prefixes, up to the whole set."""
    steps = np.arange(max(np.log(count / _SHORTEST) / np.log(_RATIO), 0) + 1e-9)
    return np.rint(count / _RATIO ** steps[::-1]).astype(int).tolist()
