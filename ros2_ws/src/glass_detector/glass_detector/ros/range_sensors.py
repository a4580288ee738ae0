"""The optional depth camera and lidar."""

from collections import deque
from typing import Any

import numpy as np
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Image, LaserScan

from glass_detector.images import depth_metres, stamp_seconds
from glass_detector.mapping.returns import Returns, from_depth, from_scan
from glass_detector.ros.calibrations import Calibrations
from glass_detector.ros.managed import ManagedNode
from glass_detector.ros.pose_sources import NotYet, Poses
from glassnet import GlassError

LARGEST_GAP_S = 0.3


class RangeSensors:
    """A sensor that fails is reported, and the camera maps on without it."""

    def __init__(self, node: ManagedNode, poses: Poses, calibrations: Calibrations) -> None:
        self._poses, self._calibrations = poses, calibrations
        self.problem: str | None = None
        self._depths: deque[Image] = deque(maxlen=30)  # a mask comes well after its frame
        self._scans: deque[LaserScan] = deque(maxlen=40)
        qos = qos_profile_sensor_data
        # rclpy inspects a callback's signature, which a builtin method lacks.
        node.subscribe(Image, "depth", lambda depth: self._depths.append(depth), qos)
        node.subscribe(LaserScan, "scan", lambda scan: self._scans.append(scan), qos)

    def returns(self, mask: Image) -> Returns | None:
        def gap_s(message: Any) -> float:
            return abs(stamp_seconds(message) - stamp_seconds(mask))

        found, self.problem = [], None
        for recent, convert in ((self._depths, self._from_depth), (self._scans, self._from_scan)):
            if recent and gap_s(nearest := min(recent, key=gap_s)) < LARGEST_GAP_S:
                try:
                    found.append(convert(nearest))
                except NotYet:
                    continue
                except GlassError as error:
                    self.problem = f"mapping without a range sensor: {error}"
        return np.concatenate(found) if found else None

    def _from_depth(self, depth: Image) -> Returns:
        depth_m = depth_metres(depth)
        camera = self._calibrations.camera(depth.header.frame_id, depth.width, depth.height)
        return from_depth(depth_m, camera, self._poses.camera(depth))

    def _from_scan(self, scan: LaserScan) -> Returns:
        ranges_m = np.array(scan.ranges, float)
        ranges_m[(ranges_m < scan.range_min) | (ranges_m >= scan.range_max)] = np.nan
        angles = scan.angle_min + scan.angle_increment * np.arange(len(ranges_m))
        return from_scan(ranges_m, angles, self._poses.lidar(scan))
