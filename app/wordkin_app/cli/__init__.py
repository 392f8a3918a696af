"""The `wordkin` command. Commands import the trainer and the server only when they run."""
