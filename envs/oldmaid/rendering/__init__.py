"""A table as a scene, and a scene in words or as a picture."""
