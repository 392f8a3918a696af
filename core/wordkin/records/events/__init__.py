"""Tables of events, and their times."""
