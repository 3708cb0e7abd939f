"""Matplotlib plots. Each takes ``ax=``, returns the Axes and never calls ``show``."""

from otsampling.plot.results import cells, history, points

__all__ = ["cells", "history", "points"]
