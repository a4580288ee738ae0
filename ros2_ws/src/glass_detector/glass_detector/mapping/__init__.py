"""Masks to walls. Nothing here imports ROS or torch; the floor is z = 0."""
