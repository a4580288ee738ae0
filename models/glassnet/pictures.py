"""Finds, reads, writes and resizes pictures."""

import io
import re
import warnings
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image as pillow

from glassnet.errors import GlassError

Image = NDArray[np.uint8]
SUFFIXES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
FORMATS = ("JPEG", "PNG", "BMP", "PPM", "TIFF", "WEBP")
LONGEST_SIDE = 8192


def list_pictures(folder: Path) -> list[Path]:
    """The pictures in `folder`, with frame 9 before frame 10."""

    def order(path: Path) -> list[str | int]:
        pieces = re.split(r"(\d+)", path.name)
        return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)]

    paths = (path for path in folder.glob("[!.]*") if path.suffix.lower() in SUFFIXES)
    return sorted(paths, key=order)


def check_size(size: tuple[int, int], name: object, longest: int = LONGEST_SIDE) -> None:
    if max(size) > longest:
        raise GlassError(f"{name} is {size[0]}x{size[1]}, but no side may exceed {longest} pixels")


def decode_picture(
    data: NDArray[np.uint8], name: object, upright: bool = True, longest: int = LONGEST_SIDE
) -> Image:
    """Any common format and depth as 8-bit RGB, turned by its EXIF tag when `upright`."""
    flags = cv2.IMREAD_COLOR | (0 if upright else cv2.IMREAD_IGNORE_ORIENTATION)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            # OpenCV cannot read a header alone, and a small file may unpack to gigabytes.
            check_size(pillow.open(io.BytesIO(data.data), formats=FORMATS).size, name, longest)
        bgr = cv2.imdecode(data, flags)
    except pillow.DecompressionBombError as error:
        raise GlassError(f"{name} is too large: it would unpack to over 500 MB") from error
    except (OSError, ValueError, cv2.error):
        bgr = None
    if bgr is None:
        raise GlassError(f"{name} is not a readable picture")
    return np.asarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB))


def read_picture(path: Path, longest: int = LONGEST_SIDE) -> Image:
    return decode_picture(np.fromfile(path, np.uint8), path, longest=longest)


def write_picture(path: Path, image: Image) -> None:
    """Write a grey or an RGB picture, in the format that the suffix names."""
    if path.suffix.lower() not in SUFFIXES:
        raise GlassError(f"{path} needs a picture's suffix, such as .png")
    stored = image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix, stored)[1].tobytes())


def resize(image: Image, size: tuple[int, int]) -> Image:
    """Resize to (width, height) without aliasing, at a fraction of `INTER_AREA`'s cost."""
    while True:
        height, width = image.shape[:2]
        halved = (max(width // 2, size[0]), max(height // 2, size[1]))
        image = np.asarray(cv2.resize(image, halved, interpolation=cv2.INTER_LINEAR))
        if halved == size:
            return image
