"""Scores a detector on labelled photos or on rendered shots."""

import numpy as np
import torch
from tqdm import tqdm

from glassnet.networks.stored import load_network
from glassnet.runtime.detector import Detector
from glassnet.training.clips import as_batch
from glassnet.training.flow_pairs import rendered_pairs
from glassnet.training.metrics import MaskScores, end_point_error
from glassnet.training.photos import Photo
from glassnet.training.scenes.store import Shot
from glassnet.weights import Weights


def score_photos(detector: Detector, photos: list[Photo]) -> dict[str, float]:
    scores = MaskScores()
    for photo in tqdm(photos, "photos", disable=None):
        image, labels = photo.read()
        detector.reset()
        scores.add(detector(image).mask, labels)
    return scores.summary()


def score_shots(detector: Detector, shots: list[Shot]) -> dict[str, float]:
    scores = MaskScores()
    for shot in tqdm(shots, "shots", disable=None):
        detector.reset()
        for index, view in enumerate(shot.views):
            image, labels = Photo(shot.image_path(index), shot.mask_path(index)).read()
            scores.add(detector(image, view.stamp_s).mask, labels)
    return scores.summary() | score_flow(detector.weights, shots)


@torch.no_grad()
def score_flow(weights: Weights, shots: list[Shot]) -> dict[str, float]:
    """RAFT's end-point error in its own pixels, beside that of zero flow."""
    raft = load_network(weights).raft
    errors = []
    for first, second, truth in rendered_pairs(shots, raft.config.size, backward=False):
        flow = raft(*(raft.encode(as_batch([image])) for image in (first, second)))
        guesses = flow[0].permute(1, 2, 0).numpy(), np.zeros_like(truth)
        errors.append([end_point_error(guess, truth) for guess in guesses])
    if not errors:
        return {}
    ours, zero = np.mean(errors, axis=0).tolist()
    return {"flow_pairs": len(errors), "flow_error_px": ours, "zero_flow_error_px": zero}
