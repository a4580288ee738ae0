"""Tunes trained weights to one building, from a few dozen labelled frames."""

from copy import deepcopy
from pathlib import Path

from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from glassnet.errors import GlassError
from glassnet.training import processes
from glassnet.training.learner import Learner
from glassnet.training.loop import Method
from glassnet.training.losses import correction_loss
from glassnet.training.photos import Photo, find_photos
from glassnet.training.supply import Mix, cached_batch
from glassnet.training.views import photo_views
from glassnet.weights import Weights

LEAST_FRAMES, HELD_OUT_EVERY = 5, 5
VIEWS, MOST_VIEWS = 300, 4  # of all frames, and of each
BATCH, OWN = 9, 6  # frames in a step, and the user's among them
METHOD = Method(rate=1e-3, pretrained_rate=2e-6, decay=0.0)
# Rendered glass, on which the old answers are kept. Without it, a drive that shows no glass
# teaches that there is none anywhere.
REHEARSAL, REHEARSAL_WEIGHT = Path(__file__).parent / "rehearsal", 0.1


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
    network = learner.network.eval()
    original = deepcopy(network).to(processes.device()).requires_grad_(False)
    views = min(MOST_VIEWS, max(1, VIEWS // len(photos)))
    sources = [*photo_views(photos, views), *photo_views(find_photos(REHEARSAL), 2)]
    clips = learner.clips(sources, "views")
    own, rehearsed = clips[: views * len(photos)], clips[views * len(photos) :]
    own += own[: len(photos)] * (views - 2)  # so that half of the draws are whole pictures
    mix = Mix(own, [], rehearsed, BATCH, OWN / BATCH)

    def loss(rng: Generator) -> Tensor:
        images, frozen, labels, _ = cached_batch(mix, rng)
        new, old = (one.glance(images, frozen).float() for one in (network, original))
        drift = functional.smooth_l1_loss(new[OWN:], old[OWN:])
        return correction_loss(new[:OWN], old[:OWN], labels[:OWN]) + REHEARSAL_WEIGHT * drift

    learner.stage("tuning", learner.single_frame, loss, METHOD, steps)
    learner.save(out, start.card.licence, start.card.training | {"tuned_on": len(photos)})
