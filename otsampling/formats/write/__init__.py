"""Files out. A format's module is named for its extension, and has ``write``."""
