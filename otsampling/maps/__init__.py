"""Coordinate systems, equal-area planes, and sampling feature by feature."""
