"""The HTTP service. Routes only parse, call the core and format."""
