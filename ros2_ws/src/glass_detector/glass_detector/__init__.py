"""Glass masks and costmaps for ROS 2."""
