"""Where the camera was when it took a frame: from tf, or from odometry and a fixed mount."""

import math
import sys
from typing import Any

from nav_msgs.msg import Odometry
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.time import Time
from scipy.spatial.transform import Rotation

from glass_detector.images import stamp_seconds
from glass_detector.mapping.glass_map import GlassMap
from glass_detector.mapping.poses import Pose, Trajectory, rigid
from glass_detector.ros.managed import ManagedNode
from glass_detector.settings import MapperSettings
from glassnet import GlassError
from glassnet.geometry import optical_pose


class NotYet(GlassError):
    """The pose may still arrive."""


def _components(value: Any, names: str) -> list[float]:
    return [getattr(value, name) for name in names]


class OdometryPoses:
    def __init__(self, node: ManagedNode, settings: MapperSettings, glass_map: GlassMap) -> None:
        if not settings.camera_mount:
            raise GlassError(
                "pose_source 'odometry' needs camera_mount: [x, y, z, roll, pitch, yaw]"
            )
        self.frame = settings.odom_frame
        self._base_from_optical = optical_pose(*settings.camera_mount)
        self._trajectory = Trajectory()
        qos = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)
        self._topic = node.subscribe(Odometry, "odom", self._add, qos).topic_name

    def world_from_optical(self, mask: Any) -> Pose:
        odom_from_base = self._trajectory.at(stamp_seconds(mask))
        if odom_from_base is None:
            raise NotYet(f"{self._topic} has no pose for the time of the frame")
        return odom_from_base @ self._base_from_optical

    def _add(self, odometry: Odometry) -> None:
        pose = odometry.pose.pose
        quaternion = _components(pose.orientation, "xyzw")
        if 0 < math.hypot(*quaternion) < math.inf:
            self.frame = odometry.header.frame_id or self.frame
            self._trajectory.add(
                stamp_seconds(odometry), _components(pose.position, "xyz"), quaternion
            )


class TfPoses:
    """Works in the odometry's frame until tf has the fixed one, then moves the map into it."""

    def __init__(self, node: ManagedNode, settings: MapperSettings, glass_map: GlassMap) -> None:
        try:
            import tf2_ros
        except ImportError as error:
            raise GlassError(
                f"{sys.executable} cannot import tf2_ros: source ROS, or set pose_source 'odometry'"
            ) from error
        self.frame, self._settings, self._map = settings.odom_frame, settings, glass_map
        self._buffer, self._lookup_error = tf2_ros.Buffer(), tf2_ros.TransformException
        node.teardown.callback(tf2_ros.TransformListener(self._buffer, node).unregister)

    def world_from_optical(self, mask: Any) -> Pose:
        settings, time = self._settings, Time.from_msg(mask.header.stamp)
        if not time.nanoseconds:  # tf would take it to mean the latest transform
            raise GlassError("the camera's frames have no stamp")
        fixed = settings.fixed_frame
        source = settings.base_frame if settings.camera_mount else mask.header.frame_id.lstrip("/")
        if self.frame != fixed and self._buffer.can_transform(fixed, source, time):
            if len(self._map):
                self._map.move(self._look_up(fixed, self.frame, time))
            self.frame = fixed
        pose = self._look_up(self.frame, source, time)
        return pose @ optical_pose(*settings.camera_mount) if settings.camera_mount else pose

    def _look_up(self, target: str, source: str, time: Time) -> Pose:
        try:
            found = self._buffer.lookup_transform(target, source, time).transform
        except self._lookup_error as error:
            cause = type(error).__name__
            raise NotYet(
                f"tf has no '{source}' in '{target}' at the frame's time ({cause})"
            ) from error
        rotation = Rotation.from_quat(_components(found.rotation, "xyzw"))
        return rigid(_components(found.translation, "xyz"), rotation)
