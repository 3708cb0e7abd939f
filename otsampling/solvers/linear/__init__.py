"""Solving with the graph Laplacian."""
