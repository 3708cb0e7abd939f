"""The kinds of domain that have cells, and what each provides beside its `Tessellation`."""

from abc import ABC, abstractmethod
from importlib import import_module
from typing import Any, Generic, TypeVar

import numpy as np

from otsampling._types import Floats, Mask
from otsampling.power.tessellation import Tessellation
from otsampling.targets.base import Target

_FOLDERS = {(1, 1): "interval", (2, 2): "plane", (2, 3): "surface", (3, 3): "volume"}
"""By a target's intrinsic dimension and that of its space. Each loads on first use."""
T = TypeVar("T", bound=Tessellation)


class Initialization(ABC, Generic[T]):
    """Initial weights for the solvers."""

    def exact(self, diagram: T, masses: Floats) -> T | None:
        """The diagram whose cells have these masses, where a formula gives it."""
        return None

    @abstractmethod
    def spread(self, diagram: T) -> T:
        """The same sites under weights that spread the cells over the target, if they can."""


class Projection(Generic[T]):
    """Onto a domain of fewer dimensions than its space. Other kinds use this one, the identity."""

    def __init__(self, diagram: T) -> None:
        self.diagram = diagram

    def project(self, goals: Floats) -> Floats:
        """Each site's goal, brought onto the domain."""
        return goals

    def lift(self, points: Floats) -> Floats:
        """Points of the cells' fragments as points of the domain."""
        return points

    def contains(self, points: Floats) -> Mask:
        """Which points of the domain lie in the support."""
        return self.diagram.target.supports(points)

    def tangential(self, offsets: Floats) -> Floats:
        """The part of each site's offset that runs along the domain."""
        return offsets

    def diverted(self, goals: Floats, allowed: Floats) -> Mask:
        """Which goals were changed by more than the domain's curvature explains."""
        return np.einsum("ij->i", allowed != goals)


def implementation(target: Target, job: str) -> Any:
    """A target's class for a job, such as ``PlaneTessellation`` of ``plane/tessellation.py``."""
    if job == "projection" and target.intrinsic_dimension == target.dimension:
        return Projection
    folder = _FOLDERS[target.intrinsic_dimension, target.dimension]
    return getattr(import_module(f"otsampling.power.{folder}.{job}"), folder.title() + job.title())
