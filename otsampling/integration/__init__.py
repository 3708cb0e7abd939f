"""Unbiased Monte Carlo integration on transport cells, and the usual methods to compare."""
