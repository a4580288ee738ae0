"""Random framing and camera faults. All frames of a clip get the same ones."""

import cv2
import numpy as np
from numpy.random import Generator

from glassnet.pictures import Image, resize


def reframe(
    rng: Generator, images: list[Image], masks: list[Image], size: tuple[int, int], least: float
) -> tuple[list[Image], list[Image]]:
    """Crop to at least the share `least` of each side, maybe mirror, and resize."""
    height, width = images[0].shape[:2]
    shares = np.clip(rng.uniform(least, 1) * rng.uniform(0.88, 1.12, 2), least, 1)
    rows, columns = round(height * shares[0]), round(width * shares[1])
    top, left = rng.integers(height - rows + 1), rng.integers(width - columns + 1)
    direction = rng.choice((1, -1))

    def crop(array: Image) -> Image:
        return np.ascontiguousarray(array[top : top + rows, left : left + columns][:, ::direction])

    resized = [resize(crop(image), size) for image in images]
    return resized, [resize_labels(crop(mask), size) for mask in masks]


def resize_labels(labels: Image, size: tuple[int, int]) -> Image:
    return np.asarray(cv2.resize(labels, size, interpolation=cv2.INTER_NEAREST_EXACT))


def degrade(rng: Generator, images: list[Image]) -> list[Image]:
    """Exposure, white balance, saturation, blur or sharpening, noise and JPEG."""
    gains = (rng.lognormal(0, 0.15) * rng.lognormal(0, 0.04, 3)).astype(np.float32)
    gamma = float(rng.lognormal(0, 0.18))
    saturation = 0.0 if rng.random() < 0.05 else float(rng.uniform(0.6, 1.4))
    blur_px, sharpness = rng.uniform(0.5, 1.3, 2), float(rng.uniform(0, 1.6))
    noise, quality = 0.025 * float(rng.random()) ** 2, int(rng.integers(45, 96))
    degraded = []
    for image in images:
        values = (image.astype(np.float32) / 255) ** gamma * gains
        grey = cv2.cvtColor(values, cv2.COLOR_RGB2GRAY)[..., None]
        values = grey + saturation * (values - grey)
        blurred = cv2.GaussianBlur(values, (0, 0), blur_px[0], sigmaY=blur_px[1])
        values = blurred + sharpness * (values - blurred)
        values += noise * rng.standard_normal(values.shape, dtype=np.float32)
        bytes_ = (255 * values.clip(0, 1)).astype(np.uint8)
        _, jpeg = cv2.imencode(".jpg", bytes_, (cv2.IMWRITE_JPEG_QUALITY, quality))
        degraded.append(np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR)))
    return degraded
