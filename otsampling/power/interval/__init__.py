"""The power diagram of an interval or a circle."""

from otsampling.power.interval.initialization import IntervalInitialization
from otsampling.power.interval.projection import IntervalProjection
from otsampling.power.interval.tessellation import IntervalTessellation
from otsampling.power.kinds import Kind

KIND = Kind(IntervalTessellation, IntervalInitialization, IntervalProjection)
