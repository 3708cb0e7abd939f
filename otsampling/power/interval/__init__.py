"""The power diagram of an interval or a circle."""
