"""How many threads are worth starting."""


def usable_cores() -> int:
    """The cores this process may use, counting its affinity and a container's CPU limit."""
    import joblib  # Slow to import, and most commands never ask.

    return int(joblib.cpu_count())
