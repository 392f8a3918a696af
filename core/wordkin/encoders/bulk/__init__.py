"""Embedding much text by compiled loops, with the same results as `sums.py`."""
