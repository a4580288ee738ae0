"""Reads a mask by bearing: where its glass begins and ends, and where its upright edges stand.

A slope is a ray's rise over its run. An upright edge has one bearing however the camera is
tilted, so the lowest glass on a bearing is a pane's foot, which that in a column need not be.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from glass_detector.mapping.camera import Camera
from glass_detector.mapping.plane import BEARING_STEP, BEARINGS, Flags, Floats, bearing_bins
from glass_detector.mapping.poses import Pose
from glassnet import GlassError
from glassnet.pictures import Image

WORKING_SIDE_PX = 640  # several pixels to a bearing bin, whatever the mask's own size
BORDER_PX = 6  # masks tend to fade at the picture's border
SPECK_SHARE, LOWEST_PANE_M = 0.001, 0.4
LOWEST_CAMERA_M, FARTHEST_POSE_M = 0.05, 1e7
SHORTEST_POST = 0.12  # in slope
POST_HALF_WIDTH = 3  # in bins
TANGENT_PX = 5

# `side` is the sign of the turn from the edge into its glass. `lean` is bearing over slope.
POST = np.dtype([("direction", complex), ("side", int), ("lean", float), ("lean_error", float)])


@dataclass(frozen=True)
class Outline:
    """Slopes by bearing bin, from the camera. They are NaN where there is nothing."""

    origin: complex
    height_m: float
    view: Floats  # (2, BEARINGS): the picture's own lower and upper limits
    glass: Floats  # (2, BEARINGS): the lowest and highest glass
    cut: Flags  # (2, BEARINGS): the glass runs out of the picture there
    posts: NDArray[np.void]

    @classmethod
    def trace(cls, mask: Image, camera: Camera, world_from_optical: Pose) -> "Outline":
        _check(world_from_optical)
        size = mask.shape[1], mask.shape[0]
        width, height = (max(32, round(side * WORKING_SIDE_PX / max(size))) for side in size)
        if (width, height) != size:
            mask = (cv2.resize(mask, (width, height)) > 127).view(np.uint8)
        rays = camera.rays(size, (width, height)).reshape(-1, 3)
        turn = world_from_optical[:3, :3].astype(np.float32)

        def look(pixels: Any) -> tuple[Any, Floats]:
            x, y, z = turn @ rays.take(pixels[:, 1] * width + pixels[:, 0], axis=0).T
            flat = x + 1j * y
            return flat, (z / np.maximum(np.abs(flat), 1e-3)).astype(float)

        found = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
        loops = [loop for loop in found if cv2.contourArea(loop) > SPECK_SHARE * mask.size]
        pixels = np.concatenate([np.empty((0, 1, 2), np.int32), *loops])[:, 0]
        flat, slopes = look(pixels)
        height_m = float(world_from_optical[2, 3])
        x, y = pixels.T
        inside = np.minimum.reduce([x, y, width - 1 - x, height - 1 - y]) > BORDER_PX
        if loops:
            tall = _tall_enough(slopes, inside, [len(loop) for loop in loops], height_m)
            flat, slopes, inside = flat[tall], slopes[tall], inside[tall]
        border_flat, border_slopes = look(_border(width, height))
        view = _extremes(bearing_bins(border_flat), border_slopes)
        glass = _extremes(bearing_bins(flat), slopes)
        glass[:, np.isnan(view[0])] = np.nan
        cut = np.array([glass[0] <= view[0], glass[1] >= view[1]])
        origin = complex(*world_from_optical[:2, 3])
        posts = _posts(flat[inside], slopes[inside])
        return cls(origin, height_m, view, glass, cut, posts)

    @property
    def edges(self) -> Floats:
        """`glass`, where it ends within the picture."""
        return np.where(self.cut, np.nan, self.glass)


def _check(world_from_optical: Pose) -> None:
    if not (np.abs(world_from_optical) < FARTHEST_POSE_M).all():
        raise GlassError(f"the camera's pose is absurd: {world_from_optical[:3, 3].tolist()}")
    if (height_m := world_from_optical[2, 3]) < LOWEST_CAMERA_M:
        raise GlassError(f"the camera is at z = {height_m:.2f} m, but the floor must be z = 0")
    if world_from_optical[2, 2] > 0.8:
        raise GlassError("the camera looks up: is its frame_id a body frame, not an optical one?")


def _tall_enough(slopes: Floats, inside: Flags, lengths: list[int], height_m: float) -> Flags:
    """For each outline point: could its blob be a pane? One that is too low is a floor's gloss."""
    starts = np.cumsum([0, *lengths[:-1]])
    low, high = np.minimum.reduceat(slopes, starts), np.maximum.reduceat(slopes, starts)
    top_seen = np.maximum.reduceat(np.where(inside, slopes, -np.inf), starts) > high - 0.005
    tallest_m = height_m * (1 - high / np.minimum(low, -1e-6))
    return np.repeat(~top_seen | (high > 0) | (tallest_m > LOWEST_PANE_M), lengths)


@cache
def _border(width: int, height: int) -> NDArray[np.int32]:
    picture = np.zeros((height, width), np.uint8)
    picture[BORDER_PX:-BORDER_PX, BORDER_PX:-BORDER_PX] = 1
    return np.asarray(cv2.findContours(picture, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0][0][:, 0])


def _extremes(bins: Any, slopes: Floats) -> Floats:
    extremes = np.full((2, BEARINGS), np.inf) * [[1], [-1]]
    np.minimum.at(extremes[0], bins, slopes)
    np.maximum.at(extremes[1], bins, slopes)
    extremes[np.isinf(extremes)] = np.nan
    return extremes


def _posts(flat: Any, slopes: Floats) -> NDArray[np.void]:
    """Upright edges: bearings at which the outline climbs or falls a long way."""
    if len(flat) <= 2 * TANGENT_PX:
        return np.empty(0, POST)
    ahead = flat.mean()
    turns = np.angle(flat / ahead).astype(float)
    rise, run = (x[2 * TANGENT_PX :] - x[: -2 * TANGENT_PX] for x in (slopes, turns))
    # A far larger rise is the leap from one loop to the next.
    steep = np.flatnonzero((np.abs(run) < 0.4 * np.abs(rise)) & (np.abs(rise) < 0.1))
    turns, slopes = turns[steep + TANGENT_PX], slopes[steep + TANGENT_PX]
    rise = rise[steep] / (2 * TANGENT_PX)
    # Rising and falling edges get a circle of bins each, or a thin mullion would cancel out.
    slots = np.rint((turns + np.pi) / BEARING_STEP).astype(np.intp) + BEARINGS * (rise > 0)
    weights = np.abs(rise)
    window = np.hanning(2 * POST_HALF_WIDTH + 3) ** 0.5
    climb = np.convolve(np.bincount(slots, weights, 2 * BEARINGS + 1), window, "same")
    tallest = cv2.dilate(climb[None], np.ones((1, 4 * POST_HALF_WIDTH + 1)))[0]
    peaks = np.flatnonzero((climb == tallest) & (climb > SHORTEST_POST))
    owner = np.full(len(climb), len(peaks))
    for shift in range(-POST_HALF_WIDTH - 1, POST_HALF_WIDTH + 2):
        owner[(peaks + shift) % len(owner)] = np.arange(len(peaks))
    labels = owner[slots]
    total, turn, slope, turn_2, both, slope_2 = (
        np.bincount(labels, weights * values, len(peaks) + 1)[:-1].astype(float)
        for values in (1, turns, slopes, turns * turns, turns * slopes, slopes * slopes)
    )
    turn, slope = turn / total, slope / total
    height_2 = np.maximum(slope_2 / total - slope**2, 1e-9)
    posts = np.empty(len(peaks), POST)
    posts["lean"] = (both / total - turn * slope) / height_2
    roughness_2 = np.maximum(turn_2 / total - turn**2 - posts["lean"] ** 2 * height_2, 1e-6)
    posts["lean_error"] = 0.6 * np.sqrt(roughness_2 / height_2)
    posts["direction"] = ahead / abs(ahead) * np.exp(1j * turn)
    posts["side"] = np.where(peaks >= BEARINGS, 1, -1)
    return posts
