"""Turns a mask into a scan: along each bearing, where the nearest glass meets the floor."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from glass_detector.mapping.camera import Camera
from glass_detector.mapping.poses import Pose
from glassnet import GlassError
from glassnet.pictures import Image

BEARING_STEP = np.radians(0.5)
BEARINGS = round(2 * np.pi / BEARING_STEP)
ANGLE_ERROR = np.radians(0.5)  # of a mask's lower edge and the camera's pitch together
WORST_RANGE_ERROR_M = 0.25
LONGEST_RANGE_M = 5.0
LOWEST_CAMERA_M = 0.05
Floats = NDArray[np.float64]


def bearing_bins(offsets: Floats) -> NDArray[np.intp]:
    bearings = np.arctan2(offsets[:, 1], offsets[:, 0])
    return np.round(bearings / BEARING_STEP).astype(np.intp) % BEARINGS


@dataclass(frozen=True)
class FloorScan:
    """Ranges by bearing bin, from the point on the floor below the camera.

    An upright edge has one bearing however the camera is tilted. So the lowest glass on a
    bearing is a pane's foot, which the lowest glass in a column of pixels need not be.
    """

    origin: Floats
    height_m: float
    floor_from_m: Floats  # the nearest floor in view; inf outside the view
    glass_m: Floats  # inf for no glass; NaN where glass is seen but not its foot

    @classmethod
    def measure(cls, mask: Image, camera: Camera, world_from_optical: Pose) -> "FloorScan":
        height_m = float(world_from_optical[2, 3])
        if not np.isfinite(world_from_optical).all():
            raise GlassError("the camera's pose is not finite")
        if height_m < LOWEST_CAMERA_M:
            raise GlassError(f"the camera is at z = {height_m:.2f} m, but the floor must be z = 0")
        if world_from_optical[2, 2] > 0.8:
            raise GlassError(
                "the camera looks up: is its frame_id a body frame, not an optical one?"
            )

        def nearest(pixels: NDArray[np.int32]) -> Floats:
            """The least floor range of these pixels in each bin."""
            ranges = np.full(BEARINGS, np.inf)
            if len(pixels):
                rays = camera.rays(pixels.astype(np.float64)) @ world_from_optical[:3, :3].T
                rays = rays[rays[:, 2] < 0]
                reach = height_m * np.hypot(rays[:, 0], rays[:, 1]) / -rays[:, 2]
                np.minimum.at(ranges, bearing_bins(rays), reach)
            return ranges

        rows, columns = mask.shape
        outlines = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
        outline = np.concatenate([np.empty((0, 1, 2), np.int32), *outlines])[:, 0]
        margin = max(1, rows // 100)  # masks tend to fade at the picture's border
        inside = ((outline > margin) & (outline < (columns - 1 - margin, rows - 1 - margin))).all(1)
        glass_m, cut_off_m = nearest(outline[inside]), nearest(outline[~inside])
        glass_m[cut_off_m < glass_m] = np.nan
        # A bin that holds only part of a side edge disagrees with both of its neighbours.
        slack_m = 0.05 * glass_m + 0.03
        with np.errstate(invalid="ignore"):
            agrees = [np.abs(np.roll(glass_m, side) - glass_m) < slack_m for side in (-1, 1)]
        glass_m[np.isfinite(glass_m) & ~agrees[0] & ~agrees[1]] = np.nan
        return cls(world_from_optical[:2, 3], height_m, nearest(_border(columns, rows)), glass_m)

    @property
    def reach_m(self) -> float:
        """Beyond this, the floor is seen too flatly to give a useful range."""
        return min(
            LONGEST_RANGE_M, float(np.sqrt(WORST_RANGE_ERROR_M * self.height_m / ANGLE_ERROR))
        )

    def range_error_m(self, range_m: Floats) -> Floats:
        return ANGLE_ERROR * (range_m**2 / self.height_m + self.height_m)

    def contacts(self) -> tuple[Floats, Floats]:
        """The (N, 2) feet of panes within reach, and their ranges."""
        bins = np.flatnonzero(self.glass_m <= self.reach_m)
        bearings, ranges = bins * BEARING_STEP, self.glass_m[bins]
        directions = np.column_stack([np.cos(bearings), np.sin(bearings)])
        return self.origin + ranges[:, None] * directions, ranges


def _border(columns: int, rows: int) -> NDArray[np.int32]:
    across = [np.column_stack([np.arange(columns), np.full(columns, y)]) for y in (0, rows - 1)]
    down = [np.column_stack([np.full(rows, x), np.arange(rows)]) for x in (0, columns - 1)]
    return np.concatenate(across + down).astype(np.int32)
