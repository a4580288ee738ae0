"""Trains a model: RAFT, then the coarse mask, then the whole network."""

from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path

import torch
from numpy.random import Generator
from torch import Tensor, nn

from glassnet.config import MVGDConfig
from glassnet.networks.mvgd import MVGDNet
from glassnet.networks.stored import trained_state
from glassnet.training.batches import MaskBatches, flow_loss
from glassnet.training.clips import ClipCache
from glassnet.training.flow_pairs import FlowPairs
from glassnet.training.loop import optimise
from glassnet.training.photos import Photo
from glassnet.training.recipe import Recipe
from glassnet.training.scenes.store import Shot
from glassnet.weights import Card, Weights

SCRATCH_RATE, PRETRAINED_RATE = 1.5e-3, 2e-5
SETTLED_RATE = 6e-5  # for what the coarse stage has already trained
FLOW_DECAY, MASK_DECAY = 1e-4, 0.05


class Trainer:
    """Checkpoints and cached features go in `work`, so that a killed run resumes."""

    def __init__(
        self, config: MVGDConfig, recipe: Recipe, photos: list[Photo], shots: list[Shot], work: Path
    ) -> None:
        for photo in photos:
            photo.read()  # name a bad file now, not hours in
        self.recipe, self.photos, self.shots, self.work = recipe, photos, shots, work
        torch.manual_seed(recipe.seed)
        self.network = MVGDNet(config, pretrained=True)
        self.network.to(memory_format=torch.channels_last)
        # With AVX-512, oneDNN corrupts the heap on the channels-last gradient of a strided 1x1
        # convolution that is as narrow as RAFT's.
        self.network.raft.to(memory_format=torch.contiguous_format)
        self.single_frame = nn.ModuleList([self.network.encoder, self.network.coarse_decoder])

    def run(self, out: Path, licence: str) -> None:
        self.train_flow()
        self.train_coarse()
        self.train_triplets()
        frames = sum(len(shot.views) for shot in self.shots)
        training = self.recipe.model_dump() | {
            "photos": len(self.photos),
            "rendered_frames": frames,
        }
        card = Card(config=self.network.config, licence=licence, training=training)
        state = trained_state(self.network)
        Weights(out, card, {name: state[name].contiguous().numpy() for name in state}).save()

    def train_flow(self) -> None:
        raft = self.network.raft
        pairs = FlowPairs(self.photos, self.shots, raft.config.size)
        loss = partial(flow_loss, raft, pairs, self.recipe.batch)
        self._stage("flow", raft, loss, self._rates(raft), FLOW_DECAY, self.recipe.flow_steps)
        raft.eval().zero_grad()

    def train_coarse(self) -> None:
        loss = partial(self.batches.coarse_loss, 2 * self.recipe.batch)
        rates = self._rates(self.single_frame)
        self._stage("coarse", self.single_frame, loss, rates, MASK_DECAY, self.recipe.coarse_steps)

    def train_triplets(self) -> None:
        loss = partial(self.batches.triplet_loss, self.recipe.batch)
        rates = self._rates(self.network)
        if self.recipe.coarse_steps:
            rates |= self._rates(self.single_frame, SETTLED_RATE)
        self._stage("triplet", self.network, loss, rates, MASK_DECAY, self.recipe.triplet_steps)

    @cached_property
    def batches(self) -> MaskBatches:
        cache = ClipCache(self.work / "clips", self.network)
        photos = cache.photos(self.photos, self.recipe.photo_views)
        return MaskBatches(self.network, photos, cache.shots(self.shots, self.recipe.render_views))

    def _rates(self, module: nn.Module, rate: float = SCRATCH_RATE) -> dict[nn.Parameter, float]:
        """Peak learning rates. Pretrained backbones move slowly."""
        encoders = self.network.encoder, self.network.flow_encoder
        slow = {value for encoder in encoders for value in encoder.pretrained_parameters()}
        trained = (value for value in module.parameters() if value.requires_grad)
        return {value: PRETRAINED_RATE if value in slow else rate for value in trained}

    def _stage(
        self,
        name: str,
        module: nn.Module,
        loss: Callable[[Generator], Tensor],
        rates: dict[nn.Parameter, float],
        decay: float,
        steps: int,
    ) -> None:
        optimise(module, loss, rates, decay, steps, self.recipe.seed, self.work / f"{name}.pt")
