"""The shipped models' recipe: RAFT, the coarse mask, its encoder, then the whole network.

CAGNet has only the second and third stages.
"""

import math
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from numpy.random import Generator
from torch import Tensor

from glassnet.networks.mvgd import MVGDNet
from glassnet.networks.raft import Raft
from glassnet.training.batches import flow_loss, still_loss, triplet_loss
from glassnet.training.features import blocks_in_int8
from glassnet.training.flow_pairs import FlowPairs
from glassnet.training.learner import Learner
from glassnet.training.loop import Method
from glassnet.training.masks import GLASS
from glassnet.training.photos import Photo
from glassnet.training.recipe import Recipe
from glassnet.training.rounding import rounded_products
from glassnet.training.scenes.store import Shot
from glassnet.training.supply import Batch, FreshBatches, Mix, cached_batch
from glassnet.training.teacher import Teacher
from glassnet.training.views import Source, photo_views, render_views
from glassnet.weights import Weights

FOR_FLOW, FOR_MASKS = Method(decay=1e-4), Method()
FOR_ADAPTERS = Method(rate=3e-4, pretrained_rate=2e-4)
FOR_WHOLE_ENCODERS = Method(rate=5e-4, pretrained_rate=1e-4)
COARSE_PHOTO_SHARE, PHOTO_SHARE = 0.3, 0.5  # of a batch; renders are the rest
ROUNDED_SHARE = 0.5  # of the steps that tune an encoder, so that it suits a CPU and a GPU alike

Supply = Callable[[Generator], Batch]


@dataclass(frozen=True)
class Corpus:
    photos: list[Photo]
    shots: list[Shot]
    teacher: Weights | None = None


class Trainer:
    def __init__(self, learner: Learner, recipe: Recipe, corpus: Corpus) -> None:
        self.learner, self.recipe, self.corpus = learner, recipe, corpus

    def run(self, out: Path, licence: str) -> None:
        network, recipe = self.learner.network, self.recipe
        if isinstance(network, MVGDNet) and recipe.flow_steps:
            self.train_flow(network.raft)
        if recipe.head_steps:
            self.train_head()
        if recipe.coarse_steps:
            self.train_coarse()
        if recipe.encoder_steps:
            self.train_encoder()
        if isinstance(network, MVGDNet) and recipe.triplet_steps:
            self.train_triplets(network)
        frames = sum(len(shot.views) for shot in self.corpus.shots)
        data = {"photos": len(set(self.corpus.photos)), "rendered_frames": frames}
        self.learner.save(out, licence, recipe.model_dump() | data)

    def train_flow(self, raft: Raft) -> None:
        pairs = FlowPairs(self.corpus.photos, self.corpus.shots, raft.config.size)
        loss = partial(flow_loss, raft, pairs, self.recipe.batch)
        self.learner.stage("flow", raft, loss, FOR_FLOW, self.recipe.flow_steps)

    def train_head(self) -> None:
        with self.learner.encoder_kept():
            self._train_stills("head", FOR_MASKS, self.recipe.head_steps)

    def train_coarse(self) -> None:
        with self.learner.partly_undone(self.recipe.kept_percent / 100):
            self._train_stills("coarse", FOR_MASKS, self.recipe.coarse_steps)

    def train_encoder(self) -> None:
        learner, recipe = self.learner, self.recipe
        method = FOR_WHOLE_ENCODERS if learner.network.config.bundles_encoder else FOR_ADAPTERS
        with (
            learner.thawed(recipe.encoder_blocks),
            learner.partly_undone(recipe.kept_percent / 100),
            blocks_in_int8(learner.network, -recipe.encoder_blocks) as is_rounded,
        ):
            imitated = 0.0 if is_rounded else ROUNDED_SHARE
            self._train_stills("encoder", method, recipe.encoder_steps, imitated)

    def train_triplets(self, network: MVGDNet) -> None:
        triplets = list(render_views(self.corpus.shots, 3, 1))
        if not self.recipe.loaders:
            triplets = triplets[:: math.ceil(len(triplets) / self.recipe.triplets)]
        supply = self._supply(triplets, self.recipe.batch, PHOTO_SHARE)
        network.raft.eval()
        if network.config.refine_coarse:  # far fewer triplets than frames would only harm it
            self.learner.single_frame.eval()

        def loss(rng: Generator) -> Tensor:
            return triplet_loss(network, self.learner.with_features(supply(rng)))

        self.learner.stage("triplet", network, loss, FOR_MASKS, self.recipe.triplet_steps)

    def _train_stills(self, stage: str, method: Method, steps: int, rounded: float = 0.0) -> None:
        """The share `rounded` of the steps imitates the CPU engine."""
        learner, tunes_encoder = self.learner, stage == "encoder"
        frames = list(render_views(self.corpus.shots, 1, self.recipe.render_views))
        share = PHOTO_SHARE if tunes_encoder else COARSE_PHOTO_SHARE
        supply = self._supply(frames, 2 * self.recipe.batch, share)

        def loss(rng: Generator) -> Tensor:
            batch = supply(rng)
            frozen = None if tunes_encoder else learner.with_features(batch).frozen
            rounds = rounded and rng.random() < rounded
            with rounded_products(learner.network) if rounds else nullcontext():
                return still_loss(learner.network, batch.images, frozen, batch.labels)

        learner.stage(stage, learner.single_frame, loss, method, steps)

    def _supply(self, renders: list[Source], size: int, photo_share: float) -> Supply:
        teacher, student = self._teacher, self.learner.network
        viewer = teacher.network if teacher else student
        photos = list(photo_views(self.corpus.photos, self.recipe.photo_views))
        supply: Supply
        if self.recipe.loaders:
            with_glass = list(photo_views(self._glass_photos, self.recipe.photo_views))
            mix = Mix(photos, with_glass, renders, size, photo_share)
            supply = FreshBatches(mix, viewer.config.size, self.recipe.loaders)
        else:
            clips = self.learner.clips(photos + renders, "views", viewer)
            real, rendered = clips[: len(photos)], clips[len(photos) :]
            glazed = [clip for clip in real if clip.has_glass]
            supply = partial(cached_batch, Mix(real, glazed, rendered, size, photo_share))
        if not teacher:
            return supply
        taught = round(size * photo_share)
        return lambda rng: teacher.lesson(supply(rng), student.config.size, taught)

    @cached_property
    def _teacher(self) -> Teacher | None:
        return Teacher(self.corpus.teacher) if self.corpus.teacher else None

    @cached_property
    def _glass_photos(self) -> list[Photo]:
        glazed = {photo: GLASS in photo.labels() for photo in set(self.corpus.photos)}
        return [photo for photo in self.corpus.photos if glazed[photo]]
