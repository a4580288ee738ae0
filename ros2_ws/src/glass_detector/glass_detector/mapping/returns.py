"""Depth and lidar returns. One inside the mask belongs to what is behind, and never clears."""

import cv2
import numpy as np
from numpy.typing import NDArray

from glass_detector.mapping.camera import Camera
from glass_detector.mapping.outline import Outline
from glass_detector.mapping.plane import BEARINGS, NOWHERE, Floats, Points, bearing_bins, widened
from glass_detector.mapping.poses import Pose

DEPTH_SIDE_PX = 160
FLOOR_M, CEILING_M = 0.15, 1.8
RIM_BINS = 3
Returns = Floats  # (N, 3), in the odometry's frame


def from_depth(depth_m: NDArray[np.float32], camera: Camera, odom_from_optical: Pose) -> Returns:
    size = depth_m.shape[1], depth_m.shape[0]
    sampled = DEPTH_SIDE_PX, max(1, round(DEPTH_SIDE_PX * size[1] / size[0]))
    depths = cv2.resize(depth_m, sampled, interpolation=cv2.INTER_NEAREST_EXACT).ravel()
    valid = (depths > 0.1) & (depths < 6)
    points = camera.rays(size, sampled).reshape(-1, 3)[valid] * depths[valid, None]
    return points @ odom_from_optical[:3, :3].T + odom_from_optical[:3, 3]


def from_scan(ranges_m: Floats, angles: Floats, odom_from_lidar: Pose) -> Returns:
    valid = np.isfinite(ranges_m) & (ranges_m > 0)
    flat = ranges_m[valid] * np.array([np.cos(angles[valid]), np.sin(angles[valid])])
    return (odom_from_lidar[:3, :2] @ flat).T + odom_from_lidar[:3, 3]


def sort_returns(returns: Returns | None, outline: Outline) -> tuple[Points, Floats]:
    """The returns from around the glass, and by bearing the range of the nearest obstacle."""
    nearest_m = np.full(BEARINGS, np.inf)
    if returns is None:
        return NOWHERE, nearest_m
    x, y, z = returns[returns[:, 2] > 0.05].T
    points = x + 1j * y
    rays = points - outline.origin
    bins, range_m = bearing_bins(rays), np.maximum(np.abs(rays), 1e-3)
    standing = (z > FLOOR_M) & (z < CEILING_M)
    np.minimum.at(nearest_m, bins[standing], range_m[standing])
    slopes, (low, high) = (z - outline.height_m) / range_m, outline.glass[:, bins]
    glass = np.isfinite(outline.glass[0])
    beside = (widened(glass, RIM_BINS) & ~glass)[bins]
    return points[beside | (slopes < low) | (slopes > high)], np.minimum(
        nearest_m, np.roll(nearest_m, 1)
    )
