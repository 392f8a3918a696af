"""Documents that are stored once, and searched by keyword and by meaning."""
