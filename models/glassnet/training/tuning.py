"""Tunes trained weights to one building, from a few dozen labelled frames."""

from pathlib import Path

from numpy.random import Generator
from torch import Tensor

from glassnet.errors import GlassError
from glassnet.training.batches import still_loss
from glassnet.training.learner import Learner
from glassnet.training.loop import Method
from glassnet.training.photos import Photo
from glassnet.training.supply import Mix, cached_batch
from glassnet.training.views import photo_views
from glassnet.weights import Weights

LEAST_FRAMES, HELD_OUT_EVERY = 5, 5
VIEWS, MOST_VIEWS, BATCH = 300, 12, 8  # views of all frames, and of each
GENTLE = Method(rate=2e-4, pretrained_rate=2e-6, decay=0.0)


def split(photos: list[Photo]) -> tuple[list[Photo], list[Photo]]:
    """Frames to tune on, and every fifth to score on."""
    if len(photos) < LEAST_FRAMES:
        raise GlassError(
            f"tuning needs at least {LEAST_FRAMES} frames, and there are {len(photos)}"
        )
    held_out = photos[HELD_OUT_EVERY // 2 :: HELD_OUT_EVERY]
    return [photo for photo in photos if photo not in held_out], held_out


def tune(start: Weights, photos: list[Photo], steps: int, work: Path, out: Path) -> None:
    """Only the single-frame part moves, and its norms keep the statistics of the wider world."""
    learner = Learner(start.card.config, 0, work, start)
    clips = learner.clips(
        photo_views(photos, min(MOST_VIEWS, max(1, VIEWS // len(photos)))), "views"
    )
    learner.network.eval()

    def loss(rng: Generator) -> Tensor:
        return still_loss(learner.network, *cached_batch(Mix(clips, [], [], BATCH, 1), rng)[:3])

    learner.stage("tuning", learner.single_frame, loss, GENTLE, steps)
    learner.save(out, start.card.licence, start.card.training | {"tuned_on": len(photos)})
