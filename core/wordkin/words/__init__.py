"""Static word vectors: storing them, looking them up, and the queries that they answer."""
