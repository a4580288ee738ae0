"""Simulated drives that measure the mapper. Nothing here imports ROS or torch."""
