"""The mapper as a process of its own, fed true masks and odometry."""

from dataclasses import replace

import numpy as np
import pytest
from demo.robot import header_of, lethal_points, node_command, running
from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import Image, PointCloud2
from std_msgs.msg import Bool

from glass_detector.images import stamp_seconds
from glass_detector.mapper_node import LATCHED
from glass_detector.ros.messages import image_message
from true_masks import SIZE, WALL, approach, assert_wall_with_open_door, true_mask

VIEWS = approach(3)


@pytest.fixture
def masks(robot):
    """The publisher of masks to a running mapper."""
    mount = [0.0, 0.0, *map(float, (VIEWS[0].z, VIEWS[0].roll, VIEWS[0].pitch)), 0.0]
    publisher = robot.create_publisher(Image, "glass_mask", 5)
    robot.listen(PointCloud2, "glass_points", LATCHED)
    robot.listen(Bool, "glass_blind")
    robot.listen(DiagnosticArray, "/diagnostics")
    namespace = robot.get_namespace()
    command = node_command("mapper_node", namespace, pose_source="odometry", camera_mount=mount)
    with running(command) as process:
        robot.processes = [process]
        robot.wait("a first grid", lambda: robot.heard["glass_costmap"])
        robot.wait("a subscriber", robot.info.get_subscription_count)
        robot.pause(0.3)
        yield publisher
    assert process.returncode == 0


def mask_of(view):
    return image_message(header_of(view), true_mask(view, WALL))


def test_a_drive_becomes_a_costmap_and_silence_becomes_blindness(robot, masks):
    assert not len(lethal_points(robot.heard["glass_costmap"][0]))
    clouds, blind = robot.heard["glass_points"], robot.heard["glass_blind"]
    for view in VIEWS:
        robot.publish_calibration(view, *SIZE)
        masks.publish(mask := mask_of(view))
        robot.pause(0.02)
        robot.publish_odometry(view)  # late, as on a real robot
        stamp = stamp_seconds(mask)
        robot.wait("points", lambda at=stamp: clouds and stamp_seconds(clouds[-1]) == at)
    assert not blind[-1].data
    robot.wait("blindness", lambda: blind[-1].data)
    grid = robot.heard["glass_costmap"][-1]
    assert grid.header.frame_id == clouds[-1].header.frame_id == "odom"
    assert_wall_with_open_door(lethal_points(grid))
    points = np.frombuffer(clouds[-1].data, "<f4").reshape(-1, 3)[:, :2]
    assert_wall_with_open_door(points)
    assert len(points) == len(lethal_points(grid))


@pytest.mark.parametrize("cause", ["no camera_info", "no pose"])
def test_what_is_missing_is_named_and_nothing_is_guessed(robot, masks, cause):
    view = VIEWS[30]
    if cause == "no pose":
        robot.publish_calibration(view, *SIZE)
    robot.publish_odometry(view if cause == "no camera_info" else replace(view, stamp_s=0))

    def named():
        masks.publish(mask_of(view))
        robot.pause(0.2)
        return robot.diagnosed(cause)

    robot.wait(cause, named, timeout_s=20)
    assert all(message.data for message in robot.heard["glass_blind"])
    assert not len(lethal_points(robot.heard["glass_costmap"][-1]))
