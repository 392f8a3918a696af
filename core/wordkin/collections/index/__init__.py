"""The index of a collection's keywords and embeddings. It serves every database, and can always be made again."""
