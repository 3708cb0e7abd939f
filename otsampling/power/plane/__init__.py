"""The power diagram of a planar region or a torus."""
