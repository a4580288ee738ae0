"""Data sets, synthetic scenes, losses, metrics and the training loops."""
