"""The kinds of domain that have cells, and what each provides beside its `Tessellation`."""

from abc import ABC, abstractmethod
from importlib import import_module
from typing import Any, Generic, TypeVar

import numpy as np

from otsampling._types import Floats, Mask
from otsampling.power.tessellation import Cells, Tessellation
from otsampling.targets.base import Target

_FOLDERS = {(1, 1): "interval", (2, 2): "plane", (2, 3): "surface", (3, 3): "volume"}
"""By a target's intrinsic dimension and that of its space. Each loads on first use."""
T = TypeVar("T", bound=Tessellation)


class Initialization(ABC, Generic[T]):
    """What the solver's continuation needs. One serves all the diagrams of a run."""

    blurs = False
    """Whether `background` depends on its width."""

    def exact(self, diagram: T, masses: Floats) -> T | None:
        """The diagram whose cells have these masses, where a formula gives it."""
        return None

    @abstractmethod
    def spread(self, diagram: T) -> T:
        """The same sites under initial weights that give every cell some background."""

    def background(self, diagram: T, width: float = 0) -> Cells | None:
        """The integrals of a measure that covers the target without gaps; None if that is the
        target itself. With a width, it is the target blurred over that many half cells."""
        return None


class Projection(ABC, Generic[T]):
    """How the sampler keeps the sites of one diagram, of these integrals, in the support."""

    def __init__(self, diagram: T, cells: Cells) -> None:
        self.diagram, self.cells = diagram, cells

    @abstractmethod
    def project(self, goals: Floats) -> Floats:
        """Each site's goal if that is in the support, else a point of it in or beside the cell."""

    def tangential(self, offsets: Floats) -> Floats:
        """The part of each site's offset that runs along the support."""
        return offsets

    def diverted(self, goals: Floats, projected: Floats) -> Mask:
        """Which goals `project` moved by more than the support's curvature explains."""
        return np.einsum("ij->i", projected != goals)


def implementation(target: Target, job: str) -> Any:
    """A target's class for a job, such as ``PlaneProjection`` of ``plane/projection.py``."""
    folder = _FOLDERS[target.intrinsic_dimension, target.dimension]
    return getattr(import_module(f"otsampling.power.{folder}.{job}"), folder.title() + job.title())
