"""Labelled photos: a folder with `image/` and `mask/`, paired by file stem."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from glassnet.errors import GlassError
from glassnet.pictures import Image, list_pictures, read_picture

GLASS, IGNORE = 255, 128


@dataclass(frozen=True)
class Photo:
    image_path: Path
    mask_path: Path

    def read(self) -> tuple[Image, Image]:
        """The RGB picture, and its mask with the values 0, `IGNORE` and `GLASS`."""
        image, grey = read_picture(self.image_path), read_picture(self.mask_path).max(axis=2)
        if grey.shape != image.shape[:2]:
            raise GlassError(
                f"{self.mask_path} is {grey.shape}, but its image is {image.shape[:2]}"
            )
        if grey.max() == 1:
            grey = grey * GLASS
        return image, np.where(grey == IGNORE, IGNORE, (grey > IGNORE) * GLASS).astype(np.uint8)


def find_photos(root: Path) -> list[Photo]:
    images = list_pictures(root / "image")
    if not images:
        raise GlassError(f"{root / 'image'} holds no pictures")
    masks = {path.stem: path for path in list_pictures(root / "mask")}
    for image in images:
        if image.stem not in masks:
            raise GlassError(f"{image} has no mask in {root / 'mask'}")
    return [Photo(image, masks[image.stem]) for image in images]
