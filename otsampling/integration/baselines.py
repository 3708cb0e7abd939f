"""The usual methods, as rules. All but the first map the unit cube onto a box around the target."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from otsampling._types import Array
from otsampling.integration.rule import Rule, over
from otsampling.integration.sphere import direction, is_sphere
from otsampling.targets.base import Target
from otsampling.targets.box import Box
from otsampling.targets.interval import Interval
from otsampling.targets.region import Region
from otsampling.targets.warp import Warp

_MARGINAL_DRAWS = 2**14  # over a hundred for each bin of a warp
_LOPSIDED = 1.5  # a grid's sides may be this far from even, so that it has exactly n nodes


def random_rules(
    target: Target, n: int, replicates: int, rng: np.random.Generator
) -> Iterator[Rule]:
    """Independent draws: crude Monte Carlo, or importance sampling where there is a density."""
    if isinstance(target, Box) or (is_sphere(target) and target.uniform):
        yield from from_cube(target, random_cubes(n, cube_dimension(target), replicates, rng))
        return
    for _ in range(replicates):
        nodes = target.frame.outward(target.draw(n, rng))
        weights = np.full(n, target.area / n) if target.uniform else over(1 / n, target.pdf(nodes))
        yield Rule(nodes, weights)


def random_cubes(n: int, d: int, replicates: int, rng: np.random.Generator) -> Iterator[Array]:
    """Independent points."""
    return (rng.random((n, d)) for _ in range(replicates))


def sobol_cubes(n: int, d: int, replicates: int, rng: np.random.Generator) -> Iterator[Array]:
    """Scrambled Sobol points. They are at their best where n is a power of two."""
    from scipy.stats import qmc

    for _ in range(replicates):
        # With the default of 30 bits, every point would lie 2⁻³¹ too low on average.
        yield qmc.Sobol(d, bits=52, rng=rng).random_base2((n - 1).bit_length())[:n]


def grid_cube(n: int, d: int) -> Array:
    """The midpoints of a grid of n boxes, or a few less."""
    axes = []
    for remaining in range(d, 1, -1):
        even = int((n + 0.5) ** (1 / remaining))
        side = next((s for s in range(even, int(even / _LOPSIDED), -1) if n % s == 0), even)
        axes.append(side)
        n //= side
    sides = [*axes, n]
    strides = np.cumprod([1, *sides])
    return (np.arange(strides[-1])[:, None] // strides[:-1] % sides + 0.5) / sides


def has_box(target: Target) -> bool:
    """Whether the target fills part of a box, as a surface does not."""
    return isinstance(target, Interval | Region | Box)


def cube_dimension(target: Target) -> int:
    """The sphere is mapped from a square."""
    return 2 if is_sphere(target) else target.dimension


def from_cube(target: Target, cubes: Iterable[Array]) -> Iterator[Rule]:
    """Rules from points of the unit cube. Their nodes may miss the support."""
    warp = _warp(target)
    for cube in cubes:
        points, volume = warp(cube)
        weights = volume * (target.frame.scale ** cube.shape[1] / len(cube))
        yield Rule(target.frame.outward(points), weights)


def _warp(target: Target) -> Warp | Callable[[Array], tuple[Array, Array]]:
    """A map from the unit cube to the working frame that follows the density's marginals."""
    if isinstance(target, Box):
        return target.warp
    if isinstance(target, Region):
        return _fitted(Warp.even(-target.size / 2, target.size / 2), target, lambda xy: xy)
    if is_sphere(target):
        return _through_cylinder(target)
    assert isinstance(target, Interval)

    def by_quantiles(cube: Array) -> tuple[Array, Array]:
        points = target.quantile(cube)
        return points, over(1 / target.frame.scale, target.pdf(target.frame.outward(points)))

    return by_quantiles


def _fitted(warp: Warp, target: Target, chart: Callable[[Array], Array]) -> Warp:
    """Follow the marginals of the density, in the coordinates that a chart gives its points."""
    if target.uniform:
        return warp
    points = chart(target.draw(_MARGINAL_DRAWS, np.random.default_rng(0), even=True))
    return warp.fitted(points, np.ones(len(points)))


def _through_cylinder(sphere: Target) -> Callable[[Array], tuple[Array, Array]]:
    """Longitude and height are equal-area coordinates."""
    frame = sphere.frame

    def chart(points: Array) -> Array:
        x, y, z = frame.outward(points).T
        return np.column_stack([np.arctan2(y, x) % (2 * np.pi), z])

    rectangle = Warp.even(np.array([0, sphere.bounds[2]]), np.array([2 * np.pi, 1]))
    warp = _fitted(rectangle, sphere, chart)

    def onto_sphere(square: Array) -> tuple[Array, Array]:
        points, area = warp(square)
        return frame.inward(direction(*points.T)), area / frame.scale**2

    return onto_sphere
