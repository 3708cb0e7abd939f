"""Binary glTF."""

from otsampling.formats.read.mesh.gltf import read, read_textured

__all__ = ["read", "read_textured"]
