"""The parts of the two nodes that touch ROS."""
