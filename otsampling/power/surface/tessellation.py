"""The cells of a surface, behind the interface that the solvers see."""

from collections.abc import Iterator
from functools import cached_property
from typing import Self

import numpy as np

from otsampling._threads import Workers
from otsampling._types import Array
from otsampling.geometry.facets import Coat
from otsampling.power.surface.candidates import WeightedSites
from otsampling.power.surface.fragments import border_lines, cut_into_fragments, multipolygons
from otsampling.power.surface.initialization import fitted_weights, staged, touching_weights
from otsampling.power.surface.integrals import integrate_cells
from otsampling.power.surface.projection import nearest_in_cells
from otsampling.power.surface.tiling import Tiling, tile
from otsampling.power.tessellation import Cells, Fragments, Tessellation
from otsampling.targets.patches import Shell
from otsampling.targets.surface import Surface

_DETOUR = 1 / 3  # of a move: a curved surface bends it by less
_SIZES = (1.0, 0.7, 0.5, 0.25, 0.1)  # of the sites' spread over the target's, in the order tried
_OPEN = 1e-9  # of an equal share: a cell with less is round-off


class SurfaceTessellation(Tessellation):
    """Cells made of flat pieces, on the target's facets or on those and a stage."""

    target: Surface

    def __init__(
        self,
        target: Surface,
        sites: Array,
        weights: Array,
        workers: Workers,
        shell: Shell | None = None,
        earlier: Tiling | None = None,
    ) -> None:
        self.target, self.sites, self.weights, self.workers = target, sites, weights, workers
        self._shell = shell or target.shell
        self._tiling = tile(self._shell.facets, WeightedSites(sites, weights), workers, earlier)

    def update(self, weights: Array, sites: Array | None = None) -> Self:
        if sites is not None and self._shell is not self.target.shell:
            return type(self)(self.target, sites, weights, self.workers)  # they have left the stage
        sites = self.sites if sites is None else sites
        return type(self)(self.target, sites, weights, self.workers, self._shell, self._tiling)

    def _integrate(self, coat: Coat) -> Cells:
        return integrate_cells(self._shell.facets, coat, self.sites, self._tiling, self.workers)

    @cached_property
    def cells(self) -> Cells:
        return self._integrate(self._shell.measure)

    @cached_property
    def background(self) -> Cells:
        coat = self._shell.background(len(self.sites))
        return self.cells if coat is self._shell.measure else self._integrate(coat)

    def opened(self) -> Self:
        """The sites as they are or, if that is more even, fitted to the target. Failing that they
        are shrunk away from its corners, and at last spread over a stage."""
        shell, count = self.target.shell, len(self.sites)
        trials = [self.update(touching_weights(self.target.shell, self.sites))]
        for size in _SIZES:
            trials.append(self.update(fitted_weights(shell, self.sites, size)))
            trials = [each for each in trials if each.background.mass.min() > _OPEN / count]
            if trials:
                return min(trials, key=lambda each: np.abs(each.cells.mass - 1 / count).sum())
        shell, weights = staged(shell, self.sites)
        return type(self)(self.target, self.sites, weights, self.workers, shell)

    def along(self, offsets: Array) -> Array:
        return self.settle(self.sites + offsets) - self.sites

    def strayed(self, goals: Array, settled: Array) -> Array:
        change, move = settled - goals, goals - self.sites
        return np.einsum("ij,ij->i", change, change) > _DETOUR**2 * np.einsum(
            "ij,ij->i", move, move
        )

    def settle(self, goals: Array) -> Array:
        target, shell = self.target, self._shell
        points = target.lift(
            nearest_in_cells(
                shell.facets, shell.measure, self._tiling, target.lift(goals), self.workers
            )
        )
        if target.function:
            self._avoid_zeros(points)
        return points

    def _supports(self, points: Array) -> Array:
        return self.target.given_density(self.target.frame.outward(points)) > 0

    def _avoid_zeros(self, points: Array) -> None:
        """A density function's approximation overhangs its support. A point out there gives way
        to the middle of its cell's nearest fragment that is inside, or else to its site."""
        stray = np.flatnonzero(~self._supports(points))
        goals = points.copy()
        points[stray] = self.sites[stray]
        for owner, corners, _ in self.fragments(stray):
            centers = self.target.lift(corners.mean(axis=1))
            inside = self._supports(centers)
            owner, centers = owner[inside], centers[inside]
            order = np.argsort(np.square(centers - goals[owner]).sum(axis=1), kind="stable")
            sites, first = np.unique(owner[order], return_index=True)
            points[sites] = centers[order[first]]

    def fragments(self, chosen: Array | None = None) -> Iterator[Fragments]:
        chosen = np.arange(len(self.sites)) if chosen is None else np.array(chosen, np.int64)
        return cut_into_fragments(self._shell.facets, self._shell.measure, self._tiling, chosen)

    def shapes(self) -> Array:
        """Each cell is a multipolygon of triangles, with z."""
        count, shell = len(self.sites), self._shell
        batches = cut_into_fragments(shell.facets, shell.domain, self._tiling, np.arange(count))
        owner, corners, _ = map(np.concatenate, zip(*batches, strict=True))
        corners = self.target.frame.outward(self.target.lift(corners.reshape(-1, 3)))
        return multipolygons(corners.reshape(-1, 3, 3), owner, count)

    def borders(self) -> Array:
        """(s, 2, 3) the straight stretches of the borders between cells."""
        return border_lines(self._shell.facets, self._shell.domain, self._tiling)
