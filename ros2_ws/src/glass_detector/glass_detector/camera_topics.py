"""Picks the colour camera out of a robot's or a bag's image topics."""

import re
from collections.abc import Iterable

from glassnet import GlassError

IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
NOT_COLOUR = re.compile(
    r"depth(?!_cam)|disparity|infra|confidence|mask|(^|[/_])ir([/_]|$)|/glass_overlay$",
    re.IGNORECASE,
)


def colour_camera(topics: Iterable[str]) -> str:
    """The one camera's best topic: unrectified before rectified, raw before compressed."""
    cameras: dict[str, str] = {}
    for topic in sorted(topics, key=lambda name: ("mono" in name, "rect" in name, len(name), name)):
        if not NOT_COLOUR.search(topic):
            folder, _, leaf = topic.removesuffix("/compressed").rpartition("/")
            cameras.setdefault(folder if leaf.startswith("image") else f"{folder}/{leaf}", topic)
    if not cameras:
        raise GlassError("found no colour camera")
    if len(cameras) > 1:
        raise GlassError(
            f"found several cameras, so name one: {', '.join(sorted(cameras.values()))}"
        )
    return next(iter(cameras.values()))
