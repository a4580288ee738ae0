"""A world of upright rectangles, and what a camera, a depth camera and a lidar see of it."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from glass_detector.mapping.plane import Floats, dot
from glassnet.pictures import Image
from glassnet.training.scenes.layout import Opening
from glassnet.training.scenes.shots import View
from glassnet.training.scenes.silhouettes import paint

SIZE = (640, 480)


@dataclass(frozen=True)
class World:
    """`backdrop` lies behind the panes, `solids` among them and `occluders` before them."""

    panes: list[Opening]
    solids: tuple[Opening, ...] = ()
    occluders: tuple[Opening, ...] = ()
    backdrop: tuple[Opening, ...] = ()

    def mask(self, view: View, size: tuple[int, int] = SIZE) -> Image:
        mask = np.zeros(size[::-1], np.uint8)
        for value, sheets in ((255, self.panes), (0, self.occluders)):
            for sheet in sheets:
                paint(mask, view, sheet, value)
        return mask

    def depth(self, view: View, size: tuple[int, int]) -> NDArray[np.float32]:
        """Metres along the optical axis, through the glass, down to the floor."""
        rays = view.rays(*size) @ view.world_from_optical[:3, :3].T
        floor = view.z / np.maximum(-rays[..., 2], 1e-6)
        return np.minimum(floor, self._reach(view.x, view.y, view.z, rays)).astype(np.float32)

    def scan(self, x: float, y: float, z: float, bearings: Floats) -> Floats:
        rays = np.column_stack([np.cos(bearings), np.sin(bearings), 0 * bearings])
        return self._reach(x, y, z, rays)

    def _reach(self, x: float, y: float, z: float, rays: Floats) -> Floats:
        nearest, flat = np.full(rays.shape[:-1], np.inf), rays[..., 0] + 1j * rays[..., 1]
        for sheet in (*self.solids, *self.occluders, *self.backdrop):
            start = complex(*sheet.start) - complex(x, y)
            span = complex(*sheet.end) - complex(*sheet.start)
            reach = dot(1j * span, start) / (dot(1j * span, flat) + 1e-12)
            along, height = (
                dot(span, reach * flat - start) / abs(span) ** 2,
                z + reach * rays[..., 2],
            )
            hit = (reach > 0) & (along >= 0) & (along <= 1)
            hit &= (height >= sheet.bottom) & (height <= sheet.top)
            nearest = np.where(hit, np.minimum(nearest, reach), nearest)
        return nearest


def ragged(mask: Image, rng: Generator) -> Image:
    """A poor segmenter's mask: edges that wander by 3 px in 640, blobs, holes and dropouts."""
    height, width = mask.shape
    if rng.random() < 0.05:
        return np.zeros_like(mask)
    small = cv2.resize(mask, (width // 4, height // 4), interpolation=cv2.INTER_AREA)
    wander = cv2.resize(
        rng.normal(0, 55, (15, 20)), small.shape[::-1], interpolation=cv2.INTER_CUBIC
    )
    level = cv2.GaussianBlur(small.astype(float), (0, 0), 1.5) + wander.clip(-115, 115)
    rough = 255 * (cv2.resize(level.astype(np.float32), (width, height)) > 127).astype(np.uint8)
    for value in (0, 255):
        if rng.random() < 0.2:
            centre, axes = rng.integers((width, height)), rng.integers(width // 60, width // 12, 2)
            cv2.ellipse(rough, centre.tolist(), axes.tolist(), 0, 0, 360, (value,), -1)
    return rough
