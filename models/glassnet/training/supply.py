"""Batches of views, mixed from photos and renders: from the cache, or made afresh."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Generic, NamedTuple, TypeVar

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from glassnet.pictures import Size
from glassnet.training import processes
from glassnet.training.clips import Clip, read_clips
from glassnet.training.views import Source

GLASS_SHARE = 0.6  # of photos are drawn from those with glass; the rest from all

T = TypeVar("T")


class Batch(NamedTuple):
    """The frames of several clips, one after another."""

    images: Tensor  # RGB in 0-1
    frozen: Tensor | None  # the encoder's features, if they were cached
    labels: Tensor
    lengths: list[int]


@dataclass(frozen=True)
class Mix(Generic[T]):
    photos: Sequence[T]
    glass_photos: Sequence[T]
    renders: Sequence[T]
    size: int
    photo_share: float

    def draw(self, rng: Generator) -> list[T]:
        """Photos first."""
        photos = round(self.size * self.photo_share)
        with_glass = self.glass_photos or self.photos
        pools = [with_glass if rng.random() < GLASS_SHARE else self.photos for _ in range(photos)]
        pools += [self.renders] * (self.size - photos)
        return [pool[int(rng.integers(len(pool)))] for pool in pools]


def cached_batch(mix: Mix[Clip], rng: Generator) -> Batch:
    clips = mix.draw(rng)
    mirrors = [rng.random() < 0.5 for _ in clips]
    images, frozen, labels = read_clips(clips, mirrors, processes.device())
    return Batch(images, frozen, labels, [clip.length for clip in clips])


@dataclass(frozen=True)
class _SeededBatches(Dataset[tuple[Tensor, Tensor, Tensor]]):
    mix: Mix[Source]
    size: Size

    def __getitem__(self, seed: int) -> tuple[Tensor, Tensor, Tensor]:
        rng = np.random.default_rng(seed)
        images, labels = zip(*(x.make(rng, self.size) for x in self.mix.draw(rng)), strict=True)
        stacks = (np.stack([one for clip in part for one in clip]) for part in (images, labels))
        pictures, masks = map(torch.from_numpy, stacks)
        return pictures, masks, torch.tensor([len(clip) for clip in images])


class FreshBatches:
    """Other processes make each batch ahead of its step. No view is seen twice."""

    def __init__(self, mix: Mix[Source], size: Size, loaders: int) -> None:
        self._batches, self._loaders = _SeededBatches(mix, size), loaders
        self._stream: Iterator[list[Tensor]] | None = None

    def __call__(self, rng: Generator) -> Batch:
        device = processes.device()
        if self._stream is None:
            cv2.setNumThreads(0)  # its thread pool would not survive the fork
            seeds, pinned = count(int(rng.integers(2**62))), device.type == "cuda"
            self._stream = iter(
                DataLoader(
                    self._batches, None, sampler=seeds, num_workers=self._loaders, pin_memory=pinned
                )
            )
        *parts, lengths = next(self._stream)
        images, labels = (part.to(device, non_blocking=True) for part in parts)
        return Batch(images.movedim(3, 1) / 255, None, labels[:, None], lengths.tolist())
