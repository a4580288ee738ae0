"""The shipped models' recipe: RAFT, then the coarse mask, then the whole network.

CAGNet has only the second stage.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from glassnet.networks.mvgd import MVGDNet
from glassnet.networks.raft import Raft
from glassnet.training.batches import MaskBatches, flow_loss
from glassnet.training.clips import Clip
from glassnet.training.flow_pairs import FlowPairs
from glassnet.training.learner import Learner
from glassnet.training.loop import Method
from glassnet.training.photos import Photo
from glassnet.training.recipe import Recipe
from glassnet.training.scenes.store import Shot
from glassnet.training.teacher import Teacher
from glassnet.training.views import Source, photo_views, render_views
from glassnet.weights import Weights

FOR_FLOW, FOR_MASKS = Method(decay=1e-4), Method()


@dataclass(frozen=True)
class Corpus:
    photos: list[Photo]
    shots: list[Shot]
    teacher: Weights | None = None


class Trainer:
    def __init__(self, learner: Learner, recipe: Recipe, corpus: Corpus) -> None:
        self.learner, self.recipe, self.corpus = learner, recipe, corpus

    def run(self, out: Path, licence: str) -> None:
        network = self.learner.network
        if isinstance(network, MVGDNet) and self.recipe.flow_steps:
            self.train_flow(network.raft)
        if self.recipe.coarse_steps:
            self.train_coarse()
        if isinstance(network, MVGDNet):
            self.train_triplets(network)
        frames = sum(len(shot.views) for shot in self.corpus.shots)
        data = {"photos": len(set(self.corpus.photos)), "rendered_frames": frames}
        self.learner.save(out, licence, self.recipe.model_dump() | data)

    def train_flow(self, raft: Raft) -> None:
        pairs = FlowPairs(self.corpus.photos, self.corpus.shots, raft.config.size)
        loss = partial(flow_loss, raft, pairs, self.recipe.batch)
        self.learner.stage("flow", raft, loss, FOR_FLOW, self.recipe.flow_steps)

    def train_coarse(self) -> None:
        learner, recipe = self.learner, self.recipe
        frames = render_views(self.corpus.shots, 1, recipe.render_views)
        batches = MaskBatches(learner.network, self._photo_clips, self._clips(frames, "frames"))
        loss = partial(batches.coarse_loss, 2 * recipe.batch)
        learner.stage("coarse", learner.single_frame, loss, FOR_MASKS, recipe.coarse_steps)

    def train_triplets(self, network: MVGDNet) -> None:
        triplets = list(render_views(self.corpus.shots, 3, 1))
        spread = triplets[:: math.ceil(len(triplets) / self.recipe.triplets)]
        batches = MaskBatches(network, self._photo_clips, self._clips(spread, "triplets"))
        loss = partial(batches.triplet_loss, self.recipe.batch)
        network.raft.eval()
        if network.config.refine_coarse:  # far fewer triplets than frames would only harm it
            self.learner.single_frame.eval()
        self.learner.stage("triplet", network, loss, FOR_MASKS, self.recipe.triplet_steps)

    @cached_property
    def _photo_clips(self) -> list[Clip]:
        return self._clips(photo_views(self.corpus.photos, self.recipe.photo_views), "photos")

    def _clips(self, sources: Iterable[Source], what: str) -> list[Clip]:
        if self.corpus.teacher:
            teacher = Teacher(self.corpus.teacher, self.learner.work / "clips")
            return teacher.lessons(sources, self.learner.cache, what)
        return self.learner.cache.clips(sources, what)
