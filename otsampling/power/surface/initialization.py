"""Initial weights under which every site, wherever it lies, has a cell."""

import numpy as np
import shapely

from otsampling._types import Floats
from otsampling.geometry.nearest import nearest
from otsampling.power.kinds import Initialization
from otsampling.power.quantile_weights import initial_weights
from otsampling.power.surface.tessellation import SurfaceTessellation
from otsampling.power.tessellation import Cells
from otsampling.targets.patches import SQUARE, Patches, PatchTree
from otsampling.targets.region import UNIT_TRIANGLES, Region

_SQUARE_SIDE = (
    1.5  # about the size of a target in its working frame, and its own frame's scale is 1
)
_SQUARE_AXES = np.linalg.qr([[0.75, 0.21, 0.59], [-0.31, 0.83, 0.37], [0.43, -0.47, 0.71]])[0]
"""Two directions along the square and one across, that no grid or face is likely to share."""
_SIZES = (1.0, 0.7, 0.5, 0.25, 0.1)  # of the sites' spread over the target's, in the order tried
_EMPTY = 1e-9  # of an equal share: a cell with less is round-off


class SurfaceInitialization(Initialization[SurfaceTessellation]):
    """The background is uniform on the surface and its auxiliary triangles."""

    def spread(self, diagram: SurfaceTessellation) -> SurfaceTessellation:
        """The sites as they are or, if that is more even, fitted to the target. Failing that they
        are shrunk away from its corners, and at last spread over an auxiliary square."""
        tree, sites = diagram.target.tree, diagram.sites
        trials = [diagram.update(distance_weights(tree, sites))]
        for size in _SIZES:
            trials.append(diagram.update(fitted_weights(tree, sites, size)))
            errors = [self._l1_error(trial) for trial in trials]
            if min(errors) < np.inf:
                return trials[np.argmin(errors)]
            trials.clear()
        tree, weights = with_square(tree, sites)
        return SurfaceTessellation(diagram.target, sites, weights, diagram.workers, tree)

    def _l1_error(self, diagram: SurfaceTessellation) -> float:
        """From equal masses; infinite if some cell has no background."""
        background, count = self.background(diagram), len(diagram.sites)
        mass = (background or diagram.integrate()).mass
        if not mass.min() > _EMPTY / count:
            return np.inf
        return np.abs((diagram.integrate().mass if background else mass) - 1 / count).sum()

    def background(self, diagram: SurfaceTessellation, width: float = 0) -> Cells | None:
        measure = diagram.tree.background(len(diagram.sites))
        return None if measure is diagram.tree.measure else diagram.integrate(measure)


def distance_weights(tree: PatchTree, sites: Floats) -> Floats:
    """The squared distances from the surface, which put each site's nearest point in its cell.

    No cell is then empty unless two sites have the same nearest point, as beyond a corner.
    """
    gaps = nearest(tree.domain, sites, np.inf)[1] - sites
    return np.einsum("ij,ij->i", gaps, gaps)


def fitted_weights(tree: PatchTree, sites: Floats, size: float) -> Floats:
    """The distance weights of the sites, moved and scaled to ``size`` times the target's spread.

    Up to their weights, the sites q = c + s p have the same diagram as the sites p.
    """
    total = tree.measure.totals[1]
    mean = np.array([total["x"], total["y"], total["z"]])
    middle = np.median(sites, axis=0)
    spread = np.median(np.square(sites - middle).sum(axis=1))
    scale = size * ((total["square"] - mean @ mean) / spread) ** 0.5
    moved = tree.facets.nodes["lower"][1] + mean + scale * (sites - middle)
    levels = (np.square(moved).sum(axis=1) - distance_weights(tree, moved)) / scale
    weights = np.square(sites).sum(axis=1) - levels
    return weights - np.median(weights)


def with_square(tree: PatchTree, sites: Floats) -> tuple[PatchTree, Floats]:
    """The surface with a square through its middle, and weights that spread the cells over that."""
    facet = nearest(tree.domain, np.zeros((1, 3)), np.inf)[0]
    center = tree.facets.corners[facet[0]].mean(axis=0)
    corners = center + _SQUARE_SIDE * UNIT_TRIANGLES @ _SQUARE_AXES[:2]
    seen = np.einsum("id,kd->ik", sites - center, _SQUARE_AXES)
    square = Region(shapely.box(*np.array([-1, -1, 1, 1]) * _SQUARE_SIDE / 2))
    weights = initial_weights(square, seen[:, :2]) + seen[:, 2] ** 2
    return PatchTree(tree.patches.plus(Patches.massless(corners, SQUARE).refined())), weights
