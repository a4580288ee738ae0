"""Scores for masks and for flow."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from glassnet.pictures import Image
from glassnet.training.photos import GLASS, IGNORE


@dataclass
class MaskScores:
    """Means over frames. A frame with no glass but some ignored pixels counts for neither."""

    ious: list[float] = field(default_factory=list)
    marked_shares: list[float] = field(default_factory=list)

    def add(self, mask: Image, labels: Image) -> None:
        marked, glass = (mask > 0) & (labels != IGNORE), labels == GLASS
        if glass.any():
            self.ious.append(float((marked & glass).sum() / (marked | glass).sum()))
        elif not labels.any():
            self.marked_shares.append(float(marked.mean()))

    def summary(self) -> dict[str, float]:
        summary: dict[str, float] = {}
        if self.ious:
            summary |= {"frames_with_glass": len(self.ious), "iou": float(np.mean(self.ious))}
        if self.marked_shares:
            summary["glass_free_frames"] = len(self.marked_shares)
            summary["glass_free_marked"] = float(np.mean(self.marked_shares))
        return summary


def end_point_error(flow: NDArray[np.float32], truth: NDArray[np.float32]) -> float:
    """The mean distance in pixels between two (H, W, 2) flows."""
    return float(np.linalg.norm(flow - truth, axis=-1).mean())
