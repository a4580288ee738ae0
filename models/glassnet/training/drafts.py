"""A model's own labels for unlabelled photos."""

import numpy as np

from glassnet.pictures import Image
from glassnet.runtime.detector import Detector
from glassnet.training.photos import GLASS, IGNORE

SURE_CLEAR, SURE_GLASS = 0.15, 0.7
PART_SHARE = 0.62


def draft_labels(detector: Detector, photo: Image) -> Image:
    """Ignores what three looks leave unsure: the mirrored photo, and each side of it enlarged.

    Their mean is better than any one look, which is what a model can learn from itself.
    """
    width = max(1, round(PART_SHARE * photo.shape[1]))
    total, looks = np.zeros((2, *photo.shape[:2]), np.float32)
    for columns in (slice(None, None, -1), slice(width), slice(-width, None)):
        detector.reset()
        total[:, columns] += detector(photo[:, columns]).confidence
        looks[:, columns] += 1
    sure = [total > SURE_GLASS * looks, total < SURE_CLEAR * looks]
    return np.select(sure, [GLASS, 0], IGNORE).astype(np.uint8)
