"""Random framing and camera faults. All frames of a clip get the same ones."""

import cv2
import numpy as np
from numpy.random import Generator

from glassnet.pictures import Image, resize

LUMA = (0.299, 0.587, 0.114)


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


def roll(rng: Generator, image: Image, labels: Image) -> tuple[Image, Image]:
    """Turn by a few degrees about the optical axis. The corners are filled by reflection."""
    size = image.shape[1], image.shape[0]
    turn = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), rng.normal(0, 4), 1)
    picture, mask = (
        np.asarray(cv2.warpAffine(array, turn, size, None, sampling, cv2.BORDER_REFLECT), np.uint8)
        for array, sampling in ((image, cv2.INTER_LINEAR), (labels, cv2.INTER_NEAREST))
    )
    return picture, mask


def degrade(rng: Generator, images: list[Image]) -> list[Image]:
    """Exposure, white balance, saturation, blur or sharpening, noise and JPEG."""
    gains, gamma = rng.lognormal(0, 0.15) * rng.lognormal(0, 0.04, 3), rng.lognormal(0, 0.18)
    curves = np.rint(255 * (np.linspace(0, 1, 256)[:, None, None] ** gamma * gains).clip(0, 1))
    saturation = 0.0 if rng.random() < 0.05 else rng.uniform(0.6, 1.4)
    colours = saturation * np.eye(3) + (1 - saturation) * np.array(LUMA)
    blur_px, sharpness = rng.uniform(0.5, 1.3, 2), float(rng.uniform(0, 1.6))
    noise, quality = 0.09 * float(rng.random()) ** 2, int(rng.integers(45, 96))
    degraded = []
    for image in images:
        values = cv2.transform(cv2.LUT(image, curves.astype(np.uint8)), colours)
        blurred = cv2.GaussianBlur(values, (0, 0), blur_px[0], sigmaY=blur_px[1])
        values = cv2.addWeighted(values, sharpness, blurred, 1 - sharpness, 0)
        grain = rng.integers(0, 256, image.shape, np.uint8)
        values = cv2.addWeighted(values, 1, np.asarray(grain), noise, -127.5 * noise)
        _, jpeg = cv2.imencode(".jpg", values, (cv2.IMWRITE_JPEG_QUALITY, quality))
        degraded.append(np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR)))
    return degraded
