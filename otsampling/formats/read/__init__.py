"""Files in: one module or folder for each format."""
