"""The power diagram of a planar region or a torus."""

from otsampling.power.kinds import Kind
from otsampling.power.plane.initialization import PlaneInitialization
from otsampling.power.plane.projection import PlaneProjection
from otsampling.power.plane.tessellation import PlaneTessellation

KIND = Kind(PlaneTessellation, PlaneInitialization, PlaneProjection)
