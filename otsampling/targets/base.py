"""What is sampled: a domain with a density of total mass 1."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeAlias

import numpy as np
import shapely
from numpy.typing import ArrayLike

from otsampling import _checks
from otsampling._types import Density, Floats, Function, Indices, Mask
from otsampling.geometry.polynomials import Basis
from otsampling.targets.frame import Frame
from otsampling.targets.function import evaluate
from otsampling.targets.warp import CubeMap

if TYPE_CHECKING:
    from otsampling.targets.embedding import Embedding


Retraction: TypeAlias = Callable[[Floats], tuple[Floats, Floats]]
"""Gives the nearest points of the support and the unit normals there, in the working frame."""


class Page(NamedTuple):
    """The canvas of the image or drawing that a target was read from, so that output overlays it.

    The file's y, which points down, is ``bounds[1] + bounds[3] − y``.
    """

    bounds: tuple[float, float, float, float]
    width: str | None = None
    """The printed size as an SVG length, such as "210mm", if the file gave one."""
    height: str | None = None
    aspect: str | None = None
    """How the bounds are fitted to that size: an SVG's ``preserveAspectRatio``."""
    window: tuple[float, float, float, float] | None = None
    """What a viewer then shows, in the file's coordinates, if that differs from the bounds."""


class Chart(NamedTuple):
    """A smooth map from a uniform planar target onto part of another, which scales areas evenly."""

    domain: "Target"
    lift: Callable[[Floats], Floats]
    jacobian: float


class Target(ABC):
    """A domain with a density. Make one with `box`, `polygon`, `mesh`, `solid` or `sphere`.

    A density is a vectorised function with one array per coordinate, a 2-D array laid over the
    bounding box with row 0 at the top, or one value per vertex of a mesh. In a volume an array is
    3-D, with indices that rise along x, y and z. A density may have any scale, and zeros.

    Attributes
    ----------
    area : float
        The size of the domain: a length, area or volume.
    bounds : tuple of float
        The lower corner of the bounding box followed by the upper one, as in Shapely.
    dimension : int
        Coordinates per point.
    embedding : Embedding or None
        Of a flat mesh in space: ``embedding.place(points)`` puts the dropped axis back.
    periodic : bool
        Whether opposite sides of the box are glued, along any axis.
    periodic_axes : tuple of bool
        The same for each axis.
    uniform : bool
        Whether there is no density.
    """

    area: float
    bounds: tuple[float, ...]
    dimension: int
    uniform: bool
    frame: Frame
    _periodic_axes: tuple[bool, ...] = ()
    page: Page | None = None
    embedding: "Embedding | None" = None
    has_cells: bool = True
    has_cube_map: bool = True
    draws_by_cube_map: bool = False  # whether that is the better source of independent nodes
    function: Function | None = None  # the density, if it was given as a function

    @staticmethod
    def box(
        lower: ArrayLike,
        upper: ArrayLike,
        *,
        density: Density = None,
        periodic: bool | Sequence[bool] = False,
    ) -> "Target":
        """The box between two corners, in any dimension. One dimension is an interval.

        ``periodic`` glues opposite sides: it is one flag for all axes, or one for each.
        """
        from otsampling.targets.build import box

        return box(lower, upper, density, periodic)

    @staticmethod
    def polygon(geometry: shapely.Geometry | ArrayLike, *, density: Density = None) -> "Target":
        """A Shapely polygon or multipolygon, with any holes and islands, or a (k, 2) ring."""
        from otsampling.targets.build import polygon

        return polygon(geometry, density)

    @staticmethod
    def mesh(
        vertices: ArrayLike,
        faces: ArrayLike,
        *,
        density: Density = None,
        face_density: ArrayLike | None = None,
        mapping: ArrayLike | str | None = None,
    ) -> "Target":
        """A mesh in the plane, or a surface in space.

        Faces list vertex indices from 0, wound either way, and may be concave or of mixed sizes.
        A mesh that is flat along an axis drops that axis and keeps the other two in order.

        ``face_density`` has one value for each face, per unit of area. A 2-D ``density`` is an
        image, which ``mapping`` lays on the mesh: by (k, 2) texture coordinates, with v up, or
        along the axis "x", "y" or "z". By default it is laid on a terrain from above.
        """
        from otsampling.targets.build import mesh

        return mesh(vertices, faces, density, face_density, mapping)

    @staticmethod
    def solid(vertices: ArrayLike, faces: ArrayLike, *, density: Density = None) -> "Target":
        """The inside of a closed mesh, which may have cavities and several parts.

        Faces are as for `mesh`. A shell within another is a cavity, and shells that overlap unite.
        """
        from otsampling.targets.build import solid

        return solid(vertices, faces, density)

    @staticmethod
    def sphere(*, hemisphere: bool = False, density: Density = None) -> "Target":
        """Unit directions; the hemisphere is z ≥ 0.

        An array is a density per solid angle over the whole sphere. Its row 0 is at z = +1, and its
        column 0 at longitude −180°, where the longitude is ``arctan2(y, x)``.
        """
        from otsampling.targets.build import sphere

        return sphere(hemisphere, density)

    @property
    def periodic_axes(self) -> tuple[bool, ...]:
        """For each axis, whether the box's two sides across it are glued."""
        return self._periodic_axes or (False,) * self.dimension

    @property
    def periodic(self) -> bool:
        """Whether any axis is periodic."""
        return any(self._periodic_axes)

    def pdf(self, points: ArrayLike) -> Floats:
        """The probability density in use at (n, d) points: 0 outside, and of integral 1.

        For a density function this is its piecewise linear approximation.
        """
        return self.unchecked_pdf(
            _checks.points("points", points, self.dimension, allow_empty=True)
        )

    def __repr__(self) -> str:
        kind = ("periodic, " if self.periodic else "") + ("uniform" if self.uniform else "density")
        return f"<Target: {type(self).__name__.lower()}, {kind}, area {self.area:.6g}>"

    # What the other layers need of a target. Points are checked (n, d) float64 arrays.

    @abstractmethod
    def unchecked_pdf(self, points: Floats) -> Floats:
        """`pdf`, in the user's coordinates and units."""

    def given_density(self, points: Floats) -> Floats:
        """The density as the user gave it, up to one constant factor, at points of the domain."""
        if self.function:
            return evaluate(self.function, self.wrap(points))
        return self.unchecked_pdf(points)

    @abstractmethod
    def contains(self, points: Floats) -> Mask:
        """Which points, in the user's coordinates, lie strictly inside the support."""

    def supports(self, points: Floats) -> Mask:
        """`contains`, for points in the working frame."""
        return self.contains(self.frame.outward(points))

    @abstractmethod
    def draw(self, count: int, rng: np.random.Generator, *, even: bool = False) -> Floats:
        """Points distributed as `pdf`, in the working frame.

        They are independent, unless ``even``: then they have low discrepancy, come in no useful
        order, and their number may exceed ``count``.
        """

    @abstractmethod
    def draw_by_area(self, count: int, rng: np.random.Generator) -> Floats:
        """Points spread evenly over the domain, whatever the density, in the working frame."""

    @abstractmethod
    def flattened(self, share: float, *, everywhere: bool) -> "Target":
        """A copy with a share of its mass spread evenly over the support.

        With ``everywhere``, the support of a density function becomes the whole domain.
        """

    def gaps(self, count: int) -> Floats:
        """(g, 2, d) points that face each other across gaps where cells have no border.

        They are in the working frame, and as accurate as the spacing of ``count`` draws.
        """
        return np.empty((0, 2, self.dimension))

    @cached_property
    def is_plain_box(self) -> bool:
        """Whether the density is the same all over the bounding box."""
        if not (self.uniform and self.intrinsic_dimension == self.dimension):
            return False
        box = np.diff(np.reshape(self.bounds, (2, -1)), axis=0).prod()
        return not self.frame.projection and bool(self.area >= (1 - 1e-12) * box)

    def polynomials(self, degree: int) -> Basis:
        """A basis of the polynomials on the bounding box, in the working frame."""
        corners = self.frame.inward(np.reshape(self.bounds, (2, -1)))
        return Basis(corners, degree, np.array(self.periodic_axes))

    def moments(self, basis: Basis, work: float) -> Floats:
        """The basis's means under the density as given, to round-off.

        They stop at a lower degree where more would take over ``work`` multiplications, and at
        degree 0 under a density function that is not smooth.
        """
        return np.ones(1)

    def retraction(self) -> Retraction | None:
        """Of a curved domain. It may remember its last call, to be quick on the same points."""
        return None

    def cube_map(self) -> CubeMap:
        """A map of the unit cube over the support, which follows the density's marginals."""
        raise NotImplementedError

    @property
    def fills_cube_map(self) -> bool:
        """Whether all of the image of `cube_map` lies in the domain."""
        if not self.has_cube_map or self.intrinsic_dimension < self.dimension:
            return self.has_cube_map
        sides = np.ptp(np.reshape(self.bounds, (2, -1)), axis=0)
        return not self.frame.projection and bool(self.area >= sides.prod() * (1 - 1e-13))

    def charts(self) -> list[Chart]:
        """Charts that tile the target, if rules on them are better than rules on its cells."""
        return []

    def node_density(self, points: Floats) -> Floats:
        """The probability density with which a rule places its nodes."""
        return self.unchecked_pdf(points)

    def from_cells(self, points: Floats) -> Floats:
        """Points of the cells' simplices as points of the target, in the user's coordinates."""
        return self.wrap(self.frame.outward(points))

    def jacobian(self, points: Floats, corners: Floats, simplex: Indices) -> Floats | float:
        """The factor by which `from_cells` scales working areas, at points in these simplices."""
        return 1.0

    @property
    def intrinsic_dimension(self) -> int:
        """That of the domain itself: 2 for a surface, whose points have 3 coordinates."""
        return self.dimension

    @cached_property
    def size(self) -> Floats:
        """The sides of the bounding box, which is centred, in the working frame."""
        lower, upper = np.reshape(self.bounds, (2, -1))
        return (upper - lower) / self.frame.scale

    @property
    def period(self) -> Floats | None:
        """The sides of a periodic box, in the working frame; 0 along an axis that is not."""
        lower, upper = np.reshape(self.bounds, (2, -1))
        return (upper - lower) * self.periodic_axes / self.frame.scale if self.periodic else None

    def wrap(self, points: Floats) -> Floats:
        """Points in the user's coordinates, brought into [lower, upper) along periodic axes."""
        if not self.periodic:
            return points
        lower, upper = np.reshape(self.bounds, (2, -1))
        outside = ((points < lower) | (points >= upper)) & self.periodic_axes
        wrapped = np.where(outside, lower + (points - lower) % (upper - lower), points)
        return np.where(outside & (wrapped >= upper), lower, wrapped)


class GeoFrame(Protocol):
    """A GeoDataFrame or a GeoSeries."""

    geometry: Any
    crs: Any


class MeshObject(Protocol):
    """A Trimesh."""

    vertices: Any
    faces: Any


TargetLike: TypeAlias = Target | shapely.Geometry | GeoFrame | MeshObject | None


def as_target(target: TargetLike) -> Target:
    """What every public function accepts: None is the unit square."""
    if isinstance(target, Target):
        return target
    if target is None:
        return Target.box((0, 0), (1, 1))
    if isinstance(target, shapely.Geometry):
        return Target.polygon(target)
    from otsampling.formats.read import objects  # an upward import, for other libraries' objects
    from otsampling.formats.read.target import read_target

    if objects.kind_of_object(target):
        return read_target(target)
    raise ValueError(
        "target must be a Target, a Shapely polygon, a GeoDataFrame, a Trimesh or None; got "
        f"{type(target).__name__}. Use read_target for a file, and Target.polygon for a ring"
    )
