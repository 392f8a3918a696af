"""The routes. Each router is a section of the API page."""
