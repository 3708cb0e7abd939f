"""Sampling each feature of a map on its own, as for a dot map."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from otsampling import _checks
from otsampling._types import Floats, Function, Geometries, Indices
from otsampling.geometry.order import spatial_order
from otsampling.geometry.outlines import polygons_in
from otsampling.maps.attribute import feature_amounts, feature_outlines
from otsampling.maps.equal_area import EqualArea, projection_for
from otsampling.maps.features import Features
from otsampling.maps.projection import OwnPlane
from otsampling.samplers.sample import sample
from otsampling.solvers.result import Transport


@dataclass(frozen=True, eq=False, repr=False)
class FeatureSamples:
    """Points in the features of a map. `otsampling.save` writes them with their attributes.

    Attributes
    ----------
    results : tuple of Transport
        One for each feature that got any points, in the file's order.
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
    """One that suits all features, to draw them together. Each was sampled in its own."""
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
    """How many points each feature gets."""

    def __init__(self, features: Features, counts: str | int, per_point: float) -> None:
        self.features, self.outlines = features, feature_outlines(features)
        self.amounts = feature_amounts(features, counts, self.outlines)
        self.sizes = _apportion(np.nan_to_num(self.amounts), per_point, self.outlines)
        everything = shapely.multipolygons(polygons_in(self.outlines))
        self.projection = projection_for(everything, features.system)

    def sample(self, density: Function | None, **options: Any) -> FeatureSamples:
        """Sample each feature that gets any points. The options are those of `sample`."""
        options = {"polish": False} | options  # on many small features it would double the time
        features, chosen = self.features, np.flatnonzero(self.sizes).tolist()
        results = tuple(
            sample(int(self.sizes[i]), features.target(self.outlines[i], density), **options)
            for i in chosen
        )
        return FeatureSamples(
            results,
            tuple(features.attributes[i] for i in chosen),
            _checks.frozen(np.concatenate([result.points for result in results])),
            _checks.frozen(np.repeat(np.arange(len(chosen)), self.sizes[chosen])),
            _checks.frozen(self.outlines),
            self.projection,
            int(np.isnan(self.amounts).sum()),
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
    if not sizes.any():
        raise ValueError("no feature gets a point; let one point stand for less with per_point")
    return sizes.astype(np.int64)
