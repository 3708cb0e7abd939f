"""SVG in. The domain is what a viewer would show filled; strokes and filters add nothing."""
