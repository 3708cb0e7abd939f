"""Weights under which every site, wherever it lies, has a cell."""

import numpy as np
import shapely

from otsampling._types import Array
from otsampling.geometry.nearest import nearest
from otsampling.power.plane.initialization import spreading_weights
from otsampling.targets.patches import STAGE, Patches, Shell
from otsampling.targets.region import Region

_STAGE_SIDE = 1.5  # about the size of a target in its working frame, and its own frame's scale is 1
_STAGE_AXES = np.linalg.qr([[0.75, 0.21, 0.59], [-0.31, 0.83, 0.37], [0.43, -0.47, 0.71]])[0]
"""Two directions along the stage and one across, that no grid or face is likely to share."""
_SQUARE = np.array([[[-1, -1], [1, -1], [1, 1]], [[-1, -1], [1, 1], [-1, 1]]]) / 2


def touching_weights(shell: Shell, sites: Array) -> Array:
    """The squared distances from the surface, which put each site's nearest point in its cell.

    That opens every cell unless two sites have the same nearest point, as beyond a corner.
    """
    gaps = nearest(shell.facets, shell.domain, sites, np.inf)[1] - sites
    return np.einsum("ij,ij->i", gaps, gaps)


def fitted_weights(shell: Shell, sites: Array, size: float) -> Array:
    """The touching weights of the sites, moved and scaled to ``size`` times the target's spread.

    Up to their weights, the sites q = c + s p have the same diagram as the sites p.
    """
    total = shell.measure.totals[1]
    mean = np.array([total["x"], total["y"], total["z"]])
    middle = np.median(sites, axis=0)
    spread = np.median(np.square(sites - middle).sum(axis=1))
    scale = size * ((total["square"] - mean @ mean) / spread) ** 0.5
    moved = shell.facets.lower[1] + mean + scale * (sites - middle)
    levels = (np.square(moved).sum(axis=1) - touching_weights(shell, moved)) / scale
    weights = np.square(sites).sum(axis=1) - levels
    return weights - np.median(weights)


def staged(shell: Shell, sites: Array) -> tuple[Shell, Array]:
    """The shell with a square stage through its middle, and weights that spread cells over that."""
    facet = nearest(shell.facets, shell.domain, np.zeros((1, 3)), np.inf)[0]
    center = shell.facets.corners[facet[0]].mean(axis=0)
    corners = center + _STAGE_SIDE * _SQUARE @ _STAGE_AXES[:2]
    seen = np.einsum("id,kd->ik", sites - center, _STAGE_AXES)
    square = Region(shapely.box(*np.array([-1, -1, 1, 1]) * _STAGE_SIDE / 2))
    weights = spreading_weights(square, seen[:, :2]) + seen[:, 2] ** 2
    return Shell(shell.patches.plus(Patches.scaffold(corners, STAGE).refined())), weights
