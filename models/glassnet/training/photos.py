"""Labelled photos: pictures paired with mask pictures, LabelMe files or a COCO file."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import ExifTags, ImageOps
from PIL import Image as pillow
from tqdm import tqdm

from glassnet.errors import GlassError
from glassnet.pictures import Image, list_pictures, read_picture
from glassnet.training.masks import read_mask
from glassnet.training.polygons import read_coco, read_labelme

IMAGE_FOLDERS = ("image", "images", "jpegimages")
MASK_FOLDERS = ("mask", "masks", "segmentationclasspng")


@dataclass(frozen=True)
class Photo:
    image_path: Path
    mask_path: Path

    def read(self) -> tuple[Image, Image]:
        """The upright RGB picture, and its mask with the values 0, `IGNORE` and `GLASS`."""
        image, labels = read_picture(self.image_path), self.labels()
        if labels.shape != image.shape[:2]:  # its tool may have ignored the photo's EXIF turn
            turn, drawn = ExifTags.Base.Orientation, pillow.fromarray(labels)
            with pillow.open(self.image_path) as file:
                drawn.getexif()[turn] = file.getexif().get(turn, 1)
            labels = np.array(ImageOps.exif_transpose(drawn))
        if labels.shape != image.shape[:2]:
            sizes = [f"{one.shape[1]}x{one.shape[0]}" for one in (labels, image)]
            raise GlassError(f"{self.mask_path} is {sizes[0]}, but {self.image_path} is {sizes[1]}")
        return image, labels

    def labels(self) -> Image:
        """The mask as it was drawn, which may lack the photo's EXIF turn."""
        if self.mask_path.suffix != ".json":
            return read_mask(self.mask_path)
        if self.mask_path == self.image_path.with_suffix(".json"):
            return read_labelme(self.mask_path)
        return read_coco(self.mask_path, self.image_path.name)


def subfolder(root: Path, names: tuple[str, ...]) -> Path | None:
    """The first folder in `root` that has one of these lower-case names, in any case."""
    return next((p for p in sorted(root.glob("*/")) if p.name.lower() in names), None)


def find_photos(root: Path) -> list[Photo]:
    """In the order of their names. Pictures are in `image/`, or in `root` itself."""
    folder = subfolder(root, IMAGE_FOLDERS) or root
    images = list_pictures(folder)
    if not images:
        raise GlassError(f"{root} holds no pictures, and none in image/")
    masks, labels = subfolder(root, MASK_FOLDERS), defaultdict(list)
    for mask in list_pictures(masks) if masks else []:
        for stem in {mask.stem, mask.stem.removesuffix("_mask")}:
            labels[stem].append(mask)
    beside = {image.with_suffix(".json") for image in images}
    for file in filter(Path.exists, beside):
        labels[file.stem].append(file)
    shared = sorted({*root.glob("[!.]*.json"), *root.glob("annotations/[!.]*.json")} - beside)
    photos = []
    for image in images:
        found = labels.get(image.stem, []) if labels else shared
        if not found:
            raise GlassError(f"{image} has no mask in {masks or root / 'mask'}, and no label file")
        if len(found) > 1:
            raise GlassError(f"both {found[0]} and {found[1]} label {image.name}: remove one")
        photos.append(Photo(image, found[0]))
    return photos


def check_photos(photos: list[Photo]) -> None:
    """Name a bad file now, not hours into training."""
    for photo in tqdm(dict.fromkeys(photos), "checking", disable=None, delay=2):
        photo.read()
