"""Bringing a collection up to date with a file or a folder, in a store or on a server."""
