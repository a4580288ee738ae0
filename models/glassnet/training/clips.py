"""Views cached on disk with the frozen encoder's features."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor
from tqdm import tqdm

from glassnet.files import atomic
from glassnet.networks.build import Network
from glassnet.pictures import Image
from glassnet.training import processes
from glassnet.training.features import FrozenFeatures
from glassnet.training.masks import GLASS
from glassnet.training.views import Source


def as_batch(images: list[Image]) -> Tensor:
    return torch.from_numpy(np.stack(images)).permute(0, 3, 1, 2) / 255


@dataclass(frozen=True)
class Clip:
    """One view of a photo, a rendered frame or a rendered triplet."""

    path: Path
    length: int
    has_glass: bool

    @classmethod
    def open(cls, path: Path) -> "Clip":
        with safe_open(path, "pt") as file:
            length, has_glass = file.get_tensor("summary").tolist()
        return cls(path, length, bool(has_glass))

    @staticmethod
    def save(path: Path, images: list[Image], frozen: Tensor, labels: list[Image]) -> None:
        """Frames are stacked in one JPEG and one PNG, and features are rounded to 8 bits."""
        scale = frozen.abs().amax((1, 2), keepdim=True).clamp(min=1e-6) / 127
        tensors = {
            "images": torch.from_numpy(cv2.imencode(".jpg", np.vstack(images)[..., ::-1])[1]),
            "labels": torch.from_numpy(cv2.imencode(".png", np.vstack(labels))[1]),
            "frozen": (frozen / scale).round().to(torch.int8).contiguous(),
            "scale": scale.contiguous(),
            "summary": torch.tensor([len(images), int(np.max(labels) > 0.9 * GLASS)]),
        }
        with atomic(path) as partial:
            save_file(tensors, partial)

    def stored(self, mirror: bool) -> list[Tensor]:
        """BGR pictures, labels, 8-bit features and their scales, channels last.

        Mirrored features are close to those of the mirrored picture, and cost nothing.
        """
        file = load_file(self.path)
        images, labels = (
            torch.from_numpy(cv2.imdecode(file[name].numpy(), cv2.IMREAD_UNCHANGED))
            for name in ("images", "labels")
        )
        parts = [
            images.unflatten(0, (self.length, -1)),
            labels.unflatten(0, (self.length, -1)),
            file["frozen"],
            file["scale"],
        ]
        return [part.flip(2) if mirror else part for part in parts]


def read_clips(
    clips: list[Clip], mirrors: list[bool], device: torch.device | None = None
) -> list[Tensor]:
    """One batch of all their frames: pictures in 0-1, frozen features and labels."""
    stored = map(Clip.stored, clips, mirrors)
    images, labels, frozen, scale = (torch.cat(x).to(device) for x in zip(*stored, strict=True))
    features = frozen.float().mul_(scale)
    return [images.flip(3).movedim(3, 1) / 255, features.movedim(3, 1), labels[:, None]]


class ClipCache:
    """Makes each view once. Its name covers its source and the encoder, so runs can share it."""

    def __init__(self, folder: Path, network: Network) -> None:
        self._folder, self._features = folder, FrozenFeatures(network)
        self._size = network.config.size

    def clips(self, sources: Iterable[Source], what: str) -> list[Clip]:
        listed = list(sources)
        # Each process starts elsewhere, and finds the others' views made when it gets to them.
        order = np.roll(range(len(listed)), len(listed) * processes.rank() // processes.count())
        made = {index: self._clip(listed[index]) for index in tqdm(order, what, mininterval=2)}
        return [made[index] for index in range(len(listed))]

    def _clip(self, source: Source) -> Clip:
        digest = hashlib.sha256(f"{self._features.identity}{self._size}{source.variant}".encode())
        for file in source.files:
            digest.update(file.read_bytes())
        path = self._folder / f"{digest.hexdigest()[:24]}.clip"
        if not path.exists():
            images, labels = source.make(np.random.default_rng(list(digest.digest())), self._size)
            Clip.save(path, images, torch.cat([self._features(one) for one in images]), labels)
        return Clip.open(path)
