"""What every training run does, whatever its algorithm: prepare, save checkpoints and resume."""
