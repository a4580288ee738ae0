"""colcon, `ros2 launch` and tf2. These need a full ROS 2 to be sourced."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from demo.robot import CAMERA_FRAME, header_of, lethal_points, running
from sensor_msgs.msg import Image

from full_ros import build, sourced, transform
from glass_detector.ros.messages import image_message
from glass_detector.simulation import scoring
from glassnet.pictures import read_picture

pytest.importorskip("launch_ros", reason="needs a full ROS 2")
tf2_msgs = pytest.importorskip("tf2_msgs.msg")


def test_build_launch_map_through_tf_and_stop(robot, drive, tmp_path):
    build("glass_detector", tmp_path)
    launch = f"ros2 launch glass_detector glass.launch.py namespace:={robot.get_namespace()}"
    venv = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    camera = robot.create_publisher(Image, "camera/image_raw", 1)
    tf = robot.create_publisher(tf2_msgs.TFMessage, "tf", 50)
    with running(
        sourced(tmp_path, *launch.split()),
        env=os.environ | venv,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    ) as process:
        robot.processes = [process]
        robot.wait(
            "tf", lambda: tf.get_subscription_count() and robot.info.get_subscription_count()
        )
        for index, view in enumerate(drive.views):
            pose, shift = view.world_from_optical, np.eye(4)
            shift[:2, 3] = 3.0, -2.0
            pose[:2, 3] -= shift[:2, 3]
            links = [transform(view, "odom", CAMERA_FRAME, pose)]
            if index > 20:  # localisation starts late
                links.append(transform(view, "map", "odom", shift))
            tf.publish(tf2_msgs.TFMessage(transforms=links))
            rgb = read_picture(drive.image_path(index))
            robot.publish_calibration(view, *rgb.shape[1::-1])
            robot.show(camera, image_message(header_of(view), rgb))
        robot.pause(1.0)
        os.killpg(process.pid, signal.SIGINT)  # what Ctrl-C does
        log = process.communicate(timeout=20)[0].decode()
    assert process.returncode == 0
    assert log.count("process has finished cleanly") == 2, log
    assert "Traceback" not in log
    grids = robot.heard["glass_costmap"]
    assert (grids[0].header.frame_id, grids[-1].header.frame_id) == ("odom", "map")
    lethal = lethal_points(grids[-1])
    assert len(lethal) > 40
    assert scoring.stray(lethal, scoring.along(drive.panes)).mean() < 0.1
