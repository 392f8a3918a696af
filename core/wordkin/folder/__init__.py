"""The model folder: a manifest, and generations of files that never change."""
