"""Where a sensor was at a time: from tf, or from odometry and a fixed mount."""

import math
import sys
from typing import Any

from nav_msgs.msg import Odometry
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.time import Time
from scipy.spatial.transform import Rotation

from glass_detector.images import stamp_seconds
from glass_detector.mapping.plane import Motion
from glass_detector.mapping.poses import Pose, Trajectory, rigid
from glass_detector.ros.managed import ManagedNode
from glass_detector.settings import MapperSettings
from glassnet import GlassError
from glassnet.geometry import optical_pose

LIDAR_HEIGHT_M = 0.2


class NotYet(GlassError):
    """The pose may still arrive."""


def _components(value: Any, names: str) -> list[float]:
    return [getattr(value, name) for name in names]


class OdometryPoses:
    """`frame` is the smooth frame in which poses are given. Each method takes a stamped message."""

    def __init__(self, node: ManagedNode, settings: MapperSettings) -> None:
        if not settings.camera_mount:
            raise GlassError(
                "pose_source 'odometry' needs camera_mount: [x, y, z, roll, pitch, yaw]"
            )
        self.frame, self._fixed_frame = settings.odom_frame, settings.fixed_frame
        self._base_from_optical = optical_pose(*settings.camera_mount)
        self._trajectory = Trajectory()
        qos = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)
        self._topic = node.subscribe(Odometry, "odom", self._add, qos).topic_name

    def base(self, message: Any) -> Pose:
        odom_from_base = self._trajectory.at(stamp_seconds(message))
        if odom_from_base is None:
            raise NotYet(f"{self._topic} has no pose for the time of the frame")
        return odom_from_base

    def camera(self, message: Any) -> Pose:
        return self.base(message) @ self._base_from_optical

    def lidar(self, message: Any) -> Pose:
        """With no tf, a lidar is taken to stand on the base's origin."""
        return self.base(message) @ rigid((0, 0, LIDAR_HEIGHT_M), Rotation.identity())

    def fixed_from_odom(self, message: Any) -> Motion | None:
        return Motion() if self.frame == self._fixed_frame else None

    def _add(self, odometry: Odometry) -> None:
        pose = odometry.pose.pose
        quaternion = _components(pose.orientation, "xyzw")
        if 0 < math.hypot(*quaternion) < math.inf:
            self.frame = odometry.header.frame_id or self.frame
            self._trajectory.add(
                stamp_seconds(odometry), _components(pose.position, "xyz"), quaternion
            )


class TfPoses:
    def __init__(self, node: ManagedNode, settings: MapperSettings) -> None:
        try:
            import tf2_ros
        except ImportError as error:
            raise GlassError(
                f"{sys.executable} cannot import tf2_ros: source ROS, or set pose_source 'odometry'"
            ) from error
        self.frame, self._settings = settings.odom_frame, settings
        self._buffer, self._lookup_error = tf2_ros.Buffer(), tf2_ros.TransformException
        node.teardown.callback(tf2_ros.TransformListener(self._buffer, node).unregister)

    def base(self, message: Any) -> Pose | None:
        """None on a robot whose tree has no `base_frame`."""
        try:
            return self._pose(self._settings.base_frame, message)
        except NotYet:
            return None

    def camera(self, message: Any) -> Pose:
        if mount := self._settings.camera_mount:
            return self._pose(self._settings.base_frame, message) @ optical_pose(*mount)
        return self.lidar(message)

    def lidar(self, message: Any) -> Pose:
        return self._pose(message.header.frame_id.lstrip("/"), message)

    def fixed_from_odom(self, message: Any) -> Motion | None:
        """Localisation's correction changes seldom, so its latest stands in for a late one."""
        for time in (Time.from_msg(message.header.stamp), Time()):
            if self._buffer.can_transform(self._settings.fixed_frame, self.frame, time):
                return Motion.of(self._look_up(self._settings.fixed_frame, self.frame, time))
        return None

    def _pose(self, source: str, message: Any) -> Pose:
        time = Time.from_msg(message.header.stamp)
        if not time.nanoseconds:  # tf would take it to mean the latest transform
            raise GlassError(f"the messages of '{source}' have no stamp")
        fixed, linked = self._settings.fixed_frame, self._buffer.can_transform
        if not linked(self.frame, source, Time()) and linked(fixed, source, Time()):
            self.frame = fixed  # this tree has no odometry frame
        return self._look_up(self.frame, source, time)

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


Poses = OdometryPoses | TfPoses
