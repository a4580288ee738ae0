"""A ROS node that stands in for a robot: it publishes a camera and odometry, and listens."""

import mmap
import os
import signal
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import rclpy
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from nav_msgs.msg import OccupancyGrid, Odometry
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.time import Time
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from glass_detector.mapper_node import LATCHED
from glass_detector.mapping.glass_map import GLASS_COST
from glass_detector.mapping.plane import Floats
from glass_detector.ros.isolation import isolate
from glassnet import GlassError
from glassnet.training.scenes.shots import View

CAMERA_FRAME = "camera_optical"
REPEAT_AFTER_S = 5.0
# In Fast DDS, a large message overwrites those just sent by its process, if they are still unread.
HEAD_START_S = 0.02
START_S = 1000.0  # a stamp of zero means "no stamp"
DDS_PROFILE = Path(__file__).parent.parent / "ros2_ws/src/glass_detector/config/fastdds.xml"


def start_ros() -> None:
    """On loopback, and with the shared memory that the launch file gives the nodes."""
    isolate()
    os.environ.setdefault("FASTRTPS_DEFAULT_PROFILES_FILE", str(DDS_PROFILE))
    rclpy.init()


@contextmanager
def running(command: list[str], **options: Any) -> Iterator["subprocess.Popen[bytes]"]:
    """Run a program for the length of the block, and end it as Ctrl-C would."""
    process = subprocess.Popen(command, **options)
    try:
        yield process
    finally:
        process.send_signal(signal.SIGINT)
        try:
            process.wait(timeout=20)
        finally:
            process.kill()


def node_command(name: str, namespace: str, **parameters: object) -> list[str]:
    command = [
        sys.executable,
        "-m",
        f"glass_detector.{name}",
        "--ros-args",
        "-r",
        f"__ns:={namespace}",
    ]
    return command + [
        word for key, value in parameters.items() for word in ("-p", f"{key}:={value}")
    ]


def resident_mb(process_id: int) -> float:
    return int(Path(f"/proc/{process_id}/statm").read_text().split()[1]) * mmap.PAGESIZE / 1e6


def header_of(view: View, frame_id: str = CAMERA_FRAME) -> Header:
    stamp = Time(nanoseconds=round(1e9 * (START_S + view.stamp_s)))
    return Header(stamp=stamp.to_msg(), frame_id=frame_id)


def lethal_points(grid: OccupancyGrid) -> Floats:
    info = grid.info
    cells = np.argwhere(np.reshape(grid.data, (info.height, info.width)) == GLASS_COST)[:, ::-1]
    return np.add((cells + 0.5) * info.resolution, (info.origin.position.x, info.origin.position.y))


class Robot(Node):
    def __init__(self, namespace: str) -> None:
        super().__init__("robot", namespace=namespace)
        self._spinner = SingleThreadedExecutor()
        self._spinner.add_node(self)
        self.heard: dict[str, list[Any]] = defaultdict(list)
        self.processes: list[subprocess.Popen[bytes]] = []
        self.info = self.create_publisher(CameraInfo, "camera/camera_info", 5)
        self.odom = self.create_publisher(Odometry, "odom", 50)
        self.listen(Image, "glass_mask")
        self.listen(OccupancyGrid, "glass_costmap", LATCHED)

    def listen(self, kind: type, topic: str, qos: Any = 10) -> None:
        self.create_subscription(
            kind, topic, lambda message: self.heard[topic].append(message), qos
        )

    def wait(
        self, what: str, done: Callable[[], object], timeout_s: float = 120, poll_s: float = 0.02
    ) -> None:
        """`done` is asked after each message, and every `poll_s`."""
        deadline = time.monotonic() + timeout_s
        while not done():
            if time.monotonic() > deadline:
                raise GlassError(f"{timeout_s} s passed without {what}")
            self._spin(what, poll_s)

    def pause(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while (left_s := end - time.monotonic()) > 0:
            self._spin("a pause", left_s)

    def _spin(self, what: str, most_s: float) -> None:
        if any(process.poll() is not None for process in self.processes):
            raise GlassError(f"a node ended before {what}")
        self._spinner.spin_once(timeout_sec=most_s)

    def publish_calibration(self, view: View, width: int, height: int) -> None:
        info = CameraInfo(header=header_of(view), width=width, height=height)
        info.distortion_model, info.k = "plumb_bob", view.intrinsics(width, height).ravel()
        self.info.publish(info)

    def publish_odometry(self, view: View, frame_id: str = "odom") -> None:
        odometry = Odometry(header=header_of(view, frame_id), child_frame_id="base_link")
        pose = odometry.pose.pose
        pose.position.x, pose.position.y = view.x, view.y
        pose.orientation.z, pose.orientation.w = np.sin(view.yaw / 2), np.cos(view.yaw / 2)
        self.odom.publish(odometry)

    def show(self, camera: Any, message: Any) -> Image:
        """Publish a frame and return its mask. One sent during discovery is lost, so repeat."""
        masks, due = self.heard["glass_mask"], 0.0

        def answered() -> bool:
            nonlocal due
            if masks and masks[-1].header == message.header:
                return True
            if time.monotonic() > due and camera.get_subscription_count():
                camera.publish(message)
                due = time.monotonic() + REPEAT_AFTER_S
            return False

        self.pause(HEAD_START_S)
        self.wait("a mask", answered)
        return masks[-1]

    def call(self, client: Any, request: Any) -> Any:
        """Repeat a request until it is answered: an answer sent during discovery is lost."""
        answers: list[Any] = []
        due = 0.0

        def answered() -> bool:
            nonlocal due
            if any(answer.done() for answer in answers):
                return True
            if time.monotonic() > due and client.service_is_ready():
                answers.append(client.call_async(request))
                due = time.monotonic() + REPEAT_AFTER_S
            return False

        self.wait(f"an answer from {client.srv_name}", answered)
        return next(answer.result() for answer in answers if answer.done())

    def transition(self, node: str, name: str) -> bool:
        """A transition cannot be repeated, so an unknown one first proves that answers arrive."""
        client = self.create_client(ChangeState, f"{node}/change_state")
        self.call(client, ChangeState.Request(transition=Transition(label="unknown")))
        wanted = Transition(id=getattr(Transition, f"TRANSITION_{name}"))
        answer = client.call_async(ChangeState.Request(transition=wanted))
        self.wait(f"{node}'s transition", answer.done)
        self.destroy_client(client)
        return bool(answer.result().success)

    def diagnosed(self, phrase: str) -> bool:
        statuses = (status for report in self.heard["/diagnostics"] for status in report.status)
        return any(phrase in status.message for status in statuses)

    def figure(self, key: str) -> float | None:
        """The latest value that the diagnostics gave under `key`."""
        statuses = (status for report in self.heard["/diagnostics"] for status in report.status)
        values = [pair.value for status in statuses for pair in status.values if pair.key == key]
        return float(values[-1]) if values else None
