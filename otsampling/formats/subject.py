"""What is saved or drawn, in one shape whether it came as results or as bare points."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from otsampling import _checks
from otsampling._types import Array
from otsampling.targets.base import Target, TargetLike, as_target

if TYPE_CHECKING:
    from otsampling.power.diagram import PowerDiagram

SubjectLike: TypeAlias = "PowerDiagram | Sequence[PowerDiagram] | ArrayLike"
Attributes: TypeAlias = Sequence[Mapping[str, Any]]

_MAX_COORDINATES = 1_000_000_000  # of all sets together: 8 GB


class Subject(NamedTuple):
    """Sets of points, and what else is known of them."""

    sets: Sequence[Array]
    """One (n, d) array a set."""
    results: Sequence["PowerDiagram"]
    """One a set, or none for bare points."""
    targets: Sequence[Target]
    """One a result; for bare points, the one that all sets share, if it is known."""
    attributes: Attributes
    """One record a set, or none."""
    stacked: bool
    """Whether the sets came as a sequence, even of one."""

    @property
    def dimension(self) -> int:
        return self.sets[0].shape[1]


def as_subject(
    given: SubjectLike, target: TargetLike = None, attributes: Attributes | None = None
) -> Subject:
    """Check a result, a list of results, an (n, d) array or a (count, n, d) stack."""
    listed = isinstance(given, list | tuple)
    items: Any = given if listed else [given]
    if items and all(hasattr(item, "power_weights") for item in items):
        if target is not None:
            raise ValueError("target is only for bare points: a result carries its own")
        sets, targets = [item.points for item in items], [item.target for item in items]
        subject = Subject(sets, items, targets, attributes or [], listed)
    else:
        subject = _bare_points(given, target, attributes or [])
    dimensions = {points.shape[1] for points in subject.sets}
    if len(dimensions | {each.dimension for each in subject.targets}) > 1:
        raise ValueError("all points, and their target, must have the same dimension")
    records = [isinstance(record, Mapping) for record in subject.attributes]
    if records and records != [True] * len(subject.sets):
        raise ValueError(f"attributes must be a list of {len(subject.sets)} dicts, one a set")
    return subject


def _bare_points(given: Any, target: TargetLike, attributes: Attributes) -> Subject:
    array = _checks.numbers("points", given, _MAX_COORDINATES)
    if array.ndim not in (1, 2, 3) or not array.size:
        raise ValueError(f"points must have shape (n, d) or (count, n, d); got {array.shape}")
    stack = array if array.ndim == 3 else np.reshape(array, (1, len(array), -1))
    targets = [] if target is None else [as_target(target)]
    return Subject(list(stack), [], targets, attributes, array.ndim == 3)
