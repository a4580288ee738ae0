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
from glassnet.training.masks import IGNORE
from glassnet.training.metrics import Means, end_point_error, flicker, mask_scores
from glassnet.training.photos import Photo
from glassnet.training.scenes.layout import Opening
from glassnet.training.scenes.shots import View
from glassnet.training.scenes.silhouettes import paint
from glassnet.training.scenes.store import Shot
from glassnet.weights import Weights

WORST_KEPT = 24
DOORWAY_WITHIN_M, DOORWAY_MARKED = 3.0, 0.2
IN_VIEW_SHARE, PROMPT_S = 0.02, 0.3


@dataclass(order=True)
class Case:
    wrong_share: float
    path: Path
    pictures: tuple[Image, Image, Image] = field(compare=False)  # the frame, its mask, its labels


class Evaluation:
    """With `stills`, each frame is its own history, as it is for a camera that stands still."""

    def __init__(self, detector: Detector, stills: bool = False) -> None:
        self._detector, self._stills, self.means = detector, stills, Means()
        self.worst: list[Case] = []

    def scores(self, *names: str) -> dict[str, float]:
        """Rounded means: those that are named, or all."""
        summary = self.means.summary()
        return {name: round(summary[name], 4) for name in names or summary if name in summary}

    def add_videos(self, videos: list[list[Photo]]) -> None:
        for video in tqdm(videos, "scoring", disable=None):
            self._detector.reset()
            for photo in video:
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
            for pane in shot.panes:
                self.means.add(entry_scores(masks, labels, shot.views, pane))
        _score_flow(self._detector.weights, [shot for shot in shots if shot.has_depth], self.means)

    def _score(self, photo: Photo, stamp_s: float | None = None) -> tuple[Image, Image]:
        image, labels = photo.read()
        if self._stills:
            self._detector.reset()
        found = self._detector(image, stamp_s)
        wrong_share = float(np.mean((found.mask != labels) & (labels != IGNORE)))
        self.means.add(mask_scores(found.mask, found.confidence, labels))
        self.means.add({"wrong_pixels": wrong_share})
        case = Case(wrong_share, photo.image_path, (image, found.mask, labels))
        self.worst = heapq.nlargest(WORST_KEPT, [*self.worst, case])
        return found.mask, labels


def doorway_scores(mask: Image, labels: Image, view: View, doorway: Opening) -> dict[str, float]:
    middle = np.mean([doorway.start, doorway.end], axis=0)
    paint(opening := np.zeros_like(mask), view, doorway, 1)
    clear = (opening > 0) & (labels == 0)
    near = np.linalg.norm(middle - (view.x, view.y)) < DOORWAY_WITHIN_M
    if not near or clear.mean() < IN_VIEW_SHARE:
        return {}
    return {"doorways_marked": float((mask[clear] > 0).mean() > DOORWAY_MARKED)}


def entry_scores(
    masks: list[Image], labels: list[Image], views: list[View], pane: Opening
) -> dict[str, float]:
    """For a pane that comes into view: whether most of it is marked within `PROMPT_S`."""
    entered_s = None
    for mask, truth, view in zip(masks, labels, views, strict=True):
        paint(sheet := np.zeros_like(mask), view, pane, 1)
        shown = (sheet & truth) > 0
        if entered_s is None and shown.mean() >= IN_VIEW_SHARE:
            if view is views[0]:
                return {}
            entered_s = view.stamp_s
        if entered_s is not None:
            if view.stamp_s - entered_s > PROMPT_S:
                return {"entries_marked": 0.0}
            if 2 * np.count_nonzero(mask[shown]) > np.count_nonzero(shown):
                return {"entries_marked": 1.0}
    return {}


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
