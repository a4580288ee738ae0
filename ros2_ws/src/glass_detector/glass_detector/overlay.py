"""Draws a mask on its picture."""

import cv2
import numpy as np

from glassnet.pictures import Image, resize

GLASS_RGB, MISSED_RGB, FALSE_RGB = (0, 200, 255), (255, 220, 0), (255, 0, 0)
TILE, COLUMNS = (320, 240), 4


def draw_overlay(rgb: Image, mask: Image, colour: tuple[int, int, int] = GLASS_RGB) -> Image:
    share = 0.35
    tint = np.column_stack([(1 - share) * np.eye(3), share * np.array(colour)])
    drawn = cv2.copyTo(cv2.transform(rgb, tint), mask, rgb.copy())
    outlines = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    return np.asarray(cv2.drawContours(drawn, outlines, -1, colour, max(1, len(rgb) // 300)))


def draw_errors(rgb: Image, mask: Image, labels: Image, name: str) -> Image:
    """Glass that was found is blue, glass that was missed yellow, and false marks red."""
    for marked, label, colour in ((255, 255, GLASS_RGB), (0, 255, MISSED_RGB), (255, 0, FALSE_RGB)):
        rgb = draw_overlay(rgb, ((mask == marked) & (labels == label)).view(np.uint8), colour)
    tile = resize(rgb, TILE)
    tile[-16:] = 0
    cv2.putText(tile, name, (3, TILE[1] - 4), cv2.FONT_HERSHEY_SIMPLEX, 0.4, (255, 255, 255))
    return tile


def contact_sheet(tiles: list[Image]) -> Image:
    tiles = tiles + [np.zeros_like(tiles[0])] * (-len(tiles) % COLUMNS)
    return np.vstack([np.hstack(tiles[i : i + COLUMNS]) for i in range(0, len(tiles), COLUMNS)])
