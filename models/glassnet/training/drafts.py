"""A model's own labels for unlabelled pictures, and the frames that most need a person's."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from glassnet.pictures import Image
from glassnet.runtime.detector import Detector
from glassnet.training.masks import GLASS, IGNORE

SURE_CLEAR, SURE_GLASS = 0.15, 0.7
PART_SHARE = 0.62


def considered(detector: Detector, photo: Image) -> NDArray[np.float32]:
    """The mean confidence of three looks: the mirrored photo, and each side of it enlarged.

    It is better than any one look, which is what a model can learn from itself.
    """
    width = max(1, round(PART_SHARE * photo.shape[1]))
    total, looks = np.zeros((2, *photo.shape[:2]), np.float32)
    for columns in (slice(None, None, -1), slice(width), slice(-width, None)):
        detector.reset()
        total[:, columns] += detector(photo[:, columns]).confidence
        looks[:, columns] += 1
    return total / looks


def draft_labels(confidence: NDArray[np.float32]) -> Image:
    sure = [confidence > SURE_GLASS, confidence < SURE_CLEAR]
    return np.select(sure, [GLASS, 0], IGNORE).astype(np.uint8)


def doubt(detector: Detector, photo: Image) -> float:
    detector.reset()
    confidence = detector(photo).confidence
    return float(np.mean(confidence * (1 - confidence)))


def least_sure(doubts: Mapping[int, float], count: int) -> set[int]:
    """Frame numbers by their doubt, but kept apart, as neighbours would teach the same."""
    apart, chosen = (max(doubts) - min(doubts)) / (2 * count), set[int]()
    for index in sorted(doubts, key=doubts.__getitem__, reverse=True):
        if len(chosen) < count and all(abs(index - other) >= apart for other in chosen):
            chosen.add(index)
    return chosen
