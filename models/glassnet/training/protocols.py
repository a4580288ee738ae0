"""Training as the papers do it: one stage, on one data set, with no augmentation."""

import math
from dataclasses import dataclass
from pathlib import Path

from numpy.random import Generator
from torch import Tensor

from glassnet.networks.mvgd import MVGDNet
from glassnet.training import losses, processes
from glassnet.training.batches import still_loss
from glassnet.training.clips import Clip, read_clips
from glassnet.training.learner import Learner
from glassnet.training.loop import Method
from glassnet.training.photos import Photo
from glassnet.training.views import plain_views


def poly(step: int, steps: int) -> float:
    return 0.01 + 0.99 * (1 - step / steps) ** 0.9


@dataclass(frozen=True)
class Protocol:
    method: Method
    epochs: int


CAGNET = Protocol(Method(1e-4, 1e-4, 1e-4, poly, muon=False), epochs=200)
# Its paper names no optimiser, so these are the rates and epochs of VGSD-D's own baseline.
MVGD_NET = Protocol(Method(5e-4, 5e-5, 5e-4, muon=False), epochs=15)


def train_as_published(
    learner: Learner, videos: list[list[Photo]], batch: int, epochs: int, out: Path, licence: str
) -> None:
    """0 `epochs` means the paper's. A video's first frames stand in for their own history."""
    network, photos = learner.network, [photo for video in videos for photo in video]
    clips = dict(zip(photos, learner.clips(plain_views(photos), "frames"), strict=True))
    triplets = [
        [clips[video[max(0, index - age)]] for age in (2, 1, 0)]
        for video in videos
        for index in range(len(video))
    ]

    def read(frames: tuple[Clip, ...]) -> list[Tensor]:
        return read_clips(list(frames), [False] * len(frames), processes.device())

    def loss(rng: Generator) -> Tensor:
        chosen = rng.choice(len(triplets), min(batch, len(triplets)), replace=False)
        ages = list(zip(*(triplets[index] for index in chosen), strict=True))
        if not isinstance(network, MVGDNet):
            return still_loss(network, *read(ages[-1]))
        images, frozen, labels = zip(*map(read, ages), strict=True)
        frames = list(map(network.encode, images, frozen))
        return losses.triplet_loss(network.triplet(frames, network.flows(images)), labels)

    protocol = CAGNET
    if isinstance(network, MVGDNet):
        protocol = MVGD_NET
        network.raft.eval()
    epochs = epochs or protocol.epochs
    steps = math.ceil(epochs * len(photos) / (batch * processes.count()))
    learner.stage("published", network, loss, protocol.method, steps)
    learner.save(out, licence, {"epochs": epochs, "batch": batch, "photos": len(photos)})
