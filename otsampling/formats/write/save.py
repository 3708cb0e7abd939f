"""`save`, which chooses a writer by the file's extension."""

from importlib import import_module
from typing import Any

from otsampling.formats.atomic import PathLike, extension, replacing
from otsampling.render.samples import SamplesLike, are_classes, as_samples
from otsampling.render.style import style_of
from otsampling.targets.base import TargetLike

_FORMATS = ("svg", "png", "pdf", "csv", "txt", "npy", "ply", "vtu", "geojson", "gpkg")


def save(result: SamplesLike, path: PathLike, *, target: TargetLike = None, **options: Any) -> None:
    """Write points or cells to a file, in the format that its extension names.

    The file appears whole or not at all, and replaces any other of its name, though a GeoPackage
    keeps its other layers. Options that mean nothing in a format are ignored, so that one set of
    them serves several files.

    Parameters
    ----------
    result : PowerDiagram, FeatureSamples, array_like, list or dict
        A result, those for a map's features, (n, d) points, or a (count, n, d) stack of sets.
        A list of results, or a dict from names to results or points, holds classes: each gets a
        layer and a colour in a picture, and its number in the column ``class`` of a table.
    path : path
        A picture (``.svg``, ``.png``, ``.pdf``), a table (``.csv``, ``.txt``, ``.npy``), a map
        (``.geojson``, ``.gpkg``), a point cloud (``.ply``), or a mesh of the cells (``.vtu``).
    target : Target, optional
        The domain to draw round bare points.
    cells, outline : bool, optional
        Whether to show the cells and the domain. By default both show, except in a stipple.
        The cells of classes overlap, and show only on request.
    barycenters, arrows : bool
        Add the barycenters (to CSV too), and an arrow to each from its site.
    radius : float or array_like, optional
        The radius of all sites, or of each class or site, in the target's units. By default it
        suits their spacing. An array also becomes a column of CSV and PLY.
    color, cell_color : colour or array_like, optional
        The colour of all sites or cells, or one entry for each class or site: Matplotlib's
        colours, rows of red, green and blue from 0 to 1, or numbers or labels for `cmap`.
    cmap : str or Colormap, optional
        The colour map, which spans the numbers; by default viridis.
    background : colour, optional
        The paper. On a dark one, a stipple's dots are white.
    dpi : float, optional
        The resolution of a PNG. By default it suits the dots.
    page : str, optional
        The paper to centre the picture on: "a4", "letter-landscape", "100x150mm".
    width : str, optional
        In place of a page, the real width of the picture: "100mm". With neither, a picture
        overlays the image or drawing that its target was read from.
    margin : str, optional
        The blank border: by default 15 mm on a page, and none with ``width``.
    pen : str, optional
        Make a stipple: dots of this diameter, in an order that keeps pen travel short.
    marks : {"circles", "strokes"}, optional
        The form of a stipple's dots. A stroke is a touch of the pen.
    view : (3,) array_like, optional
        The direction from a surface or a volume toward its viewer. By default a three-quarter view.
    up : {"x", "y", "z"}, optional
        The axis of a surface or a volume that points up: by default y, and z on the sphere.

    Examples
    --------
    >>> result = ots.sample(500, rng=0)
    >>> ots.save(result, "cells.svg", barycenters=True)
    >>> ots.save(result, "plotter.svg", page="a5", pen="0.5mm")
    """
    kind = extension(path, _FORMATS)
    if are_classes(result) and options.get("cells") is None and options.get("cell_color") is None:
        options["cells"] = False
    style = style_of(**options)
    samples = as_samples(result, target)
    check_format(path, samples.dimension, stacked=samples.stacked)
    with replacing(path, amend=kind == "gpkg") as draft:
        import_module(f"otsampling.formats.write.{kind}").write(samples, draft, style)


def check_format(path: PathLike, dimension: int | None = None, *, stacked: bool = False) -> None:
    """Refuse a format that is unknown, not installed, or unfit for what is known of the result."""
    kind = extension(path, _FORMATS)
    if kind in ("geojson", "gpkg") and (stacked or dimension not in (None, 2)):
        raise ValueError(f"cannot write {path}: a map holds one set of planar points; use .csv")
    if kind in ("ply", "vtu") and dimension not in (None, 1, 2, 3):
        raise ValueError(
            f"cannot write {path}: {kind.upper()} holds three coordinates at most; use .csv"
        )
    if kind == "gpkg":
        from otsampling.formats.write.gpkg import check_destination

        check_destination(path)
