"""``otsampling transport``."""

from functools import partial
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import otsampling as ots
from otsampling.cli.options import (
    DOMAIN,
    METHOD,
    Domain,
    Files,
    Picture,
    Positive,
    Solve,
    Table,
    Whole,
    given,
    refuse,
)


def transport(
    points: Path,
    target: Path | None = None,
    /,
    *,
    domain: Domain = Domain(),
    dimension: Annotated[Positive, Parameter(name=["--dimension", "-d"], group=DOMAIN)] = None,
    table: Table = Table(),
    solve: Solve = Solve(),
    max_iterations: Annotated[Whole, Parameter(group=METHOD)] = None,
    files: Files = Files(),
    picture: Picture = Picture(),
) -> None:
    """Give each of some points a cell of equal, or prescribed, mass.

    Parameters
    ----------
    points
        A table of points, perhaps with their masses: CSV, text or NPY.
    target
        A mesh, outline, map or image; by default the unit square.
    dimension
        Of the unit cube, up to 3; by default 2.
    max_iterations
        Give up after this many iterations.
    """
    from otsampling.cli.reporter import Reporter, by_digits
    from otsampling.cli.sites import read_sites

    if target is not None:
        refuse("cannot go with a TARGET file", dimension=dimension)
    reporter = Reporter(files, picture.options(), [points, target, domain.density])
    region = domain.target(target, dimension or 2)
    sites, converted = read_sites(table, points, region)
    options = solve.options() | given(masses=sites.masses, max_iterations=max_iterations)
    work = partial(ots.transport, sites.single(), region, **options)
    note = "z column left out, as the target is planar" if sites.columns.has_height else None
    result = reporter.iterate("Solving", work, region, by_digits(solve.tol or 1e-6))
    reporter.write(result, note, converted)
