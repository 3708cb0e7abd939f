"""NPY out: the points, as (n, d) or as a (count, n, d) stack."""

from pathlib import Path

import numpy as np

from otsampling.render.samples import Samples
from otsampling.render.style import Style


def write(samples: Samples, path: Path, style: Style) -> None:
    with path.open("wb") as stream:
        np.save(stream, samples.source if samples.stacked else np.concatenate(samples.sets))
