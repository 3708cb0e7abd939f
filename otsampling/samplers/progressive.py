"""A set whose every prefix is evenly spread: prefixes of geometric sizes are relaxed with it."""

import numpy as np

from otsampling._types import Floats
from otsampling.samplers.relax import Relaxation
from otsampling.samplers.subsets import Pairs, Subset, Subsets, all_sites, neighbors

PROGRESSIVE_MOVES = 12
_RATIO = 2**0.25  # of the sizes of successive prefixes
_SHORTEST = 8  # points: the start spreads fewer well enough
_WEIGHT = 0.5  # λ of a prefix; the whole set has 1
_CLEARANCE = 0.68  # cell widths


def prefixes(whole: Relaxation, masses: Floats) -> Subsets:
    """What ties a set to its prefixes."""
    sites, row = all_sites([whole]), whole.sites.row
    steps = np.arange(1, np.log(len(masses) / _SHORTEST) / np.log(_RATIO) + 1e-9)
    subsets, masses = [], whole.sites.gather(masses)
    for size in np.unique(np.rint(len(whole.start) / _RATIO**steps)):
        members = np.flatnonzero(row < size)
        subsets.append(Subset(whole, sites, members, masses[members], _WEIGHT))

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
