"""Cutting text into tokens, phrases and features."""
