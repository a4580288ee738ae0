"""Scores a detector on labelled photos or on rendered shots."""

import heapq
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from tqdm import tqdm

from glassnet.networks.mvgd import MVGDNet
from glassnet.networks.stored import load_network
from glassnet.pictures import Image
from glassnet.runtime.detector import Detector
from glassnet.training.clips import as_batch
from glassnet.training.flow_pairs import rendered_pairs
from glassnet.training.metrics import Means, end_point_error, flicker, mask_scores
from glassnet.training.photos import Photo
from glassnet.training.scenes.layout import Opening
from glassnet.training.scenes.shots import View
from glassnet.training.scenes.silhouettes import paint
from glassnet.training.scenes.store import Shot
from glassnet.weights import Weights

WORST_KEPT = 24
DOORWAY_WITHIN_M, DOORWAY_MARKED, DOORWAY_LEAST_SHARE = 3.0, 0.2, 0.02


@dataclass(order=True)
class Case:
    wrong_share: float
    path: Path
    pictures: tuple[Image, Image, Image] = field(compare=False)  # the frame, its mask, its labels


class Evaluation:
    def __init__(self, detector: Detector) -> None:
        self._detector, self.means = detector, Means()
        self.worst: list[Case] = []

    def add_photos(self, photos: list[Photo]) -> None:
        for photo in tqdm(photos, "photos", disable=None):
            self._detector.reset()
            self._score(photo)

    def add_shots(self, shots: list[Shot]) -> None:
        for shot in tqdm(shots, "shots", disable=None):
            self._detector.reset()
            masks, labels = [], []
            for index, view in enumerate(shot.views):
                photo = Photo(shot.image_path(index), shot.mask_path(index))
                mask, truth = self._score(photo, view.stamp_s)
                masks.append(mask)
                labels.append(truth)
                for doorway in shot.doorways:
                    self.means.add(doorway_scores(mask, truth, view, doorway))
                if index and labels[-2].any() and shot.has_depth:
                    flow = shot.flow(index - 1, index)
                    self.means.add({"flicker": flicker(masks[-2:], labels[-2:], flow)})
        _score_flow(self._detector.weights, [shot for shot in shots if shot.has_depth], self.means)

    def _score(self, photo: Photo, stamp_s: float | None = None) -> tuple[Image, Image]:
        image, labels = photo.read()
        found = self._detector(image, stamp_s)
        self.means.add(scores := mask_scores(found.mask, found.confidence, labels))
        wrong_share = scores.get("glass_free_marked", 1 - scores.get("accuracy", 1))
        case = Case(wrong_share, photo.image_path, (image, found.mask, labels))
        self.worst = heapq.nlargest(WORST_KEPT, [*self.worst, case])
        return found.mask, labels


def doorway_scores(mask: Image, labels: Image, view: View, doorway: Opening) -> dict[str, float]:
    middle = np.mean([doorway.start, doorway.end], axis=0)
    paint(opening := np.zeros_like(mask), view, doorway, 1)
    clear = (opening > 0) & (labels == 0)
    near = np.linalg.norm(middle - (view.x, view.y)) < DOORWAY_WITHIN_M
    if not near or clear.mean() < DOORWAY_LEAST_SHARE:
        return {}
    return {"doorways_marked": float((mask[clear] > 0).mean() > DOORWAY_MARKED)}


@torch.no_grad()
def _score_flow(weights: Weights, shots: list[Shot], means: Means) -> None:
    """RAFT's end-point error in its own pixels, beside that of zero flow."""
    if not isinstance(network := load_network(weights), MVGDNet):
        return
    raft = network.raft
    for first, second, truth in rendered_pairs(shots, raft.config.size, backward=False):
        flow = raft(*(raft.encode(as_batch([image])) for image in (first, second)))
        means.add({"flow_error_px": end_point_error(flow[0].permute(1, 2, 0).numpy(), truth)})
        means.add({"zero_flow_error_px": end_point_error(np.zeros_like(truth), truth)})
