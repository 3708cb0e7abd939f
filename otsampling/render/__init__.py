"""From a result to a picture, whatever the file: scene, sheet, shading, dots and pen order."""
