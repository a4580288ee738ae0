"""Runs a trained model on a stream of frames."""
