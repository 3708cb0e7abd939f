"""The choice of rule, for each method on each kind of target."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from otsampling._threads import Workers
from otsampling.integration import baselines
from otsampling.integration.cells import cells_for, split_long
from otsampling.integration.cubature import cell_rules
from otsampling.integration.rule import Rule
from otsampling.power.diagram import PowerDiagram
from otsampling.samplers.strata import shifted_sliced
from otsampling.targets.base import Chart, Target

METHODS = ("auto", "ot", "random", "sobol", "grid", "hit-or-miss")


def methods_for(target: Target) -> tuple[str, ...]:
    """The methods that work on a target."""
    return METHODS if target.has_cube_map else METHODS[:3]


@dataclass(frozen=True)
class Method:
    """A method with its checked options."""

    name: str
    degree: int
    replicates: int
    rng: np.random.Generator
    workers: Workers
    confidence: float

    def by_cells(self, target: Target) -> bool:
        """Whether the nodes come from cells. In a box in space, a map of the cube does better."""
        in_box = target.intrinsic_dimension > 2 and target.fills_cube_map
        return self.name in ("auto", "ot") and target.has_cells and not in_box

    def by_sobol(self, target: Target) -> bool:
        """Whether the default takes Sobol points: on a box of three or more dimensions."""
        return self.name == "auto" and target.intrinsic_dimension > 2 and target.fills_cube_map

    def rules(self, target: Target, n: int) -> Iterator[Rule]:
        """Independent rules of n nodes each. The grid is a single rule that has them all."""
        if self.name == "auto":
            return replace(self, name="sobol" if self.by_sobol(target) else "ot").rules(target, n)
        if self.name == "ot" and n > 1 and (charts := target.charts()):
            return self._through_charts(charts, n)
        if self.name == "random":
            return baselines.random_rules(target, n, self.replicates, self.rng)
        if self.by_cells(target):
            cells = cells_for(target, n, self.rng, self.workers.count)
            return cell_rules(cells, self.degree, self.replicates, self.rng, self.workers)

        d, replicates = target.intrinsic_dimension, self.replicates
        if self.name == "ot":
            cubes = (shifted_sliced(n, d, self.rng, self.workers.count) for _ in range(replicates))
            return baselines.from_cube(target, cubes)
        if self.name == "grid":
            return baselines.from_cube(target, [baselines.grid_cube(n * replicates, d)])
        make = baselines.sobol_cubes if self.name == "sobol" else baselines.random_cubes
        return baselines.from_cube(target, make(n, d, replicates, self.rng))

    def _through_charts(self, charts: list[Chart], n: int) -> Iterator[Rule]:
        """Rules that share their n nodes equally among the charts."""
        each = [self.rules(c.domain, len(range(i, n, len(charts)))) for i, c in enumerate(charts)]
        for rules in zip(*each, strict=True):
            pairs = list(zip(charts, rules, strict=True))
            nodes = np.vstack([chart.lift(rule.nodes) for chart, rule in pairs])
            yield Rule(nodes, np.hstack([rule.weights * chart.jacobian for chart, rule in pairs]))

    def rules_on(self, cells: PowerDiagram) -> Iterator[Rule]:
        """Independent rules on the given cells, once the long ones are split."""
        cells = split_long(cells, self.rng, self.workers.count)
        return cell_rules(cells, self.degree, self.replicates, self.rng, self.workers)
