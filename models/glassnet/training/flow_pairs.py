"""Pairs of pictures with exact flow, for training and scoring RAFT."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from glassnet.errors import GlassError
from glassnet.pictures import Image, read_picture, resize
from glassnet.training.photos import Photo
from glassnet.training.scenes.store import Shot


class Pair(NamedTuple):
    first: Image
    second: Image
    flow: NDArray[np.float32]  # (H, W, 2)


def rendered_pairs(shots: list[Shot], size: tuple[int, int], backward: bool) -> Iterator[Pair]:
    """Each two consecutive frames, in time's order and optionally against it too."""
    for shot in shots:
        images = [resize(read_picture(shot.image_path(i)), size) for i in range(len(shot.views))]
        for index in range(1, len(images)):
            for first, second in ((index - 1, index), (index, index - 1))[: 1 + backward]:
                flow = shot.flow(first, second)
                scale = np.divide(size, flow.shape[1::-1], dtype=np.float32)
                small = np.asarray(cv2.resize(flow, size, interpolation=cv2.INTER_AREA), np.float32)
                yield Pair(images[first], images[second], small * scale)


class FlowPairs:
    """Rendered pairs, and photos warped by rendered flow plus a random affine motion."""

    def __init__(self, photos: list[Photo], shots: list[Shot], size: tuple[int, int]) -> None:
        self.rendered = list(rendered_pairs(shots, size, backward=True))
        if not self.rendered:
            raise GlassError("RAFT needs rendered triplets or drives: see `glass-detector render`")
        self.photos = [resize(read_picture(photo.image_path), size) for photo in photos]
        self.pixels = np.dstack(np.meshgrid(*map(range, size))).astype(np.float32)

    def draw(self, rng: Generator) -> Pair:
        first, second, flow = self.rendered[rng.integers(len(self.rendered))]
        if rng.random() < 0.5:
            second = self.photos[rng.integers(len(self.photos))] if rng.random() < 0.7 else first
            centred = self.pixels - self.pixels[-1, -1] / 2
            affine = centred @ rng.normal(0, 0.03, (2, 2)) + rng.normal(0, 0.03 * len(flow), 2)
            gain = 0.0 if rng.random() < 0.05 else rng.uniform(0, 1.4)
            flow = (gain * (rng.uniform(-1, 1) * flow + affine)).astype(np.float32)
            targets = self.pixels + flow
            x, y = cv2.split(targets)
            first = np.asarray(cv2.remap(second, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT))
        across, down = rng.choice((1, -1), 2)
        colours = rng.permutation(3)
        first, second = (image[::down, ::across][..., colours] for image in (first, second))
        return Pair(first, second, flow[::down, ::across] * np.array([across, down], np.float32))
