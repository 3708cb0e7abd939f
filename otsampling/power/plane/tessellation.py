"""Convex cells in a region's bounding box, over which its measures are integrated."""

from collections.abc import Iterator
from dataclasses import InitVar, dataclass
from typing import Self

import numpy as np

from otsampling._threads import Workers, spans
from otsampling._types import Floats, Geometries, Indices
from otsampling.geometry.box_tree import STACK_SIZE
from otsampling.power.mesh import CellMesh
from otsampling.power.plane.builder import DiagramBuilder
from otsampling.power.plane.fragments import cut_into_fragments
from otsampling.power.plane.integrals import integrate_cells
from otsampling.power.plane.shapes import as_mesh, cell_shapes
from otsampling.power.plane.site_tree import build_tree, locate
from otsampling.power.tessellation import Borders, Cells, Fragments, Tessellation
from otsampling.targets.region import Measure, Region

_QUERIES_PER_TASK = 1 << 12


@dataclass(eq=False, repr=False)
class PlaneTessellation(Tessellation):
    """Each cell is a ring of corners, found with a tree of the sites."""

    target: Region
    earlier: InitVar[DiagramBuilder | None] = None
    fine: InitVar[Floats | None] = None

    def __post_init__(self, earlier: DiagramBuilder | None, fine: Floats | None) -> None:
        self.tree = build_tree(self.sites, self.weights, self.target.walls, self.workers)
        if fine is not None:
            self.tree = self.tree._replace(fine=fine)
        self._builder = DiagramBuilder(self.tree, self.workers, earlier)
        self.rings = self._builder.rings

    def update(self, weights: Floats, sites: Floats | None = None) -> Self:
        sites = self.sites if sites is None else sites
        return type(self)(self.target, sites, weights, self.workers, self._builder)

    def refined(self, fine: Floats) -> Self:
        return type(self)(self.target, self.sites, self.weights, self.workers, self._builder, fine)

    def integrate(self, *, edges: bool = True) -> Cells:
        return integrate_cells(self.tree, self.rings, self.target.measure, self.workers, edges)

    def border_sizes(self) -> Borders:
        return self._sizes_of(
            integrate_cells(self.tree, self.rings, self.target.domain, self.workers, True).edges
        )

    @property
    def empty_cells(self) -> int:
        return int(np.count_nonzero(self.rings.size == 0))

    def fragments(self, chosen: Indices | None = None) -> Iterator[Fragments]:
        chosen = np.arange(len(self.sites)) if chosen is None else np.array(chosen, np.int64)
        return cut_into_fragments(self.tree, self.rings, self.target.measure, chosen)

    def mesh(self, mass: Floats) -> CellMesh:
        return as_mesh(self.shapes(mass, wrap=False))

    def shapes(self, mass: Floats, *, wrap: bool = True) -> Geometries:
        region = self.target

        def areas(measure: Measure) -> Floats:
            if measure is region.measure:
                return mass * measure.mass
            cells = integrate_cells(self.tree, self.rings, measure, self.workers, False)
            return cells.mass * measure.mass

        whole = areas(region.box_measure)
        inside = whole if region.fills_box else areas(region.domain)
        coverage = np.divide(inside, whole, out=np.zeros(len(whole)), where=whole > 0)
        return cell_shapes(region, self.sites, self.rings, coverage, wrap)

    def nearest(self, sites: Floats, weights: Floats, points: Floats, workers: Workers) -> Indices:
        own, owner = weights is self.weights, np.empty(len(points), np.int64)
        tree = self.tree if own else build_tree(sites, weights, self.target.walls, workers)

        def run(rows: slice) -> None:
            locate(tree, points[rows], np.empty(STACK_SIZE, np.int64), owner[rows])

        workers.map(run, [slice(*span) for span in spans(len(points), _QUERIES_PER_TASK)])
        return owner
