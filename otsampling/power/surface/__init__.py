"""The power diagram of sites in space, restricted to a surface.

In a facet's plane, the powers of sites in space are those of their projections with shifted
weights, so the planar clipper serves. Each facet is tiled on its own, from the sites that a descent
of the facets' tree could not rule out. No walk leads from face to face, so a cell is found wherever
it appears: across a thin wall, on an inner shell, on another part.
"""
