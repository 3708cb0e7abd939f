"""Maps: their files, their coordinate systems, and the plane in which their areas are true."""
