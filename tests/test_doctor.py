"""`glass-detector doctor`, on this install and on a live camera."""

import os
import subprocess
import sys

from demo.robot import header_of, running
from sensor_msgs.msg import Image

from glass_detector.ros.messages import image_message

DOCTOR = [sys.executable, "-m", "glass_detector.cli", "doctor"]


def test_an_empty_cache_is_named_with_its_cure(tmp_path):
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path)}
    done = subprocess.run(DOCTOR, capture_output=True, text=True, env=environment)
    assert done.returncode == 1
    assert "ok    weights" in done.stdout
    assert "FAIL  cache: mvgd-small is not prepared: run `glass-detector prepare`" in done.stdout


def test_a_live_camera_that_has_no_calibration(robot, drive, frames):
    camera = robot.create_publisher(Image, "camera/image_raw", 1)
    message = image_message(header_of(drive.views[0]), frames[0])
    robot.create_timer(0.1, lambda: camera.publish(message))
    command = [*DOCTOR, "--live", "--namespace", robot.get_namespace()]
    with running(command, stdout=subprocess.PIPE) as doctor:
        robot.wait("a verdict", lambda: doctor.poll() is not None)
    report = doctor.stdout.read().decode()
    assert f"ok    camera: {camera.topic_name}, 512x384" in report
    assert "FAIL  calibration: no camera_info has the frame 'camera_optical'" in report
