"""The loss of one batch, for each stage of training."""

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
from glassnet.training.clips import as_batch
from glassnet.training.flow_pairs import FlowPairs
from glassnet.training.supply import Batch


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


def still_loss(network: Network, images: Tensor, frozen: Tensor | None, labels: Tensor) -> Tensor:
    if isinstance(network, CAGNet):
        own = (value for name, value in network.named_parameters() if ".frozen." not in name)
        return losses.outline_loss(network(images, frozen), labels, own)
    return losses.mask_loss(network.glance(images, frozen), labels)


def triplet_loss(network: MVGDNet, batch: Batch) -> Tensor:
    """A photo is a triplet from a camera that stands still."""
    lengths = torch.tensor(batch.lengths)
    rows = [lengths.cumsum(0) - lengths + (lengths - 1).clamp(max=age) for age in range(3)]
    with torch.set_grad_enabled(network.encoder.training):
        pyramid, memory, coarse = network.encode(batch.images, batch.frozen)
    frames = [
        Frame([maps[row] for maps in pyramid], [maps[row] for maps in memory], coarse[row])
        for row in rows
    ]
    # Some photos borrow another clip's flow, or motion would give renders away.
    borrows, own = (lengths == 1) & (torch.rand(len(lengths)) < 0.7), torch.arange(len(lengths))
    source = torch.where(borrows, own.flip(0), own)
    flows = network.flows([batch.images[row[source]] for row in rows])
    return losses.triplet_loss(network.triplet(frames, flows), [batch.labels[row] for row in rows])
