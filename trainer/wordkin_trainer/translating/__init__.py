"""Training a translator on pairs of sentences."""
