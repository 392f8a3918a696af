"""One router for each topic."""
