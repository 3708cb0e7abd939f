"""Initial weights that spread the cells of any sites over a volume."""

from otsampling.power.kinds import Initialization
from otsampling.power.quantile_weights import initial_weights
from otsampling.power.volume.tessellation import VolumeTessellation


class VolumeInitialization(Initialization[VolumeTessellation]):
    """Matches quantiles."""

    def spread(self, diagram: VolumeTessellation) -> VolumeTessellation:
        return diagram.update(initial_weights(diagram.target, diagram.sites))
