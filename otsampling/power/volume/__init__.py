"""Cells in space: in a box, which may be periodic, or inside a closed mesh."""
