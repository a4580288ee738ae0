"""The doctor's checks of a live robot, made with the parts that the nodes use."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import rclpy

from glass_detector.images import stamp_seconds, to_rgb
from glass_detector.mapping.outline import Outline
from glass_detector.ros.calibrations import Calibrations
from glass_detector.ros.camera_feed import CameraFeed
from glass_detector.ros.managed import ManagedNode
from glass_detector.ros.pose_sources import TfPoses
from glass_detector.settings import MapperSettings
from glassnet import GlassError

PATIENCE_S = 6.0


class Checkup:
    """Each check relies on those before it."""

    def __init__(self, node: ManagedNode) -> None:
        self._node, self._frames = node, deque[Any](maxlen=10)
        self._feed = CameraFeed(node, "auto", lambda frame: self._frames.append(frame))
        self._calibrations = Calibrations(node, node.settings)

    def checks(self) -> dict[str, Callable[[], str]]:
        return {
            "camera": partial(self._patiently, self._camera),
            "calibration": partial(self._patiently, self._calibration),
            "transform": lambda: self._patiently(
                partial(self._transform, TfPoses(self._node, self._node.settings))
            ),
        }

    def _patiently(self, check: Callable[[], str]) -> str:
        deadline = time.monotonic() + PATIENCE_S
        while True:
            try:
                return check()
            except GlassError:
                if time.monotonic() > deadline:
                    raise
                rclpy.spin_once(self._node, timeout_sec=0.05)

    def _camera(self) -> str:
        if not self._frames:
            raise GlassError(self._feed.problem or f"no frames arrive on {self._feed.topic}")
        self._size = to_rgb(frame := self._frames[-1]).shape[1::-1]
        age_s = self._node.get_clock().now().nanoseconds / 1e9 - stamp_seconds(frame)
        return "{}, {}x{}, stamped {:.2f} s ago".format(self._feed.topic, *self._size, age_s)

    def _calibration(self) -> str:
        frame_id = self._frames[-1].header.frame_id
        self._lens = self._calibrations.camera(frame_id, *self._size)
        return f"found for '{frame_id}'"

    def _transform(self, poses: TfPoses) -> str:
        pose = poses.camera(self._frames[0])
        Outline.trace(np.zeros(self._size[::-1], np.uint8), self._lens, pose)  # names a body frame
        pitch = np.degrees(np.arcsin(-pose[2, 2]))
        return f"the camera is {pose[2, 3]:.2f} m high, and looks {pitch:.0f} degrees down"


@contextmanager
def live_checks(namespace: str, image: str | None) -> Iterator[dict[str, Callable[[], str]]]:
    remaps = [f"__ns:=/{namespace.strip('/')}", "/tf:=tf", "/tf_static:=tf_static"]
    remaps += [f"image:={image}"] if image else []
    try:
        rclpy.init(args=["--ros-args", *(word for remap in remaps for word in ("-r", remap))])
    except RuntimeError as error:
        raise GlassError(f"--namespace or --image is no ROS name: {namespace} {image}") from error
    try:
        node = ManagedNode("glass_doctor", MapperSettings)
        with node.teardown:
            yield Checkup(node).checks()
    finally:
        rclpy.shutdown()
