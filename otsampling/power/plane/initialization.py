"""Initial weights that spread the cells of any sites over a planar region."""

from otsampling.power.kinds import Initialization
from otsampling.power.plane.blur import Blur
from otsampling.power.plane.tessellation import PlaneTessellation
from otsampling.power.quantile_weights import initial_weights
from otsampling.power.tessellation import Cells


class PlaneInitialization(Initialization[PlaneTessellation]):
    """The background is uniform on the bounding box, unless it is the blurred region."""

    blurs = True
    _blur: Blur | None = None

    def spread(self, diagram: PlaneTessellation) -> PlaneTessellation:
        return diagram.update(initial_weights(diagram.target, diagram.sites))

    def background(self, diagram: PlaneTessellation, width: float = 0) -> Cells | None:
        region = diagram.target
        if width:
            self._blur = self._blur or Blur(region, len(diagram.sites))
            return diagram.integrate(self._blur.measure(width))
        return None if region.measure is region.background else diagram.integrate(region.background)
