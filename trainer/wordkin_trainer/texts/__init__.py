"""Learning the rows that texts are embedded by."""
