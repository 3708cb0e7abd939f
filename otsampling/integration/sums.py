"""A rule applied to an integrand, and the sums of several such replicates."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from otsampling._calls import call
from otsampling._types import Floats, Function
from otsampling.integration.rule import Rule
from otsampling.integration.support import Cover, check_tail
from otsampling.targets.base import Target

_CREDIBLE = 8.0  # standard deviations of one replicate; chance gives that in one fold of 10⁵
_SEED = (1, 2, 3)  # no user's seed, whose stream would be the one that ordered the nodes


class Replicate(NamedTuple):
    """A rule, with the integrand at its nodes. Both functions are 0 outside the support."""

    nodes: Floats
    weights: Floats
    values: Floats
    """(..., n) f, or for a mean f times the density. They may be complex."""
    density: Floats
    """(n,) that density, or else 1."""

    def rows(self, components: int) -> Floats:
        """The values, a row for each component, even if no node met the support to show them."""
        count = len(self.nodes)
        return np.broadcast_to(self.values.reshape(-1, count), (components, count))


@dataclass
class Integrand:
    """A user's function on a target. It counts the nodes that it is given."""

    f: Function
    target: Target
    cover: Cover
    mean: bool
    evaluations: int = 0
    _unit: float = 0.0  # of the density: it cancels in the mean, and keeps sums within float64

    def __call__(self, rule: Rule) -> Replicate:
        nodes, weights = rule
        self.evaluations += len(nodes)
        inside = self.cover.target.contains(nodes) & (weights != 0)
        density = inside.astype(np.float64)
        if not inside.any():
            return Replicate(nodes, weights, density, density)
        points = nodes[inside]
        # Where ρ underflows, an integrand such as ρ log ρ is NaN, and its limit is 0.
        excused = self.target.given_density(points) == 0 if self.cover.underflows else None
        found = call("the integrand f", self.f, points, excused, allow_complex=True)
        if self.cover.tail:
            check_tail(self.target.given_density(points) < self.cover.tail, found * weights[inside])
        if self.mean and not self.target.uniform:
            density[inside] = self.target.given_density(points)
            self._unit = self._unit or density.max()
            density /= self._unit
        values = np.zeros((*found.shape[:-1], len(nodes)), found.dtype)
        values[..., inside] = found
        return Replicate(nodes, weights, values * density, density)


class Sums(NamedTuple):
    """What the replicates gave, one row each."""

    integral: Floats
    magnitude: Floats
    """The same sum, of absolute values."""
    measure: Floats
    """The same sum, of the integrand 1."""
    inflation: Floats | float = 1.0
    """Of the standard error, where the replicates are correlated."""


def sums_of(replicates: Iterable[Replicate]) -> Sums:
    """Apply each rule."""
    rows, count = [], 0
    for _, weights, values, density in replicates:
        terms = values * weights
        rows.append((terms.sum(axis=-1), np.abs(terms).sum(axis=-1), (density * weights).sum()))
        count += len(weights)
    integrals, magnitudes, measures = zip(*rows, strict=True)
    if not any(measures):
        raise ValueError(
            f"none of the {count:,} nodes fell in the target's support; "
            "raise n, or use method 'ot' or 'random'"
        )
    integral, magnitude = (np.stack(np.broadcast_arrays(*sums)) for sums in (integrals, magnitudes))
    return Sums(integral, magnitude, np.array(measures))


def hit_or_miss(replicate: Replicate, rng: np.random.Generator) -> Replicate:
    """A node scores ± the height h with probability |term| / h, and else 0.

    The score's mean is the term for any height that bounds it, so the largest term will do.
    """
    size = np.abs(replicate.values * replicate.weights)
    threshold = rng.random(size.shape) * size.max(axis=-1, keepdims=True)
    chance = np.where(threshold < size, size, np.inf) / size.max(
        axis=-1, keepdims=True, initial=1e-300
    )
    return replicate._replace(values=replicate.values / chance)


class Candidate(NamedTuple):
    """A control variate for each of c columns, in their units."""

    spread: Floats
    """(c,) that it leaves among the replicates that it was fitted to."""
    defects: Floats
    """(replicates, c)."""
    size: Floats
    """(c,) the norm of its coefficients, which scales its round-off."""


def spread_left(plain: Floats, defects: Floats) -> Floats:
    """The spread of corrected replicates; infinite if the defects' mean is too far from 0.

    That happens where a fit swings in a region that no node has reached.
    """
    credible = np.abs(defects.mean(axis=0)) <= _CREDIBLE * plain.std(axis=0)
    return np.where(credible, (plain - defects).std(axis=0), np.inf)


def some_nodes(replicates: list[Replicate], count: int, in_support: bool) -> tuple[Floats, Floats]:
    """Up to so many nodes, and their (c, n) values."""
    nodes, density = (
        np.vstack([r.nodes for r in replicates]),
        np.hstack([r.density for r in replicates]),
    )
    chosen = np.random.default_rng(_SEED).permutation(len(nodes))
    chosen = (chosen[density[chosen] > 0] if in_support else chosen)[:count]
    return nodes[chosen], np.hstack([r.values for r in replicates])[:, chosen]
