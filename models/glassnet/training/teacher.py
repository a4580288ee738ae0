"""Distillation: a student sees its teacher's views, with the teacher's opinion in the labels."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from tqdm import tqdm

from glassnet.files import atomic
from glassnet.networks.blocks import rescale
from glassnet.networks.stored import load_network
from glassnet.pictures import Image, Size, resize, write_picture
from glassnet.training.augment import resize_labels
from glassnet.training.clips import Clip, ClipCache, read_clips
from glassnet.training.masks import GLASS, IGNORE
from glassnet.training.views import Frames, Source
from glassnet.weights import Weights

TEACHER_SHARE = 0.4  # of a known label; an ignored pixel takes the teacher's word alone


class Teacher:
    """Shares the cache that it was trained from, so its encoder need not run again.

    Its labels are stored apart, so a better teacher costs the student no new features either.
    """

    def __init__(self, weights: Weights, folder: Path) -> None:
        self._network, self._identity = load_network(weights), weights.checksum()[:16]
        self._cache = ClipCache(folder, self._network.to(memory_format=torch.channels_last))

    def lessons(self, sources: Iterable[Source], student: ClipCache, what: str) -> list[Clip]:
        own = self._cache.clips(sources, f"teacher's {what}")
        pairs = zip(own, student.clips(map(resized, own), what), strict=True)
        return [self._taught(*pair) for pair in tqdm(pairs, "teaching", len(own), mininterval=2)]

    def _taught(self, own: Clip, students: Clip) -> Clip:
        path = students.path.with_suffix(f".{self._identity}.png")
        if not path.exists():
            with atomic(path) as partial:
                write_picture(partial, self._labels(own, students.stored(False)[1].numpy()))
        return replace(students, other_labels=path)

    @torch.no_grad()
    def _labels(self, own: Clip, known: Image) -> Image:
        logits = self._network.glance(*read_clips([own], [False])[:2])
        opinions = GLASS * rescale(logits, known.shape[1:])[:, 0].sigmoid().numpy()
        share = np.where(known == IGNORE, 1, TEACHER_SHARE)
        mixed = np.rint(share * opinions + (1 - share) * known).astype(np.uint8)
        return np.vstack(mixed - (mixed == IGNORE))


def resized(clip: Clip) -> Source:
    return Source([clip.path], "resized", partial(_resized_view, clip))


def _resized_view(clip: Clip, _: Generator, size: Size) -> Frames:
    bgr, labels = (part.numpy() for part in clip.stored(False)[:2])
    return [resize(one, size)[..., ::-1] for one in bgr], [resize_labels(x, size) for x in labels]
