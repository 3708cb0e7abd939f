"""GeoTIFF in."""
