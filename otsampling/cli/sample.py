"""``otsampling sample``."""

from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

import otsampling as ots
from otsampling.cli.options import (
    DOMAIN,
    METHOD,
    Count,
    Domain,
    Files,
    Picture,
    Positive,
    Seed,
    Solve,
    Table,
    Whole,
    chosen_seed,
    given,
    refuse,
)
from otsampling.cli.terminal import progress

if TYPE_CHECKING:
    from otsampling.cli.reporter import Reporter


@Parameter(name="*", group=METHOD)
@dataclass(frozen=True, kw_only=True)
class Relax(Solve):
    """How the points are moved.

    Parameters
    ----------
    method
        Accelerated relaxation (the default), textbook Lloyd, or sliced transport.
    iterations
        Make exactly this many moves. By default the sampler stops by itself.
    polish
        Make the plain mean exact for polynomials, and quieten a torus. It is the default.
    progressive
        Order the points so that the first k are evenly spread too, for every k.
    init
        Start from "random" points of the domain or of its bounding "box", or from a table.
    fixed
        A table of existing sites. They stay put, come first, and count toward -n.
    """

    method: Literal["accelerated", "lloyd", "sliced"] | None = None
    iterations: Whole = None
    polish: Annotated[bool | None, Parameter(negative="--no-polish")] = None
    progressive: bool | None = None
    init: Annotated[str | None, Parameter(metavar="random|box|FILE")] = None
    fixed: Annotated[Path | None, Parameter(metavar="FILE")] = None

    @property
    def init_file(self) -> Path | None:
        return None if self.init is None or self.init in ("random", "box") else Path(self.init)


def sample(
    target: Path | None = None,
    /,
    *,
    n: Count = None,
    seed: Seed = None,
    sets: Positive = None,
    domain: Domain = Domain(),
    shape: Annotated[
        Literal["cube", "ball", "sphere", "hemisphere"] | None, Parameter(group=DOMAIN)
    ] = None,
    dimension: Annotated[Positive, Parameter(name=["--dimension", "-d"], group=DOMAIN)] = None,
    counts: Annotated[list[str] | None, Parameter(group=DOMAIN, metavar="COLUMN|N")] = None,
    per_point: Annotated[float | None, Parameter(group=DOMAIN)] = None,
    relax: Relax = Relax(),
    table: Table = Table(),
    files: Files = Files(),
    picture: Picture = Picture(),
) -> None:
    """Spread points evenly over a domain, each in a cell of equal mass.

    Parameters
    ----------
    target
        A mesh, outline, map or image; by default the unit square.
    n
        The number of points.
    seed
        Makes the result repeatable.
    sets
        Make this many independent sets.
    shape
        A unit shape to sample in place of TARGET.
    dimension
        Of the cube or ball; by default 2. A ball, or a cube past 3, uses sliced transport.
    counts
        Sample each feature of a map alone, with its count from this column, or with this many.
        Repeat it, or list columns as A,B,C, for groups whose dots avoid one another.
    per_point
        How much of that column one point stands for.
    """
    from otsampling.cli.reporter import Reporter

    inputs = [target, domain.density, relax.init_file, relax.fixed]
    reporter = Reporter(files, picture.options(), inputs)
    seed = chosen_seed(seed)
    if target is not None:
        refuse("cannot go with a TARGET file", shape=shape, dimension=dimension)
    if relax.fixed:
        refuse("cannot go with --fixed", init=relax.init, sets=sets, counts=counts)
    elif relax.init_file is None:
        refuse("needs a table of points as --init or --fixed", **asdict(table))
    if counts is not None:
        refuse("cannot go with --counts", number=n, sets=sets, init=relax.init, **files.records())
        result = _by_feature(target, counts, per_point, domain, relax, seed)
        groups = result.values() if isinstance(result, dict) else [result]
        reporter.write(result, max(groups, key=lambda each: each.uncounted).note, f"seed {seed}")
        return
    refuse("needs --counts", per_point=per_point)
    if n is None and relax.init_file is None:
        raise ValueError("give the number of points with -n")
    if (
        relax.method == "sliced"
        or shape == "ball"
        or (shape in (None, "cube") and (dimension or 2) > 3)
    ):
        if target is not None:
            raise ValueError("--method sliced samples a unit cube or ball, and takes no TARGET")
        refuse("cannot go with sliced sampling", **asdict(domain), **files.records())
        result = _sliced(reporter, n, dimension or 2, shape or "cube", sets, relax, seed)
    else:
        region = _region(target, shape, dimension, domain)
        result = _relaxed(reporter, n, region, sets, relax, table, seed)
    reporter.write(result, f"seed {seed}")


def _region(
    path: Path | None, shape: str | None, dimension: int | None, domain: Domain
) -> "ots.Target":
    if shape in (None, "cube"):
        return domain.target(path, dimension or 2)
    refuse(f"cannot go with --shape {shape}", dimension=dimension)
    return domain.sphere(str(shape))


def _relaxed(
    reporter: "Reporter",
    n: Any,
    region: "ots.Target",
    sets: int | None,
    relax: Relax,
    table: Table,
    seed: int,
) -> Any:
    from otsampling.cli.reporter import by_moves
    from otsampling.cli.sites import around_fixed, read_sites

    options = relax.options()
    if sets is not None:
        init = None if relax.init == "random" else relax.init
        refuse("cannot go with --sets", init=init, **reporter.files.records())
        reporter.expect(region.dimension, stacked=True)
        reporter.picture["target"] = region
        with progress(f"Sampling {sets:,} sets"):
            return ots.sample_many(sets, n, region, rng=seed, **options)
    if relax.init == "box":
        options["init"] = _in_bounding_box(n, region, seed)
    elif relax.fixed:
        options |= around_fixed(read_sites(table, relax.fixed, region)[0], n, region, seed)
    elif relax.init_file:
        start, _ = read_sites(table, relax.init_file, region)
        options |= given(init=start.single(), masses=start.masses)
        n = n or len(options["init"])
    work = partial(ots.sample, n, region, rng=seed, **options)
    return reporter.iterate("Sampling", work, region, by_moves(relax.iterations))


def _in_bounding_box(n: int, region: "ots.Target", seed: int) -> Any:
    from otsampling import _checks

    _checks.within_limit("n", n, _checks.MAX_POINTS)
    lower, upper = region.bounds[: region.dimension], region.bounds[region.dimension :]
    return _checks.generator(seed).uniform(lower, upper, (n, region.dimension))


def _sliced(
    reporter: "Reporter",
    n: Any,
    dimension: int,
    shape: str,
    sets: int | None,
    relax: Relax,
    seed: int,
) -> Any:
    import numpy as np

    from otsampling.samplers.many import check_sets

    method = None if relax.method == "sliced" else relax.method
    unused = asdict(relax) | {"method": method, "workers": None, "polish": None}
    refuse("cannot go with sliced sampling", **unused)
    reporter.expect(dimension, stacked=sets is not None)
    if sets is not None:
        check_sets(sets, n, dimension)
    options = given(polish=relax.polish, workers=relax.workers)
    work = partial(ots.sample_sliced, n, dimension, shape=shape, **options)
    with progress("Sampling") as bar:
        if sets is None:
            return work(rng=seed)
        stack, rng = [], np.random.default_rng(seed)
        for number in range(sets):
            bar.show(number / sets, f"set {number + 1} of {sets}")
            stack.append(work(rng=rng.spawn(1)[0]))
    return np.stack(stack)


def _by_feature(
    path: Path | None,
    counts: list[str],
    per_point: float | None,
    domain: Domain,
    relax: Relax,
    seed: int,
) -> Any:
    if path is None:
        raise ValueError("--counts needs a map as TARGET")
    unused = given(density=domain.density, periodic=domain.periodic, per=domain.per)
    unused |= given(mapping=domain.mapping, solid=domain.solid)
    refuse("cannot go with --counts", **unused, **domain.tone())
    options = domain.selection() | relax.options() | given(per_point=per_point)
    with progress("Sampling features"):
        (text, *more) = counts
        each = counts if more else int(text) if text.isdecimal() else text
        return ots.sample_features(path, each, rng=seed, **options)
