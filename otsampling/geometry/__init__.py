"""Convex polygons, their integrals, and the spatial orders and trees that find them."""
