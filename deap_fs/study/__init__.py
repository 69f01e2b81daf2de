"""Resampling, the held-out audit, verdicts and checkpoints."""
