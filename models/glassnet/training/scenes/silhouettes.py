"""Where points and upright rectangles fall in a view."""

import cv2
import numpy as np
from numpy.typing import NDArray

from glassnet.pictures import Image
from glassnet.training.scenes.layout import Opening
from glassnet.training.scenes.shots import View

NEAREST_M = 0.05


def project(view: View, points: NDArray[np.float64], size: tuple[int, int]) -> NDArray[np.float64]:
    """(N, 3) points as homogeneous pixels, whose last entry is their depth."""
    pose = view.world_from_optical
    return (points - pose[:3, 3]) @ pose[:3, :3] @ view.intrinsics(*size).T


def paint(mask: Image, view: View, sheet: Opening, value: int) -> None:
    ends = (sheet.start, sheet.end, sheet.end, sheet.start)
    corners = np.column_stack([ends, (sheet.bottom, sheet.bottom, sheet.top, sheet.top)])
    ring, ahead = project(view, corners, (mask.shape[1], mask.shape[0])), []
    for first, second in zip(ring, np.roll(ring, -1, axis=0), strict=True):
        if first[2] >= NEAREST_M:
            ahead.append(first)
        if (first[2] >= NEAREST_M) != (second[2] >= NEAREST_M):
            ahead.append(first + (second - first) * (NEAREST_M - first[2]) / (second[2] - first[2]))
    if ahead:
        pixels = np.array(ahead)[:, :2] / np.array(ahead)[:, 2:]
        frame = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * np.add(mask.shape[::-1], 4) - 2
        area, shown = cv2.intersectConvexConvex(pixels.astype("f4"), frame.astype("f4"))
        if area > 0:
            cv2.fillPoly(mask, [np.rint(16 * shown).astype(np.int32)], (value,), shift=4)
