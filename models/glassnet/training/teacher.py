"""Distillation: a student sees its teacher's views, with the teacher's opinion in the labels."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator

from glassnet.networks.blocks import rescale
from glassnet.networks.stored import load_network
from glassnet.pictures import resize
from glassnet.training.augment import resize_labels
from glassnet.training.clips import Clip, ClipCache, read_clips
from glassnet.training.masks import GLASS, IGNORE
from glassnet.training.views import Frames, Size, Source
from glassnet.weights import Weights

TEACHER_SHARE = 0.4  # of a known label; an ignored pixel takes the teacher's word alone


class Teacher:
    """Shares the cache that it was trained from, so its encoder need not run again."""

    def __init__(self, weights: Weights, folder: Path) -> None:
        self._network, self._identity = load_network(weights), weights.checksum()
        self._cache = ClipCache(folder, self._network)

    def relabel(self, sources: Iterable[Source], what: str) -> Iterator[Source]:
        for clip in self._cache.clips(sources, f"teacher's {what}"):
            yield Source([clip.path], self._identity, partial(self._view, clip))

    @torch.no_grad()
    def _view(self, clip: Clip, _: Generator, size: Size) -> Frames:
        images, frozen, labels = read_clips([clip], [False])
        logits = self._network.glance(images, frozen)
        opinions = GLASS * rescale(logits, size[::-1])[:, 0].sigmoid().numpy()
        softened = []
        for opinion, label in zip(opinions, labels[:, 0].numpy(), strict=True):
            known = resize_labels(label, size)
            share = np.where(known == IGNORE, 1, TEACHER_SHARE)
            mixed = np.rint(share * opinion + (1 - share) * known).astype(np.uint8)
            softened.append(mixed - (mixed == IGNORE))
        pictures = (255 * images).round().byte().movedim(1, 3).contiguous().numpy()
        return [resize(picture, size) for picture in pictures], softened
