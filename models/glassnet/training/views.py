"""Augmented views of photos and renders: what the network is shown."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.random import Generator

from glassnet.pictures import Image, Size, resize
from glassnet.training.augment import degrade, reframe, resize_labels, roll
from glassnet.training.masks import GLASS
from glassnet.training.photos import Photo
from glassnet.training.scenes.layers import Layers, Look
from glassnet.training.scenes.store import Shot
from glassnet.training.unglazing import unglaze

Frames = tuple[list[Image], list[Image]]  # pictures and their labels

UNGLAZED_VIEW_SHARE = 0.5
UNTOUCHED_SHARE = 0.15  # of rendered views get no camera faults


@dataclass(frozen=True)
class Source:
    """How to make one view. `files` and `variant` identify it, and seed its randomness."""

    files: list[Path]
    variant: object
    make: Callable[[Generator, Size], Frames]


def photo_views(photos: list[Photo], views: int) -> Iterator[Source]:
    """The first view of a photo is the whole of it, as it is."""
    for view in range(views):
        for photo in photos:
            make = partial(_photo_view, photo, view == 0)
            yield Source([photo.image_path, photo.mask_path], (1, view), make)


def plain_views(photos: list[Photo]) -> Iterator[Source]:
    """Each photo resized, and not even mirrored."""
    for photo in photos:
        yield Source([photo.image_path, photo.mask_path], "plain", partial(_plain_view, photo))


def render_views(shots: list[Shot], length: int, views: int) -> Iterator[Source]:
    """Shots cut into runs of `length` frames. Each view has its own kind of glass."""
    for view in range(views):
        for shot in shots:
            for start in range(0, len(shot.views) - length + 1, length):
                make = partial(_render_view, shot, range(start, start + length))
                yield Source([shot.image_path(start)], (length, view), make)


def _plain_view(photo: Photo, _: Generator, size: Size) -> Frames:
    image, mask = photo.read()
    return [resize(image, size)], [resize_labels(mask, size)]


def _photo_view(photo: Photo, whole: bool, rng: Generator, size: Size) -> Frames:
    image, mask = photo.read()
    if whole:
        return reframe(rng, [image], [mask], size, 1.0)
    image, mask = roll(rng, image, mask)
    # Most panes in photos are far off, so of two crops the one with more glass is kept.
    crops = (reframe(rng, [image], [mask], size, 0.4) for _ in range(2))
    images, masks = max(crops, key=lambda crop: np.count_nonzero(crop[1][0] == GLASS))
    return degrade(rng, images), masks


def _render_view(shot: Shot, indices: range, rng: Generator, size: Size) -> Frames:
    layers = [Layers.load(shot.layers_path(index)) for index in indices]
    if rng.random() < UNGLAZED_VIEW_SHARE:
        layers = unglaze(rng, shot, indices, layers)
    look = Look.draw(rng, layers[-1])
    pictures, masks = [look.develop(one) for one in layers], [one.mask for one in layers]
    pictures, masks = reframe(rng, pictures, masks, size, 0.65)
    return pictures if rng.random() < UNTOUCHED_SHARE else degrade(rng, pictures), masks
