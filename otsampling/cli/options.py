"""Groups of options that several commands share."""

import re
import secrets
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Group, Parameter, Token, validators

import otsampling as ots

if TYPE_CHECKING:
    from otsampling.formats.read.points import PointTable

DOMAIN, METHOD, TABLE, OUTPUT, PICTURE = (
    Group(name, sort_key=rank)
    for rank, name in enumerate(["Domain", "Method", "Point table", "Output", "Picture"], 1)
)


def _whole(kind: object, tokens: Sequence[Token]) -> int:
    """Cyclopts would round 2.7 to 3, and read 10.000 as ten."""
    text = tokens[-1].value
    if re.fullmatch(r"[+-]?\d+(_\d+)*((\.\d+)?e\+?\d\d?)?", text.lower()):
        value = Fraction(text)
        if value.denominator == 1:
            return int(value)
    raise ValueError(f"it must be a whole number, such as 20000 or 2e4; got {text!r}.")


Whole = Annotated[int | None, Parameter(converter=_whole)]
Positive = Annotated[Whole, Parameter(validator=validators.Number(gte=1))]
Count = Annotated[Positive, Parameter(name=["-n", "--number"])]
Seed = Annotated[Whole, Parameter(validator=validators.Number(gte=0))]
Outputs = Annotated[tuple[Path, ...], Parameter(name=["--output", "-o"], show_default=False)]


def chosen_seed(seed: int | None) -> int:
    """The user's seed, or a fresh one that the summary reports, so that a run can be repeated."""
    return secrets.randbelow(10**9) if seed is None else seed


def given(**options: Any) -> dict[str, Any]:
    """The options that the user set; the library has the defaults of the others."""
    return {name: value for name, value in options.items() if value is not None}


def refuse(reason: str, **options: Any) -> None:
    """Refuse any of these options that was set, rather than ignore it."""
    for name in given(**options):
        raise ValueError(f"--{name.replace('_', '-')} {reason}")


@Parameter(name="*", group=DOMAIN)
@dataclass(frozen=True, kw_only=True)
class Tone:
    """How an image becomes a density.

    Parameters
    ----------
    invert
        Make light dense, in place of dark. A stipple is then white on black.
    gamma
        Raise an image's darkness to this power: above 1 for more contrast.
    white
        The tone of an image, in (0, 1], from which it is bare paper.
    bits
        How many of a 16-bit image's bits are in use, such as 12.
    raw
        Take an image's stored values as the density, as for a mask: white is dense.
    """

    invert: bool | None = None
    gamma: float | None = None
    white: float | None = None
    bits: int | None = None
    raw: bool | None = None

    def tone(self) -> dict[str, Any]:
        return given(**{field.name: getattr(self, field.name) for field in fields(Tone)})


@Parameter(name="*", group=DOMAIN)
@dataclass(frozen=True, kw_only=True)
class Domain(Tone):
    """How a file becomes a target.

    Parameters
    ----------
    density
        An image to lay over the domain, where dark is dense; a GeoTIFF; or a map's attribute.
    mapping
        Lay that image on a mesh by its texture coordinates, or along an axis.
    periodic
        Glue opposite sides of the unit box or of an image, so that the points tile.
    solid
        Fill the inside of a closed mesh, not its surface.
    crs
        A map's coordinate system, such as EPSG:3035, or "planar".
    where
        Keep the features of a map for which NAME=VALUE. Repeat it for more.
    layer
        The layer of a map file that holds several, or the band of a GeoTIFF.
    antimeridian
        Whether a map's edges of over 180° cross it, the short way round, or avoid it.
    per
        Whether a GeoTIFF holds counts per pixel, or a density per area.
    """

    density: Annotated[str | None, Parameter(metavar="IMAGE|COLUMN")] = None
    mapping: Literal["uv", "x", "y", "z"] | None = None
    periodic: bool | None = None
    solid: bool | None = None
    crs: str | None = None
    where: Annotated[list[str] | None, Parameter(metavar="NAME=VALUE")] = None
    layer: str | None = None
    antimeridian: Literal["cross", "avoid"] | None = None
    per: Literal["pixel", "area"] | None = None

    def selection(self) -> dict[str, Any]:
        """The options that concern maps."""
        where: dict[str, list[str]] = {}
        for condition in self.where or ():
            name, equals, value = condition.partition("=")
            if not equals:
                raise ValueError(f"--where must have the form NAME=VALUE; got {condition!r}")
            where.setdefault(name.strip(), []).append(value.strip())
        choices = given(crs=self.crs, layer=self.layer, antimeridian=self.antimeridian)
        return choices | given(where=where or None, per=self.per)

    def target(self, path: Path | None, dimension: int = 2) -> "ots.Target":
        """The target in a file, or else the unit box."""
        if path is not None and not self.periodic:
            options = self.selection() | self.tone() | given(mapping=self.mapping, solid=self.solid)
            return ots.read_target(path, density=self.density, **options)
        refuse("needs a mesh as TARGET", mapping=self.mapping)
        refuse("needs a closed mesh as TARGET, and cannot go with --periodic", solid=self.solid)
        refuse("needs a map as TARGET", **self.selection())
        if path is None:
            return self.box([0] * dimension, [1] * dimension)
        from otsampling.formats.read.target import kind_of
        from otsampling.targets.base import Page

        if kind_of(path) != "image" or self.density:
            raise ValueError("--periodic takes an image as TARGET, or else the unit square")
        ink = self._ink(path)
        tile = ots.Target.box((0, 0), ink.shape[::-1], density=ink, periodic=True)
        tile.page = Page((0, 0, ink.shape[1], ink.shape[0]))
        return tile

    def box(self, lower: Any, upper: Any) -> "ots.Target":
        """The box between two corners, with the density and the gluing asked for."""
        if self.density is None:
            refuse("needs an image, as TARGET or --density", **self.tone())
        ink = self._ink(self.density) if self.density else None
        return ots.Target.box(lower, upper, density=ink, periodic=bool(self.periodic))

    def sphere(self, shape: str) -> "ots.Target":
        """The sphere or hemisphere, under any image in latitude and longitude."""
        from otsampling.formats.read.sky import read_sky
        from otsampling.formats.read.source import reading
        from otsampling.formats.read.target import kind_of

        unused, light = asdict(self) | {"density": None}, None
        if self.density:
            with reading(self.density) as file:
                light = read_sky(file) if kind_of(file) == "sky" else None
            if light is None:
                unused, light = unused | dict.fromkeys(self.tone()), self._ink(file)
        refuse(f"cannot go with --shape {shape}", **unused)
        return ots.Target.sphere(hemisphere=shape == "hemisphere", density=light)

    def _ink(self, image: Path | str) -> Any:
        from otsampling.formats.read.image.density import read_density

        return read_density(image, **self.tone())


@Parameter(name="*", group=TABLE)
@dataclass(frozen=True, kw_only=True)
class Table:
    """How a table becomes points.

    Parameters
    ----------
    columns
        The columns of the coordinates, by name or by number from 0, as in "east,north".
    mass
        The column of the masses. One headed "mass" is used unasked, unless this is "none".
    decimal
        The decimal mark, where the table leaves it in doubt.
    delimiter
        The character between cells, or "tab" or "space".
    encoding
        Of a table that is not UTF-8, such as cp1252.
    header
        Whether the first row holds headings, where these are numbers.
    """

    columns: str | None = None
    mass: Annotated[str | None, Parameter(metavar="COLUMN")] = None
    decimal: Literal[".", ","] | None = None
    delimiter: str | None = None
    encoding: str | None = None
    header: Annotated[bool | None, Parameter(negative="--no-header")] = None

    def read(self, path: Path, dimension: int | None, *, sets: bool = False) -> "PointTable":
        from otsampling.formats.read.points import read_table

        words = {"tab": "\t", "\\t": "\t", "space": " "}
        options = asdict(self) | {
            "columns": self.columns.split(",") if self.columns else None,
            "mass": False if self.mass == "none" else self.mass,
            "delimiter": words.get(self.delimiter or "", self.delimiter),
        }
        return read_table(path, sets=sets, dimension=dimension, **options)


@Parameter(name="*", group=METHOD)
@dataclass(frozen=True, kw_only=True)
class Solve:
    """How the power weights are found.

    Parameters
    ----------
    solver
        Damped Newton (the default), or gradient descent on the weights.
    tol
        The largest relative error in a cell's mass; by default 1e-6.
    workers
        Threads; by default one a core. The result does not depend on it.
    """

    solver: Literal["newton", "multiscale", "gradient"] | None = None
    tol: float | None = None
    workers: Whole = None

    def options(self) -> dict[str, Any]:
        return given(**asdict(self))


@Parameter(name="*", group=PICTURE)
@dataclass(frozen=True, kw_only=True)
class Paper:
    """The real size of a picture.

    Parameters
    ----------
    page
        Centre the picture on paper: a4, a3-landscape, letter, 100x150mm.
    width
        In place of a page, the picture's real width, such as 100mm.
    margin
        The blank border; by default 15mm on a page.
    pen
        Draw dots of this diameter, such as 0.3mm, ordered for a plotter.
    marks
        Filled circles, for screen and print; or strokes, each one touch of a plotter's pen.
    dpi
        The resolution of a PNG. By default it suits the dots.
    """

    page: str | None = None
    width: Annotated[str | None, Parameter(metavar="LENGTH")] = None
    margin: Annotated[str | None, Parameter(metavar="LENGTH")] = None
    pen: Annotated[str | None, Parameter(metavar="LENGTH")] = None
    marks: Literal["circles", "strokes"] | None = None
    dpi: float | None = None

    def options(self) -> dict[str, Any]:
        return given(**asdict(self))


@Parameter(name="*", group=PICTURE)
@dataclass(frozen=True, kw_only=True)
class Picture(Paper):
    """What a picture shows.

    Parameters
    ----------
    cells
        Show the cells, or write them to a map.
    outline
        Show the domain.
    barycenters
        Add the barycenters, to CSV too.
    arrows
        Add an arrow from each site to its barycenter.
    radius
        The radius of a site, in the target's units.
    view
        X Y Z: the direction from a surface or a volume toward its viewer.
    up
        The axis of a surface or a volume that points up.
    """

    cells: Annotated[bool | None, Parameter(negative="--no-cells")] = None
    outline: Annotated[bool | None, Parameter(negative="--no-outline")] = None
    barycenters: bool | None = None
    arrows: bool | None = None
    radius: float | None = None
    view: tuple[float, float, float] | None = None
    up: Literal["x", "y", "z"] | None = None


@Parameter(name="*", group=OUTPUT)
@dataclass(frozen=True, kw_only=True)
class Files:
    """Where results go.

    Parameters
    ----------
    output
        A file to write: svg png pdf csv txt npy geojson gpkg ply vtu. Repeat -o for more. With
        none, CSV is printed.
    log
        A CSV file of the distance and the mass error at each iteration.
    plot
        A figure of the same: .png, .pdf or .svg.
    animate
        A GIF of the iterations.
    """

    output: Outputs = ()
    log: Path | None = None
    plot: Path | None = None
    animate: Path | None = None

    def records(self) -> dict[str, Path]:
        """The files that describe the run, not its result."""
        return given(log=self.log, plot=self.plot, animate=self.animate)
