"""Domains and densities, turned into flat arrays."""
