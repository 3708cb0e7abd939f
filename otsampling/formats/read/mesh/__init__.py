"""Mesh files. Each module is named for an extension, and its ``read`` gives vertices and faces.

Faces stay as the file has them. Mesh libraries fan them into triangles, which covers too much
where a face is concave.
"""
