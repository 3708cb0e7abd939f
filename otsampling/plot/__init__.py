"""Matplotlib plots. Each takes ``ax=``, returns the Axes and never calls ``show``."""

from otsampling.plot.animation import Animation
from otsampling.plot.convergence import convergence
from otsampling.plot.results import cells, history, points
from otsampling.plot.spectrum import spectrum

__all__ = ["Animation", "cells", "convergence", "history", "points", "spectrum"]
