"""Documents in groups: by theme, and as near-duplicates."""
