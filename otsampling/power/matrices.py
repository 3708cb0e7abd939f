"""Values on the borders between cells, as sparse matrices. SciPy loads on first use."""

from typing import TYPE_CHECKING

import numpy as np

from otsampling._types import Floats, Indices, Mask
from otsampling.geometry.torus import shortest
from otsampling.power.tessellation import Borders, Edges, Tessellation

if TYPE_CHECKING:
    from scipy.sparse import csr_array

NUDGE = 2.0**-32
"""How far `in_general_position` moves a border, as a share of the distance between its sites."""


def in_general_position(diagram: Tessellation, edges: Edges) -> Tessellation:
    """The diagram under weights that differ by little more than round-off.

    A border exactly along a side of the target's triangles may be counted in both, or in neither.
    """
    sites, spacing = diagram.sites, np.ones(len(diagram.sites))
    apart = shortest(sites[edges.first] - sites[edges.second], diagram.target.period)
    for end in edges.first, edges.second:
        np.minimum.at(spacing, end, np.einsum("ij,ij->i", apart, apart))
    noise = np.random.default_rng(0).random(len(sites))
    return diagram.update(diagram.weights - NUDGE * spacing * noise)


def without_points(borders: Borders, share: float) -> Borders:
    """Only borders above a share of a cell's total. Less is four cells meeting at a point."""
    first, second, value = borders
    total = np.bincount(np.r_[first, second], np.r_[value, value])
    real = value > share * np.minimum(total[first], total[second])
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
