"""The power diagram that users see: in their coordinates, and in the order of their points."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import ArrayLike

from otsampling import _checks
from otsampling._checks import frozen
from otsampling._threads import Workers
from otsampling._types import Floats, Geometries, Indices
from otsampling.power.matrices import NUDGE, adjacency, by_rows, in_general_position, without_points
from otsampling.power.mesh import CellMesh
from otsampling.power.sites import Sites
from otsampling.power.tessellation import Borders, Cells, Tessellation
from otsampling.targets.base import Target

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from otsampling.targets.surface import Surface

_SHORTEST_BORDER = 1e-11  # of a cell's total conductance: above round-off


@dataclass(frozen=True, eq=False, repr=False)
class PowerDiagram:
    """Cells clipped to a target. Row i of every array belongs to input point i.

    The cell of site i is where |x − pᵢ|² − wᵢ is smallest. Coincident sites each report their
    common cell and their own share of its mass. On a torus, points, barycenters and cells are
    wrapped into the box.

    Attributes
    ----------
    target : Target
    points : (n, d) ndarray
    """

    target: Target
    points: Floats
    tessellation: Tessellation
    _sites: Sites
    _weights: Floats
    _share: Floats | None
    """The part of its site's mass that each row holds, where some coincide or have no mass."""
    _integrals: Cells
    """By site, with or without the edges."""

    def __post_init__(self) -> None:
        frozen(self.points)
        frozen(self._weights)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        for value in state.values():
            for array in value if isinstance(value, CellMesh) else [value]:
                if isinstance(array, np.ndarray):
                    frozen(array)

    @property
    def site_of(self) -> Indices:
        """(n,) the site of `tessellation` that stands for each row."""
        return self._sites.site_of

    @property
    def row_of(self) -> Indices:
        """The row that each site of `tessellation` stands for first."""
        return self._sites.row

    @cached_property
    def integrals(self) -> Cells:
        """Those of `tessellation`, with the edges."""
        given = self._integrals
        return given if len(given.edges.first) else self.tessellation.integrate()

    @property
    def power_weights(self) -> Floats:
        """(n,) the weights w, in squared units of length. A larger one gives a larger cell."""
        return self._weights

    @cached_property
    def masses(self) -> Floats:
        """(n,) the target's mass in each cell. They sum to 1."""
        masses = self._integrals.mass.take(self.site_of)
        return frozen(masses if self._share is None else masses * self._share)

    @cached_property
    def barycenters(self) -> Floats:
        """(n, d) each cell's centre of mass, or NaN where it has no mass."""
        cells = self._integrals
        centers: Floats = cells.moment / np.where(cells.mass > 0, cells.mass, np.inf)[:, None]
        centers += self.tessellation.sites
        centers = self.target.wrap(self.target.frame.outward(centers)).take(self.site_of, axis=0)
        centers[self.masses == 0] = np.nan
        return frozen(centers)

    @cached_property
    def cost(self) -> float:
        """The sum over cells of the integral of |x − pᵢ|² against the target."""
        return self._sites.true_cost(self._integrals) * self.target.frame.scale**2

    @cached_property
    def gradient(self) -> Floats:
        """(n, d) the derivative of `cost` by the points, at fixed masses: 2 mᵢ (pᵢ − bᵢ).

        For a transport that is the derivative of W₂². On a torus, pᵢ − bᵢ is not wrapped.
        """
        (mass, moment, *_), frame = self._integrals, self.target.frame
        if self._sites.far:
            moment = moment + mass[:, None] * (self.tessellation.sites - self._sites.far[0])
        gradient = -2 * frame.scale**2 * moment.take(self.site_of, axis=0)
        if self._share is not None:
            gradient *= self._share[:, None]
        bounds = np.reshape(self.target.bounds, (2, -1))
        return frozen(frame.outward_gradient(gradient, self.points, bounds))

    @cached_property
    def cells(self) -> Geometries:
        """(n,) Shapely geometries, clipped to the domain. An empty cell is an empty geometry."""
        cells = self.tessellation.shapes(self._integrals.mass)[self.site_of]
        if self._share is not None:
            cells[self._share == 0] = type(cells[0])()
        return frozen(cells)

    @cached_property
    def mesh(self) -> CellMesh:
        """The cells with shared vertices. Coincident points give their cell to the first."""
        mesh = self.tessellation.mesh(self._integrals.mass)
        mesh = mesh._replace(cell=self._sites.row[mesh.cell])
        return CellMesh._make(map(frozen, mesh.take(np.argsort(mesh.cell, kind="stable"))))

    @property
    def neighbors(self) -> "csr_array":
        """(n, n) sparse, symmetric: True where two cells share a border that carries density."""
        borders = without_points(Borders(*self.integrals.edges[:3]), _SHORTEST_BORDER)
        return by_rows(adjacency(borders, len(self.row_of)), self.site_of, self.masses > 0) > 0

    @property
    def border_lengths(self) -> "csr_array":
        """(n, n) sparse, symmetric: the length of each shared border within the domain.

        The density plays no part. It is an area in a volume, and a count on an interval.
        """
        borders = without_points(self._generic.border_sizes(), 16 * NUDGE)
        sizes = adjacency(borders, len(self.row_of))
        sizes *= self.target.frame.scale ** (self.target.intrinsic_dimension - 1)
        return by_rows(sizes, self.site_of, self._shares > 0)

    @property
    def mass_jacobian(self) -> "csr_array":
        """(n, n) sparse: ∂mᵢ/∂wⱼ, the graph Laplacian of the borders' conductances.

        Coincident points share their site's row and column, as they share its mass.
        """
        from scipy.sparse.csgraph import laplacian

        conductances = adjacency(Borders(*self._generic.integrate().edges[:3]), len(self.row_of))
        conductances /= self.target.frame.scale**2 * (self._sites.far[1] if self._sites.far else 1)
        return by_rows(laplacian(conductances), self.site_of, self._shares)

    @property
    def _generic(self) -> Tessellation:
        return in_general_position(self.tessellation, self.integrals.edges)

    @property
    def _shares(self) -> Floats:
        return np.ones(len(self.points)) if self._share is None else self._share

    @property
    def face_index(self) -> Indices:
        """(n,) on a surface: the row of ``target.faces`` that each point lies on, or is nearest."""
        return frozen(self._attachment[0])

    @property
    def barycentric(self) -> Floats:
        """(n, 3) on a surface: the weights of that face's vertices, which are ≥ 0 and sum to 1."""
        return frozen(self._attachment[1])

    @cached_property
    def normals(self) -> Floats:
        """(n, 3) on a surface: that face's unit normal. On the sphere, the point's direction."""
        if self.target.embedding:
            return frozen(self.target.embedding.normals(self.points))
        return frozen(self._surface.normals(self.points, self.face_index))

    @cached_property
    def _attachment(self) -> tuple[Indices, Floats]:
        return (self.target.embedding or self._surface).attach(self.points)

    @property
    def _surface(self) -> "Surface":
        if self.target.intrinsic_dimension == self.target.dimension:
            raise AttributeError(
                "face_index, barycentric and normals exist only on the sphere, and on a mesh "
                "whose vertices have three coordinates"
            )
        return cast("Surface", self.target)

    def locate(self, xy: ArrayLike) -> Indices:
        """The transport map: the row of the cell that each of (m, d) points lies in.

        A point outside the domain gets its power-nearest site too. One point gives one index.
        """
        queries, dimension = _checks.numbers("xy", xy), self.target.dimension
        single = queries.ndim == 0 or (queries.ndim == 1 and dimension > 1)
        queries = np.atleast_2d(queries) if single else queries
        queries = _checks.points("xy", queries, dimension, allow_empty=True)
        with Workers(self.tessellation.workers.count) as workers:
            owner = self.tessellation.locate(
                self.target.frame.inward(self.target.wrap(queries)), workers
            )
        rows = self._sites.row[owner]
        return rows[0] if single else rows

    def to_geodataframe(self, *, cells: bool = True) -> Any:
        """The cells, or else the points, with ``site`` and ``mass``, in the target's CRS."""
        from otsampling.formats.write.geodataframe import geodataframe  # an upward import

        return geodataframe(self, cells)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {len(self.points):,} points on {self.target}>"

    def _repr_svg_(self) -> str:
        from otsampling.formats.write.notebook import notebook_svg  # an upward import

        return notebook_svg(self)
