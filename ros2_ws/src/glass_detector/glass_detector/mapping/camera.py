"""Pixels to rays, through a calibrated lens."""

from dataclasses import dataclass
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

    def rays(self, pixels: NDArray[np.float64]) -> NDArray[np.float64]:
        """(N, 2) pixels as (N, 3) directions in the optical frame."""
        count = 4 if self.fisheye else 14
        coefficients = np.array([*self.distortion, *[0.0] * count][:count])
        undistort = cv2.fisheye.undistortPoints if self.fisheye else cv2.undistortPoints
        flat = undistort(pixels[:, None], self.matrix, coefficients).reshape(-1, 2)
        return np.column_stack([flat, np.ones(len(flat))])
