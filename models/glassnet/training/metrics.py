"""Scores for masks and for flow."""

from collections import defaultdict

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from glassnet.pictures import Image
from glassnet.training.masks import GLASS, IGNORE

BETA_SQUARED = 0.3
TINY = 1e-12


class Means:
    """Each score's mean over the frames that have it."""

    def __init__(self) -> None:
        self._values: dict[str, list[float]] = defaultdict(list)

    def add(self, scores: dict[str, float]) -> None:
        for name, value in scores.items():
            self._values[name].append(value)

    def summary(self) -> dict[str, float]:
        counted = {"iou": "frames_with_glass", "glass_free_marked": "glass_free_frames"}
        counted |= {"doorways_marked": "doorway_views", "flow_error_px": "flow_pairs"}
        counted |= {"entries_marked": "pane_entries"}
        summary: dict[str, float] = {}
        for name, values in self._values.items():
            if name in counted:
                summary[counted[name]] = len(values)
            summary[name] = float(np.mean(values))
        return summary


def mask_scores(mask: Image, confidence: NDArray[np.float32], labels: Image) -> dict[str, float]:
    """A frame with no glass but some ignored pixels has no score."""
    valid, glass = labels != IGNORE, labels == GLASS
    marked = (mask > 0) & valid
    if not glass.any():
        return {"glass_free_marked": float(marked.mean())} if valid.all() else {}
    hits, false, missed, total = (
        int(flags.sum()) for flags in (marked & glass, marked & ~glass, glass & ~marked, valid)
    )
    precision, recall = hits / max(1, hits + false), hits / (hits + missed)
    error = np.abs(confidence - glass) * valid
    return {
        "iou": hits / (hits + false + missed),
        "f_beta": _f_measure(precision, recall, BETA_SQUARED),
        "weighted_f": _weighted_f(error, glass),
        "mae": float(error.sum() / total),
        "ber": (1 - recall + false / max(1, total - hits - missed)) / 2,
        "accuracy": 1 - (false + missed) / total,
    }


def _f_measure(precision: float, recall: float, beta_squared: float) -> float:
    return float(
        (1 + beta_squared) * precision * recall / (beta_squared * precision + recall + TINY)
    )


def _weighted_f(error: NDArray[np.float32], glass: NDArray[np.bool_]) -> float:
    """Margolin et al., 2014: a miss among hits weighs less, and a false mark far off more."""
    distance, nearest = ndimage.distance_transform_edt(~glass, return_indices=True)
    around = cv2.GaussianBlur(error[tuple(nearest)], (7, 7), 5, borderType=cv2.BORDER_CONSTANT)
    missed = np.minimum(error, around)[glass].sum()
    false = (error * (2 - 0.5 ** (distance / 5)))[~glass].sum()
    hits = glass.sum() - missed
    return _f_measure(hits / (hits + false + TINY), hits / glass.sum(), 1.0)


def flicker(masks: list[Image], labels: list[Image], flow: NDArray[np.float32]) -> float:
    """The share of pixels that flip from one mask to the next, where the truth does not."""
    rows, columns = np.rint(np.indices(flow.shape[:2]) + flow.transpose(2, 0, 1)[::-1]).astype(int)
    stays = (rows >= 0) & (rows < flow.shape[0]) & (columns >= 0) & (columns < flow.shape[1])
    flips, true_flips = (
        first[stays] != second[rows[stays], columns[stays]] for first, second in (masks, labels)
    )
    return float((flips & ~true_flips).sum() / max(1, (~true_flips).sum()))


def end_point_error(flow: NDArray[np.float32], truth: NDArray[np.float32]) -> float:
    """The mean distance in pixels between two (H, W, 2) flows."""
    return float(np.linalg.norm(flow - truth, axis=-1).mean())
