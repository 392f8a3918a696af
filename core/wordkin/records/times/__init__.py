"""Reading the times of events."""
