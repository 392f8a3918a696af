"""Ranking the documents of a collection. It is all done here, so that every store ranks alike."""
