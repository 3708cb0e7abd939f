"""Power cells: neighbour search, clipping to the target, moments."""
