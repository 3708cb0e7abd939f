"""Initial weights that spread the cells of any sites over a planar region."""

from otsampling.power.kinds import Initialization
from otsampling.power.plane.tessellation import PlaneTessellation
from otsampling.power.quantile_weights import initial_weights


class PlaneInitialization(Initialization[PlaneTessellation]):
    """Matches quantiles."""

    def spread(self, diagram: PlaneTessellation) -> PlaneTessellation:
        return diagram.update(initial_weights(diagram.target, diagram.sites))
