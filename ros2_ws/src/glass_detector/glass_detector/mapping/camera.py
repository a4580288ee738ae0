"""Pixels to rays, through a calibrated lens."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from glassnet import GlassError

PINHOLE_MODELS = ("", "plumb_bob", "rational_polynomial")


@dataclass(frozen=True)
class Camera:
    """`matrix` is in the pixels of the mask."""

    matrix: NDArray[np.float64]
    distortion: tuple[float, ...] = ()
    fisheye: bool = False

    @classmethod
    def from_info(cls, info: Any, width: int, height: int, rectified: bool) -> "Camera":
        """The lens of a `sensor_msgs/CameraInfo`, for a picture that may be cropped or scaled."""
        matrix = np.reshape(info.p, (3, 4))[:, :3] if rectified else np.reshape(info.k, (3, 3))
        if not (matrix[0, 0] > 0 and matrix[1, 1] > 0 and info.width and info.height):
            raise GlassError("camera_info holds no calibration: calibrate, or set `hfov`")
        if info.distortion_model not in (*PINHOLE_MODELS, "equidistant"):
            raise GlassError(f"the distortion model '{info.distortion_model}' is not supported")
        roi = info.roi
        scale = np.array([width / (roi.width or info.width), height / (roi.height or info.height)])
        matrix = matrix.astype(np.float64)
        matrix[:2, 2] = (matrix[:2, 2] - (roi.x_offset, roi.y_offset) + 0.5) * scale - 0.5
        matrix[:2, :2] *= scale[:, None]
        if rectified:
            return cls(matrix)
        return cls(matrix, tuple(info.d), info.distortion_model == "equidistant")

    def rays(self, size: tuple[int, int], sampled: tuple[int, int]) -> NDArray[np.float32]:
        """(H, W, 3) optical directions of the pixels of a mask that is resized to `sampled`."""
        return _rays(tuple(self.matrix.ravel()), self.distortion, self.fisheye, size, sampled)


@lru_cache(maxsize=16)
def _rays(
    entries: tuple[float, ...],
    distortion: tuple[float, ...],
    fisheye: bool,
    size: tuple[int, int],
    sampled: tuple[int, int],
) -> NDArray[np.float32]:
    matrix, count = np.reshape(entries, (3, 3)), 4 if fisheye else 14
    grid = np.dstack(np.meshgrid(*map(np.arange, sampled))).reshape(-1, 1, 2)
    pixels = (grid + 0.5) * np.divide(size, sampled) - 0.5
    coefficients = np.array([*distortion, *[0.0] * count][:count])
    if fisheye:
        flat = cv2.fisheye.undistortPoints(pixels, matrix, coefficients)
    else:
        # `undistortPoints` stops after five iterations, pixels short at a wide lens's corners.
        until = (cv2.TERM_CRITERIA_MAX_ITER | cv2.TERM_CRITERIA_EPS, 50, 0.02)
        ideal = cv2.undistortImagePoints(pixels, matrix, coefficients, None, until)
        flat = (ideal - matrix[:2, 2]) / matrix.diagonal()[:2]
    flat = flat.reshape(*sampled[::-1], 2)
    return np.dstack([flat, np.ones(sampled[::-1])]).astype(np.float32)
