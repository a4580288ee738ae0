"""Glass masks and poses in, a costmap out."""

import time
from collections import deque

import numpy as np
from nav_msgs.msg import OccupancyGrid
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import Image, PointCloud2
from std_msgs.msg import Bool, Header
from visualization_msgs.msg import MarkerArray

from glass_detector.images import pixels, stamp_seconds
from glass_detector.ros.calibrations import Calibrations
from glass_detector.ros.freeze_watch import FreezeWatch
from glass_detector.ros.managed import ManagedNode, run_node
from glass_detector.ros.map_keeper import MapKeeper
from glass_detector.ros.map_messages import cloud_message, grid_message, markers_message
from glass_detector.ros.pose_sources import NotYet, OdometryPoses, Poses, TfPoses
from glass_detector.ros.range_sensors import RangeSensors
from glass_detector.ros.rate import Rate
from glass_detector.settings import MapperSettings
from glassnet import GlassError

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
POSE_WAIT_S = 0.5
GRID_EVERY_S = 0.8  # a building's grid is megabytes


class Mapping:
    def __init__(self, node: ManagedNode, settings: MapperSettings) -> None:
        self._node, self._rate = node, Rate()
        source = TfPoses if settings.pose_source == "tf" else OdometryPoses
        self._poses: Poses = source(node, settings)
        self._calibrations = Calibrations(node, settings)
        self._ranges = RangeSensors(node, self._poses, self._calibrations)
        self._freeze = FreezeWatch(node)
        self._keeper = MapKeeper(node, settings, self._poses)
        self._grid = node.publisher(OccupancyGrid, "glass_costmap", LATCHED)
        self._points = node.publisher(PointCloud2, "glass_points", LATCHED)
        self._markers = node.publisher(MarkerArray, "glass_markers", 1)
        self._blind = node.publisher(Bool, "glass_blind", 1)
        self._waiting: deque[tuple[float, Image]] = deque()
        self._stamp = Header().stamp
        self._published: tuple[str, bytes] | None = None
        self._used_at = self._heard_at = -float("inf")
        self._problem: str | None = None
        self._grid_problem: str | None = None
        self._figures: dict[str, float] = {"masks": 0, "unusable": 0}
        self._topic = node.subscribe(Image, "glass_mask", self._receive, 5).topic_name
        node.every(0.2, self._tick)
        node.every(GRID_EVERY_S, self._publish_map)
        self._publish_map()

    def health(self) -> tuple[str | None, dict[str, object]]:
        silent = time.monotonic() - self._heard_at > self._node.settings.blind_after
        problems = (
            self._keeper.problem,
            self._keeper.paused and "paused",
            silent and f"no masks arrive on {self._topic}",
            self._problem,
            self._ranges.problem,
            self._grid_problem,
        )
        figures: dict[str, object] = {"frame": self._keeper.frame, "rate_hz": self._rate.hz}
        figures |= self._figures
        return next((problem for problem in problems if problem), None), figures

    def _receive(self, mask: Image) -> None:
        self._heard_at = time.monotonic()
        age_s = self._node.get_clock().now().nanoseconds / 1e9 - stamp_seconds(mask)
        self._figures["clock_minus_stamp_s"] = round(age_s, 3)
        if not self._keeper.paused:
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
        glass, name = np.ascontiguousarray(pixels(mask)[..., 0]), mask.header.frame_id
        camera = self._calibrations.camera(name, mask.width, mask.height)
        pose, base = self._poses.camera(mask), self._poses.base(mask)
        self._freeze.check(name, pose)
        self._keeper.follow_localisation(mask)
        robot = None if base is None else complex(*base[:2, 3])
        returns, glass_map = self._ranges.returns(mask), self._keeper.map
        glass_map.observe(glass, camera, pose, stamp_seconds(mask), name, robot, returns)
        self._stamp = mask.header.stamp
        self._points.publish(cloud_message(self._header(), glass_map.points(), glass_map.zones))
        self._used_at, self._problem = time.monotonic(), None
        self._figures["masks"] += 1
        self._rate.tick()

    def _tick(self) -> None:
        self._drain()
        blind = time.monotonic() - self._used_at > self._node.settings.blind_after
        self._blind.publish(Bool(data=blind))

    def _publish_map(self) -> None:
        header, glass_map = self._header(), self._keeper.map
        points = glass_map.points()
        if (content := (header.frame_id, points.tobytes())) != self._published:
            self._published = content
            try:
                self._grid.publish(grid_message(header, points, glass_map.resolution_m))
                self._grid_problem = None
            except GlassError as error:
                self._grid_problem = str(error)
            # A service may have changed the map since the last frame. The points go second, as
            # in Fast DDS a large grid would overwrite them unread, and delay them by seconds.
            self._points.publish(cloud_message(header, points, glass_map.zones))
        if self._markers.get_subscription_count():
            self._markers.publish(markers_message(header, points, glass_map.resolution_m))

    def _header(self) -> Header:
        return Header(stamp=self._stamp, frame_id=self._keeper.frame)


def main() -> None:
    run_node("mapper_node", MapperSettings, Mapping)


if __name__ == "__main__":
    main()
