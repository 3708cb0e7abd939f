"""Values on the borders between cells, as sparse matrices. SciPy loads on first use."""

from typing import TYPE_CHECKING

import numpy as np

from otsampling._types import Floats, Indices, Mask
from otsampling.power.tessellation import Borders

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_SHORTEST_BORDER = 1e-11  # of a cell's total; less is four cells meeting at a point


def without_points(borders: Borders) -> Borders:
    """Only the borders whose value is more than round-off."""
    first, second, value = borders
    total = np.bincount(np.r_[first, second], np.r_[value, value])
    real = value > _SHORTEST_BORDER * np.minimum(total[first], total[second])
    return Borders(first[real], second[real], value[real])


def adjacency(borders: Borders, sites: int) -> "csr_array":
    """The symmetric matrix by site, in which the borders of one pair add up."""
    from scipy.sparse import csr_array

    first, second, value = borders
    pairs = csr_array((value, (first, second)), shape=(sites, sites))
    return pairs + pairs.T


def by_rows(matrix: "csr_array", site_of: Indices, share: Floats | Mask) -> "csr_array":
    """A matrix by site as one by the user's rows, each of which takes a share of its site's."""
    from scipy.sparse import csr_array

    rows = len(site_of)
    member = csr_array((share, (np.arange(rows), site_of)), shape=(rows, matrix.shape[0]))
    result = member @ matrix @ member.T
    result.sort_indices()
    return result
