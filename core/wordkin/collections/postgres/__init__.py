"""The store in PostgreSQL, which any number of machines can share."""
