"""Takes panes out of rendered frames, so that a frame alone does not pass for glass."""

import cv2
import numpy as np
from numpy.random import Generator

from glassnet.training.scenes.layers import Layers
from glassnet.training.scenes.layout import Opening
from glassnet.training.scenes.shots import View
from glassnet.training.scenes.silhouettes import paint
from glassnet.training.scenes.store import Shot

PANE_SHARE = 0.35
DOOR_SIZED_ABOVE_M = 1.9
FRAME_M, KICK_PLATE_M = 0.09, 0.35


def unglaze(rng: Generator, shot: Shot, indices: range, layers: list[Layers]) -> list[Layers]:
    """Some door-sized panes go, of those whose gap would look like an open doorway."""
    views = [shot.views[index] for index in indices]
    door_sized = (p for p in shot.panes if p.bottom < 0.05 and p.top > DOOR_SIZED_ABOVE_M)
    chosen = [pane for pane in door_sized if rng.random() < PANE_SHARE]
    removed = [pane for pane in chosen if not is_barred(pane, views[-1], layers[-1])]
    unglazed = []
    for view, one in zip(views, layers, strict=True):
        region = np.zeros_like(one.finish)
        for pane in removed:
            paint(region, view, pane, 1)
        unglazed.append(one.without_glass(cv2.dilate(region, np.ones((3, 3), np.uint8)) > 0))
    return unglazed


def is_barred(pane: Opening, view: View, layers: Layers) -> bool:
    """Whether a rail or a handle shows on the pane. Those are true signs of glass."""
    depth_m, pose = layers.depth_m[::2, ::2, None], view.world_from_optical
    points = (view.rays(*layers.finish.shape[::-1])[::2, ::2] * depth_m) @ pose[:3, :3].T
    x, y, z = np.moveaxis(points + pose[:3, 3], 2, 0)
    span = complex(*pane.end) - complex(*pane.start)
    local = (x + 1j * y - complex(*pane.start)) * abs(span) / span  # along, and across
    on_pane = (abs(local.imag) < FRAME_M) & (
        abs(local.real - abs(span) / 2) < abs(span) / 2 - FRAME_M
    )
    return bool(np.count_nonzero(on_pane & (z > KICK_PLATE_M) & (z < pane.top - 2 * FRAME_M)) > 4)
