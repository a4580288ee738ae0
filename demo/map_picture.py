"""Draws a map from above, beside the truth."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from glass_detector.mapping.floor_scan import Floats
from glassnet.pictures import Image
from glassnet.training.scenes.store import Shot

PANE, DOORWAY, LETHAL, DRIVE = (120, 200, 255), (150, 220, 150), (210, 30, 30), (90, 90, 90)
LEGEND = (("true glass", PANE), ("open door", DOORWAY), ("lethal cells", LETHAL), ("drive", DRIVE))
SIZE, PIXELS_PER_M = (640, 480), 70


def draw_map(shot: Shot, lethal: Floats, resolution_m: float) -> Image:
    """The door is near the top, and the faint lines are a metre apart."""
    picture = np.full((*SIZE[::-1], 3), 250, np.uint8)
    picture[::PIXELS_PER_M] = picture[:, ::PIXELS_PER_M] = 228
    top_left = np.array([shot.views[-1].x - SIZE[0] / 2 / PIXELS_PER_M, 1.0])

    def pixel(point: ArrayLike) -> list[int]:
        return (
            ((np.asarray(point) - top_left) * (1, -1) * PIXELS_PER_M).round().astype(int).tolist()
        )

    panes = [pane for pane in shot.panes if pane.bottom < 0.1]
    for openings, colour in ((shot.doorways, DOORWAY), (panes, PANE)):
        for opening in openings:
            cv2.line(picture, pixel(opening.start), pixel(opening.end), colour, 11, cv2.LINE_AA)
    for point in lethal:
        cv2.rectangle(
            picture, pixel(point - resolution_m / 2), pixel(point + resolution_m / 2), LETHAL, -1
        )
    for view in shot.views:
        cv2.circle(picture, pixel((view.x, view.y)), 2, DRIVE, -1, cv2.LINE_AA)
    picture[-36:] = 255
    for index, (name, colour) in enumerate(LEGEND):
        x, y = 20 + 155 * index, SIZE[1] - 12
        cv2.rectangle(picture, (x, y - 12), (x + 14, y + 2), colour, -1)
        cv2.putText(
            picture, name, (x + 22, y), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (0, 0, 0), 1, cv2.LINE_AA
        )
    return picture
