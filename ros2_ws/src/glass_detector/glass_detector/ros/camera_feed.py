"""Subscribes to the camera with the message type and reliability that it publishes."""

from collections.abc import Callable
from typing import Any

from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image

from glass_detector.camera_topics import IMAGE_TYPES, colour_camera
from glass_detector.ros.managed import ManagedNode
from glassnet import GlassError

# Publishers are discovered one by one, so a first camera may not be the only one.
SETTLED_POLLS = 3


def published_topics(node: ManagedNode, types: tuple[str, ...]) -> list[str]:
    """The topics of these types that have a publisher, within the node's namespace."""
    prefix = node.get_namespace().rstrip("/") + "/"
    return [
        topic
        for topic, kinds in node.get_topic_names_and_types()
        if topic.startswith(prefix) and kinds[0] in types and node.count_publishers(topic)
    ]


def named_topic(node: ManagedNode, name: str) -> str | None:
    """What `name` resolves to, if it was remapped or something publishes it."""
    topic = node.resolve_topic_name(name)
    remapped = topic != node.resolve_topic_name(name, only_expand=True)
    return topic if remapped or node.count_publishers(topic) else None


class CameraFeed:
    """A reliable subscriber hears no best-effort camera; a best-effort one loses big frames."""

    def __init__(
        self, node: ManagedNode, reliability: str, on_frame: Callable[[Any], None]
    ) -> None:
        self._node, self._reliability, self._on_frame = node, reliability, on_frame
        self.topic: str | None = None
        self.problem: str | None = None
        self._offer: tuple[str, type, bool] | None = None
        self._subscription: Any = None
        self._sightings: list[str] = []
        node.every(0.25, self._poll)
        self._poll()

    def _poll(self) -> None:
        try:
            self.topic = self.topic or named_topic(self._node, "image") or self._discover()
            self._follow(self.topic)
            self.problem = None
        except GlassError as error:
            self.problem = str(error)

    def _discover(self) -> str:
        try:
            found = colour_camera(published_topics(self._node, IMAGE_TYPES))
        except GlassError as error:
            raise GlassError(f"{error} (the launch argument is `image`)") from error
        self._sightings = [*self._sightings[1 - SETTLED_POLLS :], found]
        if self._sightings != [found] * SETTLED_POLLS:
            raise GlassError("looking for the camera")
        return found

    def _follow(self, topic: str) -> None:
        for name in (topic, f"{topic}/compressed"):
            if publishers := self._node.get_publishers_info_by_topic(name):
                break
        else:
            raise GlassError(f"nothing publishes {topic}")
        if publishers[0].topic_type not in IMAGE_TYPES:
            raise GlassError(f"{name} carries {publishers[0].topic_type}, not images")
        kind = (Image, CompressedImage)[IMAGE_TYPES.index(publishers[0].topic_type)]
        offered = all(p.qos_profile.reliability == ReliabilityPolicy.RELIABLE for p in publishers)
        reliable = offered if self._reliability == "auto" else self._reliability == "reliable"
        if (name, kind, reliable) != self._offer:
            self._offer = name, kind, reliable
            if self._subscription:
                self._node.destroy_subscription(self._subscription)
            policy = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
            qos = QoSProfile(depth=1, reliability=policy)
            self._subscription = self._node.subscribe(kind, name, self._on_frame, qos)
            self._node.get_logger().info(f"reading {name}")
