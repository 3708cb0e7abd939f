"""`save`: the one door to every writer."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from otsampling.formats import tables
from otsampling.formats.atomic import PathLike, extension, replacing
from otsampling.render.compose import compose
from otsampling.render.stipple import in_ink
from otsampling.formats.write.ply import in_space, write_ply
from otsampling.render.scene import Scene
from otsampling.render.sheet import Sheet, lay_out
from otsampling.render.style import Style, style_of
from otsampling.render.samples import Subject, SubjectLike, as_subject
from otsampling.formats.write.svg import write_svg
from otsampling.targets.base import TargetLike


def save(
    result: SubjectLike,
    path: PathLike,
    *,
    target: TargetLike = None,
    **options: Any,
) -> None:
    """Write points or cells to a file, in the format that its extension names.

    The file appears whole or not at all, and replaces any other of its name, though a GeoPackage
    keeps its other layers. Options that mean nothing in a format are ignored, so that one set of
    them serves several files.

    Parameters
    ----------
    result : PowerDiagram, FeatureSamples or array_like
        A result, those for a map's features, (n, d) points, or a (count, n, d) stack of sets.
    path : path
        A picture (``.svg``, ``.png``, ``.pdf``), a table (``.csv``, ``.txt``, ``.npy``), a map
        (``.geojson``, ``.gpkg``), or a point cloud (``.ply``).
    target : Target, optional
        The domain to draw round bare points.
    cells, outline : bool, optional
        Whether to show the cells and the domain. By default both show, except in a stipple.
    barycenters, arrows : bool
        Add the barycenters (to CSV too), and an arrow to each from its site.
    radius : float, optional
        The radius of a site, in the target's units. By default it suits their spacing.
    page : str, optional
        The paper to centre the picture on: "a4", "letter-landscape", "100x150mm".
    width : str, optional
        In place of a page, the real width of the picture: "100mm". With neither, a picture
        overlays the image or drawing that its target was read from.
    margin : str, optional
        The blank border: by default 15 mm on a page, and none with ``width``.
    pen : str, optional
        Make a stipple: black dots of this diameter, in an order that keeps pen travel short.
    marks : {"circles", "strokes"}, optional
        The form of a stipple's dots. A stroke is a touch of the pen.
    view : (3,) array_like, optional
        The direction from a surface toward its viewer. By default a three-quarter view.
    up : {"x", "y", "z"}, optional
        The axis of a surface that points up: by default y, and z on the sphere.

    Examples
    --------
    >>> result = ots.sample(500, rng=0)
    >>> ots.save(result, "cells.svg", barycenters=True)
    >>> ots.save(result, "plotter.svg", page="a5", pen="0.5mm")
    """
    write = _WRITERS[extension(path, _WRITERS)]
    style = style_of(**options)
    subject = as_subject(result, target)
    check_format(path, subject.dimension, stacked=subject.stacked)
    with replacing(path, amend=extension(path, _WRITERS) == "gpkg") as draft:
        write(subject, draft, style)


def check_format(path: PathLike, dimension: int | None = None, *, stacked: bool = False) -> None:
    """Refuse a format that is unknown, not installed, or unfit for what is known of the result."""
    kind = extension(path, _WRITERS)
    if _WRITERS[kind] is _map and (stacked or dimension not in (None, 2)):
        raise ValueError(f"cannot write {path}: a map holds one set of planar points; use .csv")
    if kind == "ply" and dimension not in (None, 1, 2, 3):
        raise ValueError(f"cannot write {path}: PLY holds three coordinates at most; use .csv")
    if kind == "gpkg":
        from otsampling.formats.write.gpkg import check_destination

        check_destination(path)


def _picture(subject: Subject, style: Style, *, for_pen: bool = True) -> tuple[Scene, Sheet]:
    scene = compose(subject, style)
    sheet = lay_out(scene, style)
    return in_ink(scene, sheet, style, for_pen=for_pen), sheet


def _svg(subject: Subject, path: Path, style: Style) -> None:
    with path.open("wb") as stream:
        write_svg(*_picture(subject, style), stream)


def _png(subject: Subject, path: Path, style: Style) -> None:
    from otsampling.render.paint import write_png

    write_png(*_picture(subject, style, for_pen=False), path)


def _pdf(subject: Subject, path: Path, style: Style) -> None:
    from otsampling.render.paint import write_pdf

    write_pdf(*_picture(subject, style), path)


def _csv(subject: Subject, path: Path, style: Style) -> None:
    with path.open("wb") as stream:
        tables.write_csv(tables.point_columns(subject, barycenters=style.barycenters), stream)


def _ply(subject: Subject, path: Path, style: Style) -> None:
    columns = tables.point_columns(subject, barycenters=style.barycenters)
    embedding = subject.targets[0].embedding if subject.targets else None
    with path.open("wb") as stream:
        write_ply(in_space(columns, embedding) if embedding else columns, stream)


def _txt(subject: Subject, path: Path, style: Style) -> None:
    with path.open("wb") as stream:
        tables.write_utk(
            subject.sets if subject.stacked else [np.concatenate(subject.sets)], stream
        )


def _npy(subject: Subject, path: Path, style: Style) -> None:
    with path.open("wb") as stream:
        np.save(stream, subject.source if subject.stacked else np.concatenate(subject.sets))


def _map(subject: Subject, path: Path, style: Style) -> None:
    from otsampling.formats.write.geojson import write_geojson, write_geopackage

    write = write_geopackage if extension(path, _WRITERS) == "gpkg" else write_geojson
    write(subject, path, cells=style.cells)


_WRITERS: dict[str, Callable[[Subject, Path, Style], None]] = {
    "svg": _svg,
    "png": _png,
    "pdf": _pdf,
    "csv": _csv,
    "txt": _txt,
    "npy": _npy,
    "ply": _ply,
    "geojson": _map,
    "gpkg": _map,
}
