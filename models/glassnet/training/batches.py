"""Draws a random batch and gives its loss, for each stage of training."""

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from glassnet.networks.build import Network
from glassnet.networks.cagnet import CAGNet
from glassnet.networks.mvgd import Frame, MVGDNet
from glassnet.networks.precision import full_precision
from glassnet.networks.raft import Raft
from glassnet.training import losses, processes
from glassnet.training.clips import Clip, as_batch, read_clips
from glassnet.training.flow_pairs import FlowPairs

PHOTO_SHARE = 0.3  # of single frames; renders are the rest
GLASS_SHARE = 0.6  # of photos are drawn from those with glass; the rest from all


def flow_loss(raft: Raft, pairs: FlowPairs, batch: int, rng: Generator) -> Tensor:
    firsts, seconds, flows = zip(*(pairs.draw(rng) for _ in range(batch)), strict=True)
    truth = torch.from_numpy(np.stack(flows)).permute(0, 3, 1, 2).to(processes.device())
    gain = torch.rand(batch, 1, 1, 1) + 0.4
    pictures = ((as_batch(list(x)).contiguous() * gain).to(truth) for x in (firsts, seconds))
    noisy = [x + 0.02 * rng.random() * torch.randn_like(x) for x in pictures]
    with full_precision():
        first, second = map(raft.encode, noisy)
        correlation = raft.correlate(first, second)
        updates = [raft.upsample(*update) for update in raft.refine(first, correlation)]
    return losses.sequence_loss(updates, truth) + losses.matching_loss(correlation, truth)


def still_loss(network: Network, images: Tensor, frozen: Tensor, labels: Tensor) -> Tensor:
    if isinstance(network, CAGNet):
        return losses.outline_loss(network(images, frozen), labels, network.parameters())
    return losses.mask_loss(network.glance(images, frozen), labels)


def read_mirrored(clips: list[Clip], rng: Generator) -> list[Tensor]:
    return read_clips(clips, [rng.random() < 0.5 for _ in clips], processes.device())


class MaskBatches:
    """Draws mixed batches of photos and renders, and gives their losses."""

    def __init__(self, network: Network, photos: list[Clip], renders: list[Clip]) -> None:
        self.network, self.photos, self.renders = network, photos, renders
        self.glass_photos = [clip for clip in photos if clip.has_glass] or photos

    def coarse_loss(self, batch: int, rng: Generator) -> Tensor:
        return still_loss(self.network, *read_mirrored(self._draw(batch, PHOTO_SHARE, rng), rng))

    def triplet_loss(self, batch: int, rng: Generator) -> Tensor:
        """A photo is a triplet from a camera that stands still."""
        assert isinstance(self.network, MVGDNet)
        clips = self._draw(batch, 0.5, rng)
        images, frozen, labels = read_mirrored(clips, rng)
        lengths = torch.tensor([clip.length for clip in clips])
        rows = [lengths.cumsum(0) - lengths + (lengths - 1).clamp(max=age) for age in range(3)]
        with torch.set_grad_enabled(self.network.encoder.training):
            pyramid, memory, coarse = self.network.encode(images, frozen)
        frames = [
            Frame([maps[row] for maps in pyramid], [maps[row] for maps in memory], coarse[row])
            for row in rows
        ]
        # Some photos borrow another clip's flow, or motion would give renders away.
        borrows = (lengths == 1) & (torch.rand(batch) < 0.7)
        source = torch.where(borrows, torch.arange(batch).flip(0), torch.arange(batch))
        flows = self.network.flows([images[row[source]] for row in rows])
        return losses.triplet_loss(
            self.network.triplet(frames, flows), [labels[row] for row in rows]
        )

    def _draw(self, batch: int, share: float, rng: Generator) -> list[Clip]:
        count = round(batch * share)
        pools = [
            self.glass_photos if rng.random() < GLASS_SHARE else self.photos for _ in range(count)
        ]
        return [pool[rng.integers(len(pool))] for pool in pools + [self.renders] * (batch - count)]
