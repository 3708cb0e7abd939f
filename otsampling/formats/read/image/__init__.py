"""Images in, through Pillow."""
