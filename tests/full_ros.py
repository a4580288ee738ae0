"""For the tests that need colcon and tf2."""

import subprocess

from demo.robot import header_of
from geometry_msgs.msg import TransformStamped
from scipy.spatial.transform import Rotation

from conftest import ROOT


def build(package, workspace):
    command = ["colcon", "build", "--base-paths", ROOT / "ros2_ws" / "src" / package]
    subprocess.run(command, cwd=workspace, check=True)


def sourced(workspace, *command):
    return ["bash", "-c", '. "$0/install/setup.bash" && exec "$@"', workspace, *command]


def transform(view, parent, child, pose):
    message = TransformStamped(header=header_of(view, parent), child_frame_id=child)
    move, turn = message.transform.translation, message.transform.rotation
    move.x, move.y, move.z = pose[:3, 3]
    turn.x, turn.y, turn.z, turn.w = Rotation.from_matrix(pose[:3, :3]).as_quat()
    return message
