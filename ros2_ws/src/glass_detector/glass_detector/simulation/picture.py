"""Draws a map from above, beside the truth."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike

from glass_detector.mapping.plane import Floats
from glass_detector.simulation.drives import Drive
from glassnet.pictures import Image
from glassnet.training.scenes.layout import Opening

PANE, DOORWAY, LETHAL, DRIVE = (120, 200, 255), (150, 220, 150), (210, 30, 30), (90, 90, 90)
SOLID = (190, 190, 190)
LEGEND = (("true glass", PANE), ("open door", DOORWAY), ("lethal cells", LETHAL), ("drive", DRIVE))
SIZE, PIXELS_PER_M = (640, 480), 70


def draw_map(drive: Drive, lethal: Floats, resolution_m: float = 0.05) -> Image:
    """The door is near the top, and the faint lines are a metre apart."""
    picture = np.full((*SIZE[::-1], 3), 250, np.uint8)
    picture[::PIXELS_PER_M] = picture[:, ::PIXELS_PER_M] = 228
    top_left = np.array([drive.views[-1].x - SIZE[0] / 2 / PIXELS_PER_M, 1.0])

    def pixel(point: ArrayLike) -> list[int]:
        offset_m = (np.asarray(point) - top_left) * (1, -1)
        return (offset_m * PIXELS_PER_M).round().astype(int).tolist()

    def draw(sheets: Sequence[Opening], colour: tuple[int, int, int]) -> None:
        for sheet in sheets:
            if sheet.bottom < 1.5:
                cv2.line(picture, pixel(sheet.start), pixel(sheet.end), colour, 11, cv2.LINE_AA)

    world = drive.worlds[-1]
    draw((*world.solids, *world.occluders), SOLID)
    draw(drive.doorways, DOORWAY)
    draw(world.panes, PANE)
    for point in lethal:
        corners = pixel(point - resolution_m / 2), pixel(point + resolution_m / 2)
        cv2.rectangle(picture, *corners, LETHAL, -1)
    for view in drive.views:
        cv2.circle(picture, pixel((view.x, view.y)), 2, DRIVE, -1, cv2.LINE_AA)
    picture[-36:] = 255
    for index, (name, colour) in enumerate(LEGEND):
        x, y = 20 + 155 * index, SIZE[1] - 12
        cv2.rectangle(picture, (x, y - 12), (x + 14, y + 2), colour, -1)
        font = cv2.FONT_HERSHEY_SIMPLEX
        cv2.putText(picture, name, (x + 22, y), font, 0.5, (0, 0, 0), 1, cv2.LINE_AA)
    return picture
