"""A running server, with the methods, results and errors of a store and of a model."""
