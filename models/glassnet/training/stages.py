"""Trains a model: RAFT, then the coarse mask, then the whole network.

CAGNet has only the second stage.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import torch
from numpy.random import Generator
from torch import Tensor, nn

from glassnet.config import Config
from glassnet.networks.build import build_network
from glassnet.networks.encoders import Backbone
from glassnet.networks.mvgd import MVGDNet
from glassnet.networks.raft import Raft
from glassnet.networks.stored import state_of, stored_tensors, trained_state
from glassnet.training.batches import MaskBatches, flow_loss
from glassnet.training.clips import Clip, ClipCache
from glassnet.training.flow_pairs import FlowPairs
from glassnet.training.loop import optimise
from glassnet.training.photos import Photo
from glassnet.training.recipe import Recipe
from glassnet.training.scenes.store import Shot
from glassnet.training.teacher import Teacher
from glassnet.training.views import Source, photo_views, render_views
from glassnet.weights import Card, Weights

SCRATCH_RATE, PRETRAINED_RATE = 3e-3, 2e-5
FLOW_DECAY, MASK_DECAY = 1e-4, 0.05


@dataclass(frozen=True)
class Corpus:
    photos: list[Photo]
    shots: list[Shot]
    teacher: Weights | None = None


class Trainer:
    """Checkpoints and cached views go in `work`, so that a killed run resumes."""

    def __init__(self, config: Config, recipe: Recipe, corpus: Corpus, work: Path) -> None:
        for photo in corpus.photos:
            photo.read()  # name a bad file now, not hours in
        self.recipe, self.corpus, self.work = recipe, corpus, work
        torch.manual_seed(recipe.seed)
        self.network = build_network(config, pretrained=True)
        self.network.to(memory_format=torch.channels_last)
        self.single_frame: nn.Module = self.network
        if isinstance(network := self.network, MVGDNet):
            # With AVX-512, oneDNN corrupts the heap on the channels-last gradient of a strided
            # 1x1 convolution that is as narrow as RAFT's.
            network.raft.to(memory_format=torch.contiguous_format)
            self.single_frame = nn.ModuleList([network.encoder, network.coarse_decoder])
        self._cache = ClipCache(work / "clips", self.network)

    def start_from(self, weights: Weights) -> None:
        """Take every trained tensor that has the same name and shape here."""
        own = trained_state(self.network)
        for name, value in state_of(weights).items():
            if name in own and own[name].shape == value.shape:
                own[name].copy_(value)

    def run(self, out: Path, licence: str) -> None:
        network = self.network
        if isinstance(network, MVGDNet) and self.recipe.flow_steps:
            self.train_flow(network.raft)
        if self.recipe.coarse_steps:
            self.train_coarse()
        if isinstance(network, MVGDNet):
            self.train_triplets(network)
        frames = sum(len(shot.views) for shot in self.corpus.shots)
        training = self.recipe.model_dump() | {
            "photos": len(self.corpus.photos),
            "rendered_frames": frames,
        }
        card = Card(config=self.network.config, licence=licence, training=training)
        Weights(out, card, stored_tensors(self.network)).save()

    def train_flow(self, raft: Raft) -> None:
        pairs = FlowPairs(self.corpus.photos, self.corpus.shots, raft.config.size)
        loss = partial(flow_loss, raft, pairs, self.recipe.batch)
        self._stage("flow", raft, loss, self._rates(raft), FLOW_DECAY, self.recipe.flow_steps)

    def train_coarse(self) -> None:
        frames = render_views(self.corpus.shots, 1, self.recipe.render_views)
        batches = MaskBatches(self.network, self._photo_clips, self._clips(frames, "frames"))
        loss = partial(batches.coarse_loss, 2 * self.recipe.batch)
        rates = self._rates(self.single_frame)
        self._stage("coarse", self.single_frame, loss, rates, MASK_DECAY, self.recipe.coarse_steps)

    def train_triplets(self, network: MVGDNet) -> None:
        triplets = list(render_views(self.corpus.shots, 3, 1))
        spread = triplets[:: math.ceil(len(triplets) / self.recipe.triplets)]
        batches = MaskBatches(self.network, self._photo_clips, self._clips(spread, "triplets"))
        loss = partial(batches.triplet_loss, self.recipe.batch)
        rates = self._rates(self.network)
        network.raft.eval()
        if network.config.refine_coarse:  # far fewer triplets than frames would only harm it
            self.single_frame.eval()
        self._stage("triplet", self.network, loss, rates, MASK_DECAY, self.recipe.triplet_steps)

    @cached_property
    def _photo_clips(self) -> list[Clip]:
        return self._clips(photo_views(self.corpus.photos, self.recipe.photo_views), "photos")

    def _clips(self, sources: Iterable[Source], what: str) -> list[Clip]:
        if self.corpus.teacher:
            sources = Teacher(self.corpus.teacher, self.work / "clips").relabel(sources, what)
        return self._cache.clips(sources, what)

    def _rates(self, module: nn.Module) -> dict[nn.Parameter, float]:
        """Peak learning rates. Pretrained backbones move slowly."""
        loaded = (
            part for part in module.modules() if isinstance(part, Backbone) and part.has_weights
        )
        slow = {value for backbone in loaded for value in backbone.parameters()}
        trained = (value for value in module.parameters() if value.requires_grad)
        return {value: PRETRAINED_RATE if value in slow else SCRATCH_RATE for value in trained}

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
