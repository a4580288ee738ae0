"""The detector as a process of its own, over real DDS."""

import subprocess
from contextlib import contextmanager
from dataclasses import replace

import cv2
import numpy as np
import pytest
from demo.robot import header_of, node_command, running
from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import SetParameters
from rclpy.parameter import Parameter
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CompressedImage, Image

from glass_detector.images import pixels, stamp_seconds
from glass_detector.ros.messages import image_message
from glassnet import Detector


@pytest.fixture(scope="module")
def expected(frames):
    return Detector()(frames[0])


@pytest.fixture
def frame(drive, frames):
    return image_message(header_of(drive.views[0]), frames[0])


@contextmanager
def detecting(robot, **parameters):
    robot.listen(DiagnosticArray, "/diagnostics")
    command = node_command("detector_node", robot.get_namespace(), **parameters)
    with running(command, stderr=subprocess.PIPE) as process:
        robot.processes = [process]
        yield
    assert process.returncode == 0
    assert b"Traceback" not in process.stderr.read()


@pytest.mark.parametrize("qos", [1, qos_profile_sensor_data], ids=["reliable", "best effort"])
def test_the_camera_is_found_and_its_mask_equals_pythons(robot, frame, expected, qos):
    camera = robot.create_publisher(Image, "camera/color/image_raw", qos)
    robot.create_publisher(Image, "camera/depth/image_raw", qos)
    for topic in ("glass_confidence", "glass_overlay"):
        robot.listen(Image, topic)
    with detecting(robot):
        mask = robot.show(camera, frame)
        robot.wait(
            "extras", lambda: robot.heard["glass_confidence"] and robot.heard["glass_overlay"]
        )
    assert (mask.encoding, mask.header) == ("mono8", frame.header)
    np.testing.assert_array_equal(pixels(mask)[..., 0], expected.mask)
    confidence = pixels(robot.heard["glass_confidence"][0])[..., 0]
    np.testing.assert_allclose(confidence, 255 * expected.confidence, atol=0.51)
    changed = (pixels(robot.heard["glass_overlay"][0]) != pixels(frame)).any(axis=2)
    assert (changed == (expected.mask > 0)).mean() > 0.97


def test_a_compressed_camera(robot, frame, frames, expected):
    camera = robot.create_publisher(CompressedImage, "camera/image_raw/compressed", 1)
    data = cv2.imencode(".png", frames[0][..., ::-1])[1].tobytes()
    with detecting(robot):
        mask = robot.show(camera, CompressedImage(header=frame.header, format="png", data=data))
        frame.header.stamp.sec += 20
        data = cv2.imencode(".jpg", cv2.resize(frames[0][..., ::-1], None, fx=3, fy=3))[1].tobytes()
        large = robot.show(camera, CompressedImage(header=frame.header, format="jpeg", data=data))
    np.testing.assert_array_equal(pixels(mask)[..., 0], expected.mask)
    assert (pixels(large)[1::3, 1::3, 0] == expected.mask).mean() > 0.95


def test_bad_frames_are_named_give_no_mask_and_do_no_harm(robot, drive, frame, frames):
    camera = robot.create_publisher(Image, "image", 1)
    header = header_of(replace(drive.views[0], stamp_s=9))
    depth, cut, blank = (image_message(header, frames[0] // scale) for scale in (1, 1, 255))
    depth.encoding, cut.data = "16UC1", cut.data[:100]
    with detecting(robot):
        robot.show(camera, frame)
        for message, cause in ((depth, "depth topic"), (cut, "100 bytes"), (blank, "blank")):
            camera.publish(message)
            robot.wait(cause, lambda cause=cause: robot.diagnosed(cause))
        frame.header.stamp.sec += 20
        robot.show(camera, frame)
    assert header not in [mask.header for mask in robot.heard["glass_mask"]]


def test_a_new_size_or_any_stamp_starts_afresh(robot, drive, frame, frames, expected):
    camera = robot.create_publisher(Image, "image", 1)
    start_s = frame.header.stamp.sec
    with detecting(robot):
        for other, then_s in ((frames[2][::2, ::2], 0), (frames[2], 30), (frames[2], -start_s)):
            before = header_of(replace(drive.views[0], stamp_s=-0.2))
            robot.show(camera, image_message(before, other))
            frame.header.stamp.sec = start_s + then_s
            np.testing.assert_array_equal(pixels(robot.show(camera, frame))[..., 0], expected.mask)


def test_a_flood_is_dropped_and_the_newest_frame_wins(robot, frame):
    camera = robot.create_publisher(Image, "image", 1)
    with detecting(robot):
        robot.show(camera, frame)
        for _ in range(60):
            frame.header.stamp.nanosec += 10_000_000
            camera.publish(frame)
            robot.pause(0.001)
        robot.wait("the last mask", lambda: robot.heard["glass_mask"][-1].header == frame.header)
        robot.wait("a count", lambda: robot.figure("dropped"))
        assert robot.figure("latency_ms") >= robot.figure("frame_ms") > 0
        assert robot.figure("rate_hz") > 0
    assert len(robot.heard["glass_mask"]) < 60


def test_a_node_that_is_behind_publishes_in_order_and_ends_cleanly_in_mid_stream(robot, frame):
    camera, masks = robot.create_publisher(Image, "image", 1), robot.heard["glass_mask"]

    def filmed():
        seconds, frame.header.stamp.nanosec = divmod(frame.header.stamp.nanosec + 10**6, 10**9)
        frame.header.stamp.sec += seconds
        camera.publish(frame)
        robot.pause(0.005)
        return len(masks) >= 20

    with detecting(robot, threads=2):
        robot.wait("twenty masks", filmed)
    stamps = [stamp_seconds(mask) for mask in masks]
    assert stamps == sorted(set(stamps))
    assert all((pixels(mask) == pixels(masks[0])).mean() > 0.9 for mask in masks)


def test_settings_change_live_and_a_bad_one_is_refused_with_its_range(robot, frame, expected):
    camera = robot.create_publisher(Image, "image", 1)
    client = robot.create_client(SetParameters, "detector_node/set_parameters")

    def change(name, value):
        request = SetParameters.Request(
            parameters=[Parameter(name, value=value).to_parameter_msg()]
        )
        return robot.call(client, request).results[0]

    with detecting(robot):
        assert change("threshold", 0.95).successful
        assert change("threshold", 1.5).reason == "threshold is 1.5: it must be over 0 and under 1"
        assert not change("model", "mvgd-paper").successful
        assert change("max_rate", 0.001).successful
        marked = pixels(robot.show(camera, frame))[..., 0] > 0
        assert (marked != (expected.confidence > 0.95)).mean() < 0.01
        assert marked.sum() < np.count_nonzero(expected.mask)
        camera.publish(frame)
        robot.pause(1.5)
        assert len(robot.heard["glass_mask"]) == 1
        assert change("max_rate", 0).successful
        robot.wait("the next mask", lambda: len(robot.heard["glass_mask"]) == 2)


def test_two_cameras_are_listed(robot):
    cameras = [robot.create_publisher(Image, f"{side}/image_raw", 1) for side in ("front", "rear")]
    with detecting(robot):
        robot.wait("a list", lambda: robot.diagnosed(", ".join(one.topic_name for one in cameras)))
        assert not any(camera.get_subscription_count() for camera in cameras)


def test_a_lifecycle_manager_starts_stops_and_restarts_it(robot, frame):
    camera = robot.create_publisher(Image, "image", 1)

    def change(name):
        assert robot.transition("detector_node", name)

    with detecting(robot, autostart=False):
        change("CONFIGURE")
        assert not camera.get_subscription_count()
        for _ in range(2):
            change("ACTIVATE")
            frame.header.stamp.sec += 1
            robot.show(camera, frame)
            change("DEACTIVATE")
            robot.wait("silence", lambda: not camera.get_subscription_count())
            change("CLEANUP")
            change("CONFIGURE")


def test_a_transition_that_the_state_does_not_allow_is_refused(robot, frame):
    camera = robot.create_publisher(Image, "image", 1)
    with detecting(robot):
        assert not robot.transition("detector_node", "CONFIGURE")
        assert not robot.transition("detector_node", "ACTIVATE")
        robot.show(camera, frame)


@pytest.mark.parametrize(
    "name, parameters, phrase",
    [
        ("detector_node", {"model": "nowhere.safetensors"}, "no weights"),
        ("detector_node", {"threshold": 7.0}, "threshold is 7.0"),
        ("mapper_node", {"pose_source": "odometry"}, "needs camera_mount"),
        ("mapper_node", {"camera_mount": [1.0, 2.0]}, "roll, pitch, yaw"),
    ],
)
def test_bad_settings_end_a_node_with_one_line(name, parameters, phrase):
    command = node_command(name, "/bad_settings", **parameters)
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == 1
    (line,) = done.stderr.splitlines()
    assert phrase in line
