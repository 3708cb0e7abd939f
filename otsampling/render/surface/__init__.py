"""Pictures of surfaces, shaded and with hidden parts removed.

What is hidden is left out, not painted over, so the result is a flat scene like any other.
"""
