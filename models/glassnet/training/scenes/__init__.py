"""Seeded buildings with glass in them. Only `cycles` needs Blender."""
