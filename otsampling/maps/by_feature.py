"""Sampling each feature of a map on its own, as for a dot map."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from otsampling import _checks
from otsampling._threads import Workers
from otsampling._types import Floats, Function, Geometries, Indices
from otsampling.geometry.order import spatial_order
from otsampling.geometry.outlines import polygons_in
from otsampling.maps.attribute import feature_amounts, feature_outlines
from otsampling.maps.equal_area import EqualArea, projection_for
from otsampling.maps.features import Features
from otsampling.maps.projection import OwnPlane
from otsampling.maps.small_features import sample_small
from otsampling.samplers.classes import class_points
from otsampling.samplers.sample import sample
from otsampling.solvers.deferred import Deferred
from otsampling.solvers.result import Transport

_CLASS_OPTIONS = {"iterations", "tol", "workers"}


@dataclass(frozen=True, eq=False, repr=False)
class FeatureSamples:
    """Points in the features of a map. `otsampling.save` writes them with their attributes.

    Attributes
    ----------
    results : tuple of Transport
        One for each feature that got any points, in the file's order. Its cells are solved for
        when they are first used.
    attributes : tuple of dict
        The attributes of those features.
    points : ndarray
        (n, 2) the points of all results, in the map's coordinates.
    feature : ndarray
        (n,) the position in ``results`` and ``attributes`` of each point's feature.
    outlines : ndarray
        The polygons of all selected features, with or without points.
    """

    results: tuple[Transport, ...]
    attributes: tuple[dict[str, Any], ...]
    points: Floats
    feature: Indices
    outlines: Geometries
    projection: OwnPlane | EqualArea
    """One that suits all features, to draw them together. Each was sampled in a local one."""
    uncounted: int = 0
    """How many features have a null count, and so no points."""

    @property
    def note(self) -> str:
        """The coordinate system that was assumed, and the features that had no count."""
        note = f"{self.projection.system.description}; each feature sampled by true area"
        features = "1 feature" if self.uncounted == 1 else f"{self.uncounted:,} features"
        return f"{note}; no points in {features} whose count is null" if self.uncounted else note

    def to_geodataframe(self, *, cells: bool = True) -> Any:
        """As for one result, with the attributes of each point's feature."""
        from otsampling.formats.write.geodataframe import geodataframe  # an upward import

        return geodataframe(self, cells)

    def __repr__(self) -> str:
        return f"<FeatureSamples: {len(self.points):,} points in {len(self.results):,} features>"

    def _repr_svg_(self) -> str:
        from otsampling.formats.write.notebook import notebook_svg  # an upward import

        return notebook_svg(self)


class Allocation:
    """How many points each feature gets, in a class for each of the counts."""

    def __init__(self, features: Features, counts: Sequence[str | int], per_point: float) -> None:
        self.features, self.outlines = features, feature_outlines(features)
        self.amounts = [feature_amounts(features, each, self.outlines) for each in counts]
        self.sizes = np.column_stack(
            [_apportion(np.nan_to_num(each), per_point, self.outlines) for each in self.amounts]
        )
        _checks.within_limit("the sum of counts", int(self.sizes.sum()), _checks.MAX_POINTS)
        for name, sizes in zip(counts, self.sizes.T, strict=True):
            if not sizes.any():
                which = f" of {name}" if len(counts) > 1 else ""
                raise ValueError(
                    f"no feature gets a point{which}; let one point stand for less with per_point"
                )
        everything = shapely.multipolygons(polygons_in(self.outlines))
        self.projection = projection_for(everything, features.system)

    def sample(
        self, density: Function | None, rng: np.random.Generator, **options: Any
    ) -> list[FeatureSamples]:
        """Sample each feature that gets any points. The options are those of `sample`."""
        if options.get("polish") is False:
            del options["polish"]
        if self.sizes.shape[1] > 1 and (others := options.keys() - _CLASS_OPTIONS):
            raise ValueError(f"{min(others)} cannot go with several counts; leave it out")
        tol, workers = _checks.fraction("tol", options.get("tol", 1e-6)), options.get("workers")
        small = {}
        if density is None and options.keys() <= {"tol", "workers"}:
            with Workers(workers) as pool:
                small = sample_small(self.features, self.outlines, self.sizes, rng, pool)
        results: list[list[Transport]] = [[] for _ in self.amounts]
        for row in np.flatnonzero(self.sizes.any(axis=1)).tolist():
            classes = np.flatnonzero(self.sizes[row])
            counts = self.sizes[row, classes].tolist()
            if row in small:
                target, points = small[row][0], [small[row][1][k] for k in classes]
            else:
                target = self.features.target(self.outlines[row], density)
                if options.keys() - _CLASS_OPTIONS:
                    chosen: dict[str, Any] = {"polish": False} | options
                    results[0].append(sample(counts[0], target, rng=rng, **chosen))
                    continue
                points = class_points(counts, target, rng=rng, **options)
            for k, own in zip(classes, points, strict=True):
                results[k].append(Deferred(own, target, tol, workers))
        return list(map(self._samples, results, self.sizes.T, self.amounts))

    def _samples(self, results: list[Transport], sizes: Indices, amounts: Floats) -> FeatureSamples:
        chosen = np.flatnonzero(sizes).tolist()
        return FeatureSamples(
            tuple(results),
            tuple(self.features.attributes[i] for i in chosen),
            _checks.frozen(np.concatenate([result.points for result in results])),
            _checks.frozen(np.repeat(np.arange(len(chosen)), sizes[chosen])),
            _checks.frozen(self.outlines),
            self.projection,
            int(np.isnan(amounts).sum()),
        )


def _apportion(amounts: Floats, per_point: float, outlines: Geometries) -> Indices:
    """Whole numbers of points. The running sum of the remainders along a Hilbert curve is rounded,
    so each feature, and each run of neighbours, is within one point of its share."""
    with np.errstate(over="ignore"):
        shares = amounts / per_point
    if shares.sum() > _checks.MAX_POINTS:
        raise ValueError(
            f"the counts add up to {shares.sum():,.0f} points, past the limit of "
            f"{_checks.MAX_POINTS:,}; let one point stand for more with per_point"
        )
    sizes, remainders = np.divmod(shares, 1)
    if len(partial := np.flatnonzero(remainders)):
        places = shapely.get_coordinates(shapely.point_on_surface(outlines[partial]))
        partial = partial[spatial_order(places)]
        sizes[partial] += np.diff(np.floor(remainders[partial].cumsum() + 0.5), prepend=0)
    return sizes.astype(np.int64)
