"""The weights that give every cell its share of the mass."""
