"""Scoring vectors against public test sets, by the same rules as gensim, so that figures compare."""
