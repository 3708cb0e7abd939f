"""Initial weights that spread the cells of any sites over a volume."""

from otsampling.power.kinds import Initialization
from otsampling.power.quantile_weights import initial_weights
from otsampling.power.tessellation import Cells
from otsampling.power.volume.tessellation import VolumeTessellation


class VolumeInitialization(Initialization[VolumeTessellation]):
    """The background is uniform on the bounding box."""

    def spread(self, diagram: VolumeTessellation) -> VolumeTessellation:
        return diagram.update(initial_weights(diagram.target, diagram.sites))

    def background(self, diagram: VolumeTessellation, width: float = 0) -> Cells | None:
        volume = diagram.target
        return None if volume.measure is volume.background else diagram.integrate(volume.background)
