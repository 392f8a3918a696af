"""Models that are trained on top of another: a classifier and a tagger. They need only NumPy to answer."""
