"""Text that a program holds: strings, token lists and DataFrames."""
