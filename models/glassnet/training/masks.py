"""Mask pictures, in the many ways that tools save them."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image as pillow
from PIL import ImageOps

from glassnet.errors import GlassError
from glassnet.pictures import FORMATS, Image, check_size

GLASS, IGNORE = 255, 128
LARGEST_CLASS_NUMBER, LEAST_CHROMA, JPEG_RIPPLE = 8, 64, 24


def read_mask(path: Path) -> Image:
    """Black is 0 and mid grey is `IGNORE`. White, any colour or a class number is `GLASS`."""
    try:
        with pillow.open(path, formats=FORMATS) as file:
            check_size(file.size, path)
            lossy, grey = file.format == "JPEG", _grey(ImageOps.exif_transpose(file))
    except (OSError, ValueError, pillow.DecompressionBombError) as error:
        raise GlassError(f"{path} is not a readable mask") from error
    if grey.max() <= LARGEST_CLASS_NUMBER and not lossy:
        return np.where(grey > 0, GLASS, 0).astype(np.uint8)
    ignored = cv2.inRange(grey, np.array(IGNORE - 1), np.array(IGNORE))
    if lossy:  # every edge passes through mid grey, so only an area of it is meant
        near = cv2.inRange(grey, np.array(IGNORE - JPEG_RIPPLE), np.array(IGNORE + JPEG_RIPPLE))
        ignored = cv2.morphologyEx(near, cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    return np.where(ignored, IGNORE, (grey > IGNORE) * GLASS).astype(np.uint8)


def _grey(picture: pillow.Image) -> Image:
    if picture.mode.startswith(("I", "F")):
        values = np.asarray(picture)
        return np.asarray(values // 257 if values.max() > 255 else values.round(), np.uint8)
    if picture.mode == "L":
        return np.asarray(picture)
    *colours, alpha = cv2.split(np.asarray(picture.convert("RGBA")))
    brightest, darkest = np.max(colours, axis=0), np.min(colours, axis=0)
    if not brightest.any() and not alpha.all():  # black paint on a clear layer
        return np.asarray(alpha, np.uint8)
    grey = np.where(brightest - darkest >= LEAST_CHROMA, GLASS, brightest)
    return np.asarray(grey * (alpha > 0), np.uint8)
