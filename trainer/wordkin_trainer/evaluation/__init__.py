"""Scoring word vectors on public test sets, and search on questions whose answers are known."""
