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


def detector_id(launch_id):
    children = "".join(
        path.read_text() for path in Path(f"/proc/{launch_id}/task").glob("*/children")
    )
    return next(
        int(id_)
        for id_ in children.split()
        if "detector_node" in Path(f"/proc/{id_}/cmdline").read_text()
    )


def test_build_launch_map_through_tf_restart_a_killed_node_and_stop(robot, drive, tmp_path):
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
            if index == 3:
                os.kill(detector_id(process.pid), signal.SIGKILL)
            if index > 20:  # localisation starts late
                links.append(transform(view, "map", "odom", shift))
            tf.publish(tf2_msgs.TFMessage(transforms=links))
            rgb = read_picture(drive.image_path(index))
            robot.publish_calibration(view, *rgb.shape[1::-1])
            robot.show(camera, image_message(header_of(view), rgb))
            robot.pause(0.05)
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


def test_the_doctor_follows_tf_and_names_a_body_frame(robot, drive, frames):
    camera = robot.create_publisher(Image, "image", 1)
    tf, view = robot.create_publisher(tf2_msgs.TFMessage, "tf", 50), drive.views[0]

    def sense():
        tf.publish(tf2_msgs.TFMessage(transforms=[transform(view, "odom", CAMERA_FRAME, pose)]))
        robot.publish_calibration(view, *frames[0].shape[1::-1])
        camera.publish(image_message(header_of(view), frames[0]))

    robot.create_timer(0.1, sense)
    body = view.world_from_optical[:, [2, 0, 1, 3]] * (1, -1, -1, 1)
    command = [sys.executable, "-m", "glass_detector.cli", "doctor", "--live", "--namespace"]
    for case in ((view.world_from_optical, f"is {view.z:.2f} m high"), (body, "body frame")):
        pose, phrase = case
        with running([*command, robot.get_namespace()], stdout=subprocess.PIPE) as doctor:
            robot.wait("a verdict", lambda doctor=doctor: doctor.poll() is not None)
        assert phrase in doctor.stdout.read().decode().splitlines()[-1]
