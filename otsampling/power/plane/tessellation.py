"""The power diagram of a planar region or a torus."""

from collections.abc import Iterator
from functools import cached_property
from typing import Self

import numpy as np

from otsampling._threads import Workers, spans
from otsampling._types import Array
from otsampling.power.plane.blur import Blur
from otsampling.power.plane.builder import Layout
from otsampling.power.plane.fragments import cut_into_fragments
from otsampling.power.plane.initialization import spreading_weights
from otsampling.power.plane.integrals import integrate_cells, integrate_windows
from otsampling.power.plane.shapes import cell_shapes
from otsampling.power.plane.site_tree import STACK_SIZE, build_tree, locate
from otsampling.power.tessellation import Cells, Fragments, Tessellation
from otsampling.targets.region import Measure, Region

_QUERIES_PER_TASK = 1 << 14
_MOST_HALVINGS = 100  # by then a window is smaller than float64 resolves


class PlanarTessellation(Tessellation):
    """Convex cells in the region's bounding box, over which its measures are integrated."""

    target: Region

    def __init__(
        self,
        target: Region,
        sites: Array,
        weights: Array,
        workers: Workers,
        earlier: Self | None = None,
    ) -> None:
        self.target, self.sites, self.weights, self.workers = target, sites, weights, workers
        self._tree = build_tree(sites, weights, target.walls, workers)
        self._layout: Layout = Layout(self._tree, workers, earlier._layout if earlier else None)
        self._blur: Blur = earlier._blur if earlier else Blur(target, len(sites))
        self._blurred: dict[float, Cells] = {}

    def update(self, weights: Array, sites: Array | None = None) -> Self:
        sites = self.sites if sites is None else sites
        return type(self)(self.target, sites, weights, self.workers, self)

    def _integrate(self, measure: Measure, edges: bool = True) -> Cells:
        return integrate_cells(self._tree, self._layout.rings, measure, self.workers, edges)

    @cached_property
    def cells(self) -> Cells:
        return self._integrate(self.target.measure)

    @property
    def hidden(self) -> int:
        return int(np.count_nonzero(self._layout.rings.size == 0))

    @cached_property
    def interiors(self) -> Cells:
        return vars(self).get("cells") or self._integrate(self.target.measure, edges=False)

    @cached_property
    def background(self) -> Cells:
        same = self.target.measure.triangles is None
        return self.cells if same else self._integrate(self.target.background)

    def blurred(self, width: float) -> Cells:
        if width not in self._blurred:
            self._blurred = {width: self._integrate(self._blur.measure(width))}
        return self._blurred[width]

    def opened(self) -> Self:
        return self.update(spreading_weights(self.target, self.sites))

    def settle(self, goals: Array) -> Array:
        """A stray goal gives way to its cell's barycenter. If that is outside the support too, it
        is the barycenter of the cell's heavier half, or of that half's, and so on."""
        stray = np.flatnonzero(~self._supports(goals))
        if not len(stray):
            return goals
        goals = goals.copy()
        goals[stray] = self.sites[stray]
        stray = stray[self.cells.mass[stray] > 0]
        windows = np.tile([-np.inf, -np.inf, np.inf, np.inf], (len(stray), 1))
        mass, moment = self.cells.mass[stray], self.cells.moment[stray]
        for _ in range(_MOST_HALVINGS):
            centers = moment / mass[:, None]
            goals[stray] = self.sites[stray] + centers
            still = ~self._supports(goals[stray])
            if not still.any():
                break
            stray = stray[still]
            windows, mass, moment = self._heavier_half(stray, windows[still], centers[still])
            stray, windows, mass, moment = (a[mass > 0] for a in (stray, windows, mass, moment))
        return goals

    def _supports(self, points: Array) -> Array:
        return self.target.contains(self.target.frame.outward(points))

    def _heavier_half(
        self, chosen: Array, windows: Array, centers: Array
    ) -> tuple[Array, Array, Array]:
        """Cut each window through its barycenter, across the axis along which its mass spreads."""
        rows = np.arange(len(chosen))
        halves = np.repeat(windows[:, None], 4, axis=1)
        halves[:, np.arange(4), np.arange(4)] = np.tile(centers, 2)
        parts = integrate_windows(
            self._tree,
            self._layout.rings,
            self.target.measure,
            np.repeat(chosen, 4),
            halves.reshape(-1, 4),
        )
        mass, moment = parts.mass.reshape(-1, 4), parts.moment.reshape(-1, 4, 2)
        pull = np.abs(moment[:, [0, 1], [0, 1]] - mass[:, :2] * centers)
        axis = pull.argmax(axis=1)
        half = axis + 2 * (mass[rows, axis + 2] > mass[rows, axis])
        return halves[rows, half], mass[rows, half], moment[rows, half]

    def fragments(self, chosen: Array | None = None) -> Iterator[Fragments]:
        chosen = np.arange(len(self.sites)) if chosen is None else np.array(chosen, np.int64)
        return cut_into_fragments(self._tree, self._layout.rings, self.target.measure, chosen)

    def shapes(self) -> Array:
        region = self.target

        def areas(measure: Measure) -> Array:
            cells = self.interiors if measure is region.measure else self._integrate(measure, False)
            return cells.mass * measure.mass

        whole = areas(region.background)
        inside = whole if region.fills_box else areas(region.domain)
        coverage = np.divide(inside, whole, out=np.zeros(len(whole)), where=whole > 0)
        return cell_shapes(region, self.sites, self._layout.rings, coverage)

    def locate(self, points: Array, workers: Workers) -> Array:
        owner = np.empty(len(points), np.int64)

        def run(span: tuple[int, int]) -> None:
            rows = slice(*span)
            locate(self._tree, points[rows], np.empty(STACK_SIZE, np.int64), owner[rows])

        workers.map(run, spans(len(points), _QUERIES_PER_TASK))
        return owner
