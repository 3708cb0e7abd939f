"""SVG in. The domain is the ink that a viewer shows on white paper."""
