"""Augmented training clips, cached on disk with the frozen encoder's features."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor
from tqdm import tqdm

from glassnet.files import atomic
from glassnet.networks.mvgd import MVGDNet
from glassnet.pictures import Image
from glassnet.training.augment import degrade, reframe
from glassnet.training.photos import GLASS, Photo
from glassnet.training.scenes.layers import Layers, Look
from glassnet.training.scenes.store import Shot

Frames = tuple[list[Image], list[Image]]  # pictures and their masks


def as_batch(images: list[Image]) -> Tensor:
    return torch.from_numpy(np.stack(images)).permute(0, 3, 1, 2) / 255


@dataclass(frozen=True)
class Clip:
    """One augmented view of a photo, a rendered still or a rendered triplet."""

    path: Path
    length: int
    has_glass: bool

    @classmethod
    def open(cls, path: Path) -> "Clip":
        with safe_open(path, "pt") as file:
            labels = file.get_tensor("labels")
        return cls(path, len(labels), bool((labels == GLASS).any()))

    def read(self, frames: slice, mirror: bool) -> list[Tensor]:
        """Pictures, frozen features and labels, channels last.

        Mirrored features are close to those of the mirrored picture, and cost nothing.
        """
        with safe_open(self.path, "pt") as file:
            parts = [file.get_slice(name)[frames] for name in ("images", "frozen", "labels")]
        return [part.flip(2) for part in parts] if mirror else parts


class ClipCache:
    """Makes each view once. Its name covers its source and the encoder, so runs can share it."""

    def __init__(self, folder: Path, network: MVGDNet) -> None:
        self.folder, self.network = folder, network
        self.size = network.config.size

    def photos(self, photos: list[Photo], views: int) -> list[Clip]:
        """The first view of a photo is the whole of it, as it is."""

        def make(photo: Photo, view: int) -> Clip:
            def frames(rng: Generator) -> Frames:
                image, mask = photo.read()
                images, masks = reframe(rng, [image], [mask], self.size, 0.45 if view else 1.0)
                return degrade(rng, images) if view else images, masks

            return self._clip([photo.image_path, photo.mask_path], view, frames)

        jobs = [(photo, view) for view in range(views) for photo in photos]
        return [make(*job) for job in tqdm(jobs, "photo features", mininterval=2)]

    def shots(self, shots: list[Shot], views: int) -> list[Clip]:
        """Each view of a render has its own kind of glass. A drive is cut into triplets."""

        def make(shot: Shot, start: int, view: int) -> Clip:
            indices = range(start, min(start + 3, len(shot.views)))

            def frames(rng: Generator) -> Frames:
                layers = [Layers.load(shot.layers_path(index)) for index in indices]
                look = Look.draw(rng, layers[-1])
                pictures, masks = (
                    [look.develop(one) for one in layers],
                    [one.mask for one in layers],
                )
                pictures, masks = reframe(rng, pictures, masks, self.size, 0.75)
                return degrade(rng, pictures), masks

            return self._clip([shot.image_path(start)], view, frames)

        jobs = [
            (shot, start, view)
            for view in range(views)
            for shot in shots
            for start in range(0, max(1, len(shot.views) - 2), 3)
        ]
        return [make(*job) for job in tqdm(jobs, "render features", mininterval=2)]

    def _clip(self, sources: list[Path], view: int, frames: Callable[[Generator], Frames]) -> Clip:
        encoder = self.network.config.encoder.model_dump_json(include={"name", "size", "taps"})
        digest = hashlib.sha256(f"{encoder}{self.size}{view}".encode())
        for source in sources:
            digest.update(source.read_bytes())
        path = self.folder / f"{digest.hexdigest()[:24]}.safetensors"
        if not path.exists():
            images, masks = frames(np.random.default_rng(list(digest.digest())))
            with torch.no_grad():
                frozen = self.network.encoder.frozen_features(as_batch(images))
            tensors = {
                "images": torch.from_numpy(np.stack(images)),
                "frozen": frozen.permute(0, 2, 3, 1).half().contiguous(),
                "labels": torch.from_numpy(np.stack(masks))[..., None],
            }
            with atomic(path) as partial:
                save_file(tensors, partial)
        return Clip.open(path)
