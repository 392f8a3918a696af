"""Makes models: reads a corpus, runs an algorithm over it and scores the result."""
