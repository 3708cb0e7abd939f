"""The command line. Its modules import NumPy and all else only once a command runs."""

from otsampling.cli.app import main

__all__ = ["main"]
