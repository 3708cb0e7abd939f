"""Initial weights for sites that lie off a surface."""

import numpy as np

from otsampling.geometry.nearest import nearest
from otsampling.power.kinds import Initialization
from otsampling.power.surface.tessellation import SurfaceTessellation


class SurfaceInitialization(Initialization[SurfaceTessellation]):
    """The squared distances from the surface, which put each site's nearest point in its cell."""

    def spread(self, diagram: SurfaceTessellation) -> SurfaceTessellation:
        gaps = nearest(diagram.target.tree.measure, diagram.sites, np.inf)[1] - diagram.sites
        return diagram.update(np.einsum("ij,ij->i", gaps, gaps))
