"""Translating sentences with an encoder and a decoder, in NumPy alone."""
