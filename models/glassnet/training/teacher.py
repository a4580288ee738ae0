"""Distillation: a student sees its teacher's views, with the teacher's opinion in the labels."""

import torch
from torch.nn import functional

from glassnet.networks.blocks import rescale
from glassnet.networks.stored import load_network
from glassnet.pictures import Size
from glassnet.training import processes
from glassnet.training.masks import GLASS, IGNORE
from glassnet.training.supply import Batch
from glassnet.weights import Weights

TEACHER_SHARE = 0.4  # of a known label; an ignored pixel takes the teacher's word alone


class Teacher:
    def __init__(self, weights: Weights) -> None:
        self.network = load_network(weights).to(processes.device())
        self.network.to(memory_format=torch.channels_last)

    @torch.no_grad()
    def lesson(self, batch: Batch, size: Size, photos: int) -> Batch:
        """A batch at the teacher's size becomes one at the student's.

        Its first frames are photos. The rest are renders, whose labels are exact and stay.
        """
        shape, frozen = size[::-1], None if batch.frozen is None else batch.frozen[:photos]
        logits = self.network.glance(batch.images[:photos], frozen)
        labels = functional.interpolate(batch.labels, shape, mode="nearest-exact")
        known = labels[:photos].float()
        share = torch.where(known == IGNORE, 1, TEACHER_SHARE)
        mixed = known.lerp(GLASS * rescale(logits.float(), shape).sigmoid(), share).round()
        labels[:photos] = torch.where(mixed == IGNORE, IGNORE - 1, mixed)
        return Batch(rescale(batch.images, shape), None, labels, batch.lengths)
