"""PDF, Word, HTML, Markdown and running prose, as the text that a reader sees, and cut into passages."""
