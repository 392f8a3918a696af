"""What the compiled loops of every algorithm share: compilation, vector instructions, random numbers."""
