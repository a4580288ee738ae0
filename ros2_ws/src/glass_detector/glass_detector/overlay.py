"""Draws a mask on its picture."""

import cv2
import numpy as np

from glassnet.pictures import Image

GLASS_RGB = (0, 200, 255)


def draw_overlay(rgb: Image, mask: Image) -> Image:
    share = 0.35
    tint = np.column_stack([(1 - share) * np.eye(3), share * np.array(GLASS_RGB)])
    drawn = cv2.copyTo(cv2.transform(rgb, tint), mask, rgb.copy())
    outlines = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    return np.asarray(cv2.drawContours(drawn, outlines, -1, GLASS_RGB, max(1, len(rgb) // 300)))
