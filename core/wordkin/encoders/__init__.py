"""Text encoders, which give a whole text one vector."""
