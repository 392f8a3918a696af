"""What every training run has, whatever its algorithm: its context and its checkpoints."""
