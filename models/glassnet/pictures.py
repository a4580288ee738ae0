"""Finds, reads, writes and resizes pictures."""

import io
import re
import warnings
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image as pillow

from glassnet.errors import GlassError

Image = NDArray[np.uint8]
Size = tuple[int, int]  # width and height
SUFFIXES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
FORMATS = ("JPEG", "PNG", "BMP", "PPM", "TIFF", "WEBP")
LONGEST_SIDE = 8192
REDUCTIONS = {
    8: cv2.IMREAD_REDUCED_COLOR_8,
    4: cv2.IMREAD_REDUCED_COLOR_4,
    2: cv2.IMREAD_REDUCED_COLOR_2,
}


def list_pictures(folder: Path) -> list[Path]:
    """The pictures in `folder`, with frame 9 before frame 10."""

    def order(path: Path) -> list[str | int]:
        pieces = re.split(r"(\d+)", path.name)
        return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)]

    paths = (path for path in folder.glob("[!.]*") if path.suffix.lower() in SUFFIXES)
    return sorted(paths, key=order)


def check_size(size: Size, name: object, longest: int = LONGEST_SIDE) -> None:
    if max(size) > longest:
        raise GlassError(f"{name} is {size[0]}x{size[1]}, but no side may exceed {longest} pixels")


def decode_picture(data: NDArray[np.uint8], name: object, longest: int = LONGEST_SIDE) -> Image:
    """Any common format and depth as 8-bit RGB, turned by its EXIF tag."""
    _header(data, name, longest)
    return _decode(data, name, cv2.IMREAD_COLOR)


def decode_reduced(data: NDArray[np.uint8], name: object, least: Size) -> tuple[Image, Size]:
    """The picture, unturned, and its full size. A large JPEG decodes much faster to a fraction."""
    header = _header(data, name, LONGEST_SIDE)
    sides = list(zip(header.size, least, strict=True))
    fitting = (
        flag
        for factor, flag in REDUCTIONS.items()
        if header.format == "JPEG" and all(a % factor == 0 and a >= factor * b for a, b in sides)
    )
    flags = next(fitting, cv2.IMREAD_COLOR) | cv2.IMREAD_IGNORE_ORIENTATION
    return _decode(data, name, flags), header.size


def _header(data: NDArray[np.uint8], name: object, longest: int) -> pillow.Image:
    """OpenCV cannot read a header alone, and a small file may unpack to gigabytes."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            header = pillow.open(io.BytesIO(data.data), formats=FORMATS)
    except pillow.DecompressionBombError as error:
        raise GlassError(f"{name} is too large: it would unpack to over 500 MB") from error
    except (OSError, ValueError) as error:
        raise GlassError(f"{name} is not a readable picture") from error
    check_size(header.size, name, longest)
    return header


def _decode(data: NDArray[np.uint8], name: object, flags: int) -> Image:
    with suppress(cv2.error):
        if (bgr := cv2.imdecode(data, flags)) is not None:
            return np.asarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB, bgr))
    raise GlassError(f"{name} is not a readable picture")


def read_picture(path: Path, longest: int = LONGEST_SIDE) -> Image:
    return decode_picture(np.fromfile(path, np.uint8), path, longest=longest)


def write_picture(path: Path, image: Image) -> None:
    """Write a grey or an RGB picture, in the format that the suffix names."""
    if path.suffix.lower() not in SUFFIXES:
        raise GlassError(f"{path} needs a picture's suffix, such as .png")
    stored = image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix, stored)[1].tobytes())


def resize(image: Image, size: Size) -> Image:
    """Resize to (width, height) without aliasing, at a fraction of `INTER_AREA`'s cost."""
    while True:
        height, width = image.shape[:2]
        halved = (max(width // 2, size[0]), max(height // 2, size[1]))
        image = np.asarray(cv2.resize(image, halved, interpolation=cv2.INTER_LINEAR))
        if halved == size:
            return image
