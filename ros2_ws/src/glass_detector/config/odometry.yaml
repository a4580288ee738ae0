# For a robot with odometry but no tf. Copy it, measure your mount, and pass it as params_file.
/**/mapper_node:
  ros__parameters:
    pose_source: odometry
    # The camera's body (x forward) in the odometry's child frame, whose z = 0 is the floor:
    # x, y, z in metres, then roll, pitch, yaw in radians. Positive pitch looks down.
    camera_mount: [0.1, 0.0, 0.6, 0.0, 0.1, 0.0]
