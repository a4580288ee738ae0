"""Glass masks and poses in, a costmap out."""

import time
from collections import deque

import numpy as np
from nav_msgs.msg import OccupancyGrid
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import Image, PointCloud2
from std_msgs.msg import Bool, Header

from glass_detector.images import pixels
from glass_detector.mapping.glass_map import GlassMap
from glass_detector.ros.calibrations import Calibrations
from glass_detector.ros.managed import ManagedNode, run_node
from glass_detector.ros.messages import cloud_message, grid_message
from glass_detector.ros.pose_sources import NotYet, OdometryPoses, TfPoses
from glass_detector.settings import MapperSettings
from glassnet import GlassError

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
POSE_WAIT_S = 0.5


class Mapping:
    def __init__(self, node: ManagedNode, settings: MapperSettings) -> None:
        self._settings, self._map = settings, GlassMap(settings.resolution)
        source = TfPoses if settings.pose_source == "tf" else OdometryPoses
        self._poses = source(node, settings, self._map)
        self._calibrations = Calibrations(node, settings)
        self._grid = node.publisher(OccupancyGrid, "glass_costmap", LATCHED)
        self._points = node.publisher(PointCloud2, "glass_points", LATCHED)
        self._blind = node.publisher(Bool, "glass_blind", 1)
        self._waiting: deque[tuple[float, Image]] = deque()
        self._header = Header(frame_id=self._poses.frame)
        self._published: tuple[str, bytes] | None = None
        self._used_at = self._heard_at = -float("inf")
        self._problem: str | None = None
        self._figures = {"masks": 0, "unusable": 0}
        self._topic = node.subscribe(Image, "glass_mask", self._receive, 5).topic_name
        node.every(0.2, self._tick)
        self._tick()

    def health(self) -> tuple[str | None, dict[str, object]]:
        figures: dict[str, object] = {"frame": self._poses.frame, **self._figures}
        if time.monotonic() - self._heard_at > self._settings.blind_after:
            return f"no masks arrive on {self._topic}", figures
        return self._problem, figures

    def _receive(self, mask: Image) -> None:
        self._heard_at = time.monotonic()
        self._waiting.append((self._heard_at + POSE_WAIT_S, mask))
        self._drain()

    def _drain(self) -> None:
        """Map the waiting masks in order, as far as their poses have arrived."""
        while self._waiting:
            deadline, mask = self._waiting[0]
            try:
                self._observe(mask)
            except GlassError as error:
                if isinstance(error, NotYet) and time.monotonic() < deadline:
                    return
                self._problem = str(error)
                self._figures["unusable"] += 1
            self._waiting.popleft()

    def _observe(self, mask: Image) -> None:
        if mask.encoding != "mono8":
            raise GlassError(f"masks must be mono8, not '{mask.encoding}'")
        glass = np.ascontiguousarray(pixels(mask)[..., 0])
        camera = self._calibrations.camera(mask.header.frame_id, mask.width, mask.height)
        self._map.observe(glass, camera, self._poses.world_from_optical(mask))
        self._header = Header(stamp=mask.header.stamp, frame_id=self._poses.frame)
        self._points.publish(cloud_message(self._header, self._map.points()))
        self._used_at, self._problem = time.monotonic(), None
        self._figures["masks"] += 1

    def _tick(self) -> None:
        self._drain()
        self._blind.publish(
            Bool(data=time.monotonic() - self._used_at > self._settings.blind_after)
        )
        content = self._header.frame_id, self._map.points().tobytes()
        if content != self._published:
            self._published = content
            self._grid.publish(grid_message(self._header, self._map))


def main() -> None:
    run_node("mapper_node", MapperSettings, Mapping)


if __name__ == "__main__":
    main()
