"""``otsampling convergence``."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

import otsampling as ots
from otsampling.cli.options import Domain, Outputs, Seed, chosen_seed, given
from otsampling.cli.terminal import progress, say


def convergence(
    target: Path | None = None,
    *,
    integrand: str = "gaussian",
    output: Outputs = (),
    sizes: Annotated[str | None, Parameter(metavar="N,N,...")] = None,
    methods: Annotated[str | None, Parameter(metavar="NAME,NAME,...")] = None,
    degree: Literal[0, 1, 2, 3] = 3,
    seed: Seed = None,
    workers: int | None = None,
    domain: Domain | None = None,
) -> None:
    """Compare how fast the error of integration falls, for transport cells and the usual methods.

    Parameters
    ----------
    target
        A mesh, outline, map or image; by default the unit square.
    integrand
        Laid over the bounding box. Smooth: gaussian, exponential, oscillatory, product-peak,
        corner-peak. With kinks: continuous. With jumps: discontinuous, disc.
    output
        A figure to write: .png, .pdf or .svg. With none, CSV goes to standard output.
    sizes
        Numbers of evaluations; by default 64, 128, and so on to 4096.
    methods
        Some of ot, mean, random, sobol, grid and hit-or-miss; by default all but the last. mean
        is the plain mean over the points of sample.
    degree
        Of the polynomials that correct the draws in the cells; 0 for none.
    seed
        Repeats a run.
    workers
        Threads; by default one a core. The result does not depend on it.
    """
    from otsampling.formats.write.csv import write_csv
    from otsampling.integration.integrands import named_integrand
    from otsampling.plot.figures import check_figure, new_figure, save_figure
    from otsampling.render.paint import default_settings

    domain, seed = domain or Domain(), chosen_seed(seed)
    for path in output:
        check_figure(path, [source for source in (target, domain.density) if source])
    options = given(sizes=_counts(sizes), methods=_words(methods), workers=workers)
    with progress("Measuring") as bar:
        where = domain.target(target)
        f = named_integrand(integrand, where)
        study = ots.convergence(f, where, degree=degree, rng=seed, callback=bar.show, **options)

    if output:
        with default_settings():
            figure = new_figure(6.4, 4.4)
            ots.plot.convergence(study, figure.subplots()).set_title(f"{integrand} integrand")
        for path in output:
            save_figure(figure, path)
    else:
        write_csv({"n": study.sizes, **study.errors}, sys.stdout.buffer)
    slopes = ", ".join(f"{method} {slope:.2f}" for method, slope in study.slopes.items())
    say(f"Slopes of the error on {integrand}: {slopes}. Seed {seed}.")


def _words(text: str | None) -> list[str] | None:
    return None if text is None else text.replace(",", " ").split()


def _counts(text: str | None) -> list[int] | None:
    words = _words(text)
    if words and not all(map(str.isdecimal, words)):
        raise ValueError(f"--sizes must be whole numbers, as in 100,1000,10000; got {text!r}")
    return None if words is None else list(map(int, words))
