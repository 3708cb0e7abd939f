"""UTK's text form out: one point a line, with a line ``#`` between sets or classes."""

from pathlib import Path

import numpy as np

from otsampling.formats.write.csv import write_rows
from otsampling.render.samples import Samples
from otsampling.render.style import Style


def write(samples: Samples, path: Path, style: Style) -> None:
    ends = np.cumsum(samples.class_sizes)[:-1]
    sets = samples.sets if samples.stacked else np.split(np.concatenate(samples.sets), ends)
    with path.open("wb") as stream:
        for number, points in enumerate(sets):
            stream.write(b"#\n" if number else b"")
            write_rows(list(points.T), b" ", stream)
