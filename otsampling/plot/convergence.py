"""The error of integration against the number of nodes."""

import math
from typing import TYPE_CHECKING

from matplotlib.axes import Axes

from otsampling.plot.figures import axes

if TYPE_CHECKING:
    from otsampling.integration.convergence import Convergence

# A marker as well as a colour, so that a method looks the same in every figure and in grey.
_STYLES = {
    "ot": "C3o-",
    "mean": "C1*-",
    "sobol": "C0s-",
    "random": "C7^-",
    "grid": "C2D-",
    "hit-or-miss": "C4v-",
}


def convergence(study: "Convergence", ax: Axes | None = None) -> Axes:
    """Plot each method's error on logarithmic axes, with its fitted slope in the legend.

    Parameters
    ----------
    study : Convergence
        The result of `otsampling.convergence`.
    ax : Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    Axes
    """
    if not hasattr(study, "slopes"):
        raise ValueError(f"study must be the result of convergence; got {type(study).__name__}")
    ax = axes(ax)
    for method, errors in study.errors.items():
        slope = study.slopes[method]
        rate = "at round-off" if math.isnan(slope) else f"slope {slope:.2f}"
        ax.loglog(study.sizes, errors, _STYLES[method], markersize=4, label=f"{method}, {rate}")
    ax.set_xlabel("evaluations")
    ax.set_ylabel("root mean square error")
    ax.grid(alpha=0.25)
    ax.legend()
    return ax
