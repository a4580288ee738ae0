"""Frames from a picture, a folder, a video or a bag."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from glass_detector.camera_topics import IMAGE_TYPES, colour_camera
from glass_detector.images import stamp_seconds, to_rgb
from glassnet import GlassError
from glassnet.pictures import SUFFIXES, Image, list_pictures, read_picture


class Frame(NamedTuple):
    stem: str
    rgb: Image
    stamp_s: float | None
    total: int  # frames in its source; 0 if unknown


def read_frames(path: Path, topic: str | None) -> Iterator[Frame]:
    if not path.exists():
        raise GlassError(f"{path} does not exist")
    if path.suffix.lower() in (".bag", ".db3", ".mcap") or (path / "metadata.yaml").exists():
        return _bag(path, topic)
    if path.is_dir():
        return _pictures(list_pictures(path))
    return _pictures([path]) if path.suffix.lower() in SUFFIXES else _video(path)


def spread(frames: Iterator[Frame], most: int) -> Iterator[tuple[int, Frame]]:
    """Evenly spaced frames, with their numbers. All of them, if their total is unknown."""
    return (
        (i, frame) for i, frame in enumerate(frames) if i * most % max(most, frame.total) < most
    )


def _pictures(paths: list[Path]) -> Iterator[Frame]:
    stems = Counter(path.stem for path in paths)
    for path in paths:
        stem = path.stem if stems[path.stem] == 1 else path.name  # a.jpg beside a.png
        yield Frame(stem, read_picture(path), None, len(paths))


def _video(path: Path) -> Iterator[Frame]:
    video = cv2.VideoCapture(str(path.resolve()), cv2.CAP_FFMPEG)
    # FFmpeg would play a text file as a film of a terminal.
    if not video.isOpened() or video.get(cv2.CAP_PROP_FOURCC) == cv2.VideoWriter.fourcc(*"ansi"):
        raise GlassError(f"{path} is not a readable picture, video or bag")
    total, index, stamp_s = max(0, int(video.get(cv2.CAP_PROP_FRAME_COUNT))), 0, 0.0
    while (bgr := video.read()[1]) is not None:
        stamp_s = video.get(cv2.CAP_PROP_POS_MSEC) / 1000
        yield Frame(f"{index:06}", np.asarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)), stamp_s, total)
        index += 1
    # The count is an estimate in some containers, so only a clear shortfall is damage.
    if index < 0.9 * total and stamp_s * video.get(cv2.CAP_PROP_FPS) < 0.9 * total:
        raise GlassError(f"{path} is cut off after {index} of its {total} frames")


def _bag(path: Path, topic: str | None) -> Iterator[Frame]:
    from rosbags.highlevel import AnyReader
    from rosbags.typesys import Stores, get_typestore

    try:
        with AnyReader([path], default_typestore=get_typestore(Stores.LATEST)) as bag:
            images = [link for link in bag.connections if link.msgtype in IMAGE_TYPES]
            topics = sorted({link.topic for link in images})
            topic = topic or colour_camera(topics)
            chosen = [link for link in images if link.topic.lstrip("/") == topic.lstrip("/")]
            if not chosen:
                raise GlassError(f"no images on {topic}, only on: {', '.join(topics)}")
            total = sum(link.msgcount for link in chosen)
            for index, (link, _, data) in enumerate(bag.messages(chosen)):
                message = bag.deserialize(data, link.msgtype)
                yield Frame(f"{index:06}", to_rgb(message), stamp_seconds(message), total)
    except Exception as error:  # each storage format and compression raises its own
        raise GlassError(f"{path}: {' '.join(str(error).split())}") from error
