"""Notices a camera whose driver repeats one picture under new stamps."""

import zlib
from typing import Any

import numpy as np

from glass_detector.mapping.poses import Pose
from glass_detector.ros.camera_feed import CameraFeed, named_topic
from glass_detector.ros.managed import ManagedNode
from glassnet import GlassError

LEAST_REPEATS = 3
LEAST_MOTION = 0.1  # metres, or about as many radians


class FreezeWatch:
    """Listens only to an `image` that was named, as the mapper has no other use for pixels."""

    def __init__(self, node: ManagedNode) -> None:
        self._node = node
        self._feed: CameraFeed | None = None
        self._picture: tuple[str, int] | None = None
        self._repeats = 0
        self._first_pose: Pose | None = None
        node.every(0.25, self._discover)

    def check(self, frame_id: str, odom_from_optical: Pose) -> None:
        if not self._picture or self._picture[0] != frame_id or not self._repeats:
            return
        if self._first_pose is None:
            self._first_pose = odom_from_optical
        moved = np.abs(odom_from_optical - self._first_pose).max() > LEAST_MOTION
        if moved and self._repeats >= LEAST_REPEATS:
            raise GlassError(
                f"the camera '{frame_id}' is frozen: the robot moves, its pixels don't"
            )

    def _discover(self) -> None:
        if self._feed is None and named_topic(self._node, "image"):
            self._feed = CameraFeed(self._node, "auto", self._receive)

    def _receive(self, image: Any) -> None:
        sample = np.frombuffer(image.data, np.uint8)[:: 1 + 2 * (len(image.data) // 40_000)]
        picture = image.header.frame_id, zlib.crc32(sample.tobytes())
        if picture == self._picture:
            self._repeats += 1
        else:
            self._picture, self._repeats, self._first_pose = picture, 0, None
