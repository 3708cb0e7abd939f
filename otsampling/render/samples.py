"""The point sets to save or draw, whether they came as results or as bare points."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from otsampling import _checks
from otsampling._types import Floats
from otsampling.targets.base import Target, TargetLike, as_target

if TYPE_CHECKING:
    from otsampling.maps.by_feature import FeatureSamples
    from otsampling.power.diagram import PowerDiagram

OneClass: TypeAlias = "PowerDiagram | FeatureSamples | ArrayLike"
SamplesLike: TypeAlias = "OneClass | Sequence[OneClass] | Mapping[Any, OneClass]"

_MAX_COORDINATES = 1_000_000_000  # of all sets together: 8 GB


class Samples(NamedTuple):
    """Sets of points, and what else is known of them."""

    source: Any
    """The result or the features as given, or the points as a checked array."""
    sets: Sequence[Floats]
    """One (n, d) array for each result, or for each set of a stack."""
    results: Sequence["PowerDiagram"]
    """None for bare points."""
    targets: Sequence[Target]
    """One a result; for bare points, the one that all sets share, if it is known."""
    attributes: Sequence[Mapping[str, Any]] = ()
    """One record a result, if these are the features of a map."""
    classes: Sequence[str] = ()
    """The names of the classes, if there are any. Then ``source`` is that of the first."""
    class_of: Sequence[int] = ()
    """The class of each set."""
    named: bool = False
    """Whether the user gave those names."""

    @property
    def class_sizes(self) -> list[int]:
        """The number of points in each class, or else of all together."""
        class_of = self.class_of or [0] * len(self.sets)
        sizes = np.bincount(class_of, [len(each) for each in self.sets])
        return sizes.astype(int).tolist()

    @property
    def dimension(self) -> int:
        return self.sets[0].shape[1]

    @property
    def on_surface(self) -> bool:
        """Whether this is one set of points on a known surface in space."""
        return not self.stacked and any(t.intrinsic_dimension < t.dimension for t in self.targets)

    @property
    def in_volume(self) -> bool:
        """Whether this is a result whose cells are polyhedra."""
        return bool(self.results) and self.targets[0].intrinsic_dimension == 3

    @property
    def stacked(self) -> bool:
        """Whether this is a (count, n, d) stack of independent sets."""
        return not (self.results or self.classes) and self.source.ndim == 3


def as_samples(given: Any, target: TargetLike = None) -> Samples:
    """Check a result, the results for a map's features, (n, d) points or a stack of sets.

    A list of results is a list of classes, and so is a mapping from names to results or points.
    """
    if are_classes(given):
        return _classes(given, target)
    if not (results := _results(given)):
        return _bare_points(given, target)
    if target is not None:
        raise ValueError("target is only for bare points: a result carries its own")
    sets, targets = [each.points for each in results], [each.target for each in results]
    return Samples(given, sets, results, targets, getattr(given, "attributes", ()))


def are_classes(given: Any) -> bool:
    if isinstance(given, list | tuple):
        return bool(given) and _results(given[0]) is not None
    return isinstance(given, Mapping)


def _results(given: Any) -> Any:
    return [given] if hasattr(type(given), "power_weights") else getattr(given, "results", None)


def _classes(given: Any, target: TargetLike) -> Samples:
    named = isinstance(given, Mapping)
    names = [str(key) for key in given] if named else [f"class {k}" for k in range(len(given))]
    parts = [_one_class(each, target) for each in (given.values() if named else given)]
    if not any(len(points) for part in parts for points in part.sets):
        raise ValueError("classes must hold at least one point")
    kinds = {(part.dimension, bool(part.results), bool(part.attributes)) for part in parts}
    if len(kinds) != 1 or any(part.stacked or part.classes for part in parts):
        raise ValueError("classes must be all results or all (n, d) points, and of one dimension")
    return Samples(
        parts[0].source,
        [points for part in parts for points in part.sets],
        [result for part in parts for result in part.results],
        [each for part in (parts if parts[0].results else parts[:1]) for each in part.targets],
        [record for part in parts for record in part.attributes],
        names,
        [number for number, part in enumerate(parts) for _ in part.sets],
        named,
    )


def _one_class(given: Any, target: TargetLike) -> Samples:
    """A class may be empty, so that the others keep their numbers."""
    if isinstance(given, np.ndarray) and given.ndim == 2 and not len(given):
        return Samples(given, [given], [], [] if target is None else [as_target(target)])
    return as_samples(given, target)


def _bare_points(given: ArrayLike, target: TargetLike) -> Samples:
    array = _checks.numbers("points", given, _MAX_COORDINATES)
    if array.ndim not in (1, 2, 3) or not array.size:
        raise ValueError(f"points must have shape (n, d) or (count, n, d); got {array.shape}")
    stack = array if array.ndim == 3 else np.reshape(array, (1, len(array), -1))
    targets = [] if target is None else [as_target(target)]
    if targets and targets[0].dimension != stack.shape[2]:
        raise ValueError(f"points must have the target's {targets[0].dimension} coordinates")
    return Samples(array, list(stack), [], targets)
