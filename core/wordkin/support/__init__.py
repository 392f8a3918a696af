"""What the rest is built on, and that knows nothing of words or models."""
