"""Camera conventions that the renderer and the mapper share."""

import math

import numpy as np
from numpy.typing import NDArray

# Columns: the optical axes (x right, y down, z forward) in a body frame (x forward, z up).
BODY_FROM_OPTICAL = np.array([[0.0, 0.0, 1.0], [-1.0, 0.0, 0.0], [0.0, -1.0, 0.0]])


def optical_pose(
    x: float, y: float, z: float, roll: float, pitch: float, yaw: float
) -> NDArray[np.float64]:
    """`parent_from_optical` of a camera whose body has this pose. Positive pitch looks down."""
    (cr, cp, cy), (sr, sp, sy) = np.cos([roll, pitch, yaw]), np.sin([roll, pitch, yaw])
    about_x = np.array([[1, 0, 0], [0, cr, -sr], [0, sr, cr]])
    about_y = np.array([[cp, 0, sp], [0, 1, 0], [-sp, 0, cp]])
    about_z = np.array([[cy, -sy, 0], [sy, cy, 0], [0, 0, 1]])
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = about_z @ about_y @ about_x @ BODY_FROM_OPTICAL, (x, y, z)
    return pose


def pinhole(hfov: float, width: int, height: int) -> NDArray[np.float64]:
    """The camera matrix of an ideal lens with square pixels."""
    focal = width / 2 / math.tan(hfov / 2)
    return np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]])
