"""The choice of rule, for each method on each kind of target."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from otsampling._threads import Workers
from otsampling.integration import baselines
from otsampling.integration.cells import cells_for, split_long
from otsampling.integration.cubature import cell_rules
from otsampling.integration.rule import Rule
from otsampling.integration.sphere import is_sphere, through_discs
from otsampling.power.diagram import PowerDiagram
from otsampling.samplers.strata import shifted_sliced
from otsampling.targets.base import Target
from otsampling.targets.box import Box

METHODS = ("ot", "random", "sobol", "grid", "hit-or-miss")


def methods_for(target: Target) -> tuple[str, ...]:
    """The methods that work on a target."""
    return METHODS if is_sphere(target) or baselines.has_box(target) else METHODS[:2]


@dataclass(frozen=True)
class Method:
    """A method with its checked options."""

    name: str
    degree: int
    replicates: int
    rng: np.random.Generator
    workers: Workers

    def rules(self, target: Target, n: int) -> Iterator[Rule]:
        """Independent rules of n nodes each. The grid is a single rule that has them all."""
        if self.name == "ot" and is_sphere(target) and target.uniform and n > 1:
            return through_discs(target, n, self.rules)
        if self.name == "random":
            return baselines.random_rules(target, n, self.replicates, self.rng)
        if self.name == "ot" and not isinstance(target, Box):
            cells = cells_for(target, n, self.rng, self.workers.count)
            return cell_rules(cells, self.degree, self.replicates, self.rng, self.workers)

        d, replicates = baselines.cube_dimension(target), self.replicates
        if self.name == "ot":
            cubes = (shifted_sliced(n, d, self.rng, self.workers.count) for _ in range(replicates))
            return baselines.from_cube(target, cubes)
        if self.name == "grid":
            return baselines.from_cube(target, [baselines.grid_cube(n * replicates, d)])
        make = baselines.sobol_cubes if self.name == "sobol" else baselines.random_cubes
        return baselines.from_cube(target, make(n, d, replicates, self.rng))

    def rules_on(self, cells: PowerDiagram) -> Iterator[Rule]:
        """Independent rules on the given cells, once the long ones are split."""
        cells = split_long(cells, self.rng, self.workers.count)
        return cell_rules(cells, self.degree, self.replicates, self.rng, self.workers)
