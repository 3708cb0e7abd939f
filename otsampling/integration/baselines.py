"""The usual methods, as rules. All but the first map the unit cube onto a box around the target."""

from collections.abc import Iterable, Iterator

import numpy as np

from otsampling._types import Floats
from otsampling.integration.rule import Rule
from otsampling.targets.base import Target
from otsampling.targets.warp import CubeMap

_ASPECT = 1.5  # a grid's sides may be this far from even, so that it has exactly n nodes


def random_rules(
    target: Target, n: int, replicates: int, rng: np.random.Generator
) -> Iterator[Rule]:
    """Independent draws: crude Monte Carlo, or importance sampling where there is a density."""
    if target.draws_by_cube_map:
        yield from from_cube(target, random_cubes(n, target.intrinsic_dimension, replicates, rng))
        return
    for _ in range(replicates):
        nodes = target.frame.outward(target.draw(n, rng))
        if target.uniform:
            yield Rule(nodes, np.full(n, target.area / n))
        else:  # only rounding can put a node where there is no density; it gets no weight
            pdf = target.pdf(nodes)
            yield Rule(nodes, 1 / n / np.where(pdf > 0, pdf, np.inf))


def random_cubes(n: int, d: int, replicates: int, rng: np.random.Generator) -> Iterator[Floats]:
    """Independent points."""
    return (rng.random((n, d)) for _ in range(replicates))


def sobol_cubes(n: int, d: int, replicates: int, rng: np.random.Generator) -> Iterator[Floats]:
    """Scrambled Sobol points. They are at their best where n is a power of two."""
    from scipy.stats import qmc

    for _ in range(replicates):
        # With the default of 30 bits, every point would lie 2⁻³¹ too low on average.
        yield qmc.Sobol(d, bits=52, rng=rng).random_base2((n - 1).bit_length())[:n]


def grid_cube(n: int, d: int) -> Floats:
    """The midpoints of a grid of n boxes, or a few less."""
    axes = []
    for remaining in range(d, 1, -1):
        even = int((n + 0.5) ** (1 / remaining))
        side = next((s for s in range(even, int(even / _ASPECT), -1) if n % s == 0), even)
        axes.append(side)
        n //= side
    sides = [*axes, n]
    strides = np.cumprod([1, *sides])
    return (np.arange(strides[-1])[:, None] // strides[:-1] % sides + 0.5) / sides


def from_cube(
    target: Target, cubes: Iterable[Floats], warp: CubeMap | None = None
) -> Iterator[Rule]:
    """Rules from points of the unit cube. Their nodes may miss the support."""
    warp = warp or target.cube_map()
    for cube in cubes:
        points, volume = warp(cube)
        weights = volume * (target.frame.scale ** cube.shape[1] / len(cube))
        yield Rule(target.frame.outward(points), weights)
