"""Finds the calibration that belongs to a mask."""

from functools import partial
from typing import Any

from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo

from glass_detector.mapping.camera import Camera
from glass_detector.ros.camera_feed import named_topic, published_topics
from glass_detector.ros.managed import ManagedNode
from glass_detector.settings import MapperSettings
from glassnet import GlassError
from glassnet.geometry import pinhole


class Calibrations:
    """Listens to `camera_info`, or to every calibration in the namespace if there is none."""

    def __init__(self, node: ManagedNode, settings: MapperSettings) -> None:
        self._node, self._settings = node, settings
        self._latest: dict[str, Any] = {}
        self._topics: set[str] = set()
        self._listen(node.resolve_topic_name("camera_info"))
        node.every(0.25, self._discover)

    def camera(self, frame_id: str, width: int, height: int) -> Camera:
        # Depth that is aligned to colour shares its frame, often at another size.
        infos = sorted(
            (info for _, info in sorted(self._latest.items()) if info.header.frame_id == frame_id),
            key=lambda info: (info.width, info.height) != (width, height),
        )
        if self._settings.hfov and not (infos and infos[0].k[0]):
            return Camera(pinhole(self._settings.hfov, width, height))
        if not infos:
            raise GlassError(
                f"no camera_info has the frame '{frame_id}': publish one, or set `hfov`"
            )
        return Camera.from_info(infos[0], width, height, self._settings.rectified)

    def _discover(self) -> None:
        if not named_topic(self._node, "camera_info"):
            for topic in published_topics(self._node, ("sensor_msgs/msg/CameraInfo",)):
                self._listen(topic)

    def _listen(self, topic: str) -> None:
        if topic not in self._topics:
            self._topics.add(topic)
            self._node.subscribe(
                CameraInfo, topic, partial(self._store, topic), qos_profile_sensor_data
            )

    def _store(self, topic: str, info: CameraInfo) -> None:
        self._latest[f"{topic} {info.header.frame_id}"] = info
