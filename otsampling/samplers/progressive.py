"""A set whose every prefix is evenly spread: prefixes of geometric sizes are relaxed with it."""

from itertools import pairwise

import numpy as np

from otsampling._types import Floats, Indices
from otsampling.samplers.farthest import farthest_first, local_scale
from otsampling.samplers.relax import Relaxation
from otsampling.samplers.subsets import Pairs, Subset, Subsets, nearest, neighbors
from otsampling.targets.base import Target

PROGRESSIVE_MOVES = 12
_RATIO = 2 ** (1 / 3)  # of the sizes of successive prefixes
_SHORTEST = 16  # points: farthest-point order spreads fewer well enough
_WEIGHT, _GROWTH = 1.05, 0.4
"""λ of a prefix of k points is `_WEIGHT` (n / k)^`_GROWTH`, since all longer ones hold it back."""
_CLEARANCE = 0.82  # cell widths
_REACH = 2.5  # distances to the shorter prefix count so much more, since its points are denser


def prefixes(whole: Relaxation, masses: Floats) -> Subsets:
    """What ties a set to its prefixes."""
    row, masses, subsets = whole.sites.row, whole.sites.gather(masses), []
    for size in _sizes(len(whole.start))[:-1]:
        members = np.flatnonzero(row < size)
        weight = _WEIGHT * (len(whole.start) / size) ** _GROWTH
        subsets.append(Subset(whole.target, [whole], members, masses[members], weight))

    def pairs(_: Floats) -> Pairs:
        """Each pair once: in the shortest prefix that has both, where they must keep furthest."""
        found, before = [], 0
        levels = [(each.method, each.members) for each in subsets]
        for method, members in [*levels, (whole.method, np.arange(len(row)))]:
            first, second, clearance = neighbors(method, _CLEARANCE)
            later = row[members] >= before
            new, before = np.flatnonzero(later[first] | later[second]), len(members)
            found.append((members[first[new]], members[second[new]], clearance[new]))
        return Pairs(*map(np.concatenate, zip(*found, strict=True)))

    return Subsets([whole], subsets, pairs)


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
