"""Point sets: starts, relaxation, polish and sliced transport."""
