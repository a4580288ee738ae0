"""Maps drives, and scores each map at the drive's end, as it lies relative to the robot."""

import time
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from glass_detector.mapping.camera import Camera
from glass_detector.mapping.glass_map import GlassMap
from glass_detector.mapping.plane import Flags, Floats, as_xy
from glass_detector.mapping.poses import Pose
from glass_detector.mapping.returns import Returns, from_depth, from_scan
from glass_detector.simulation import scoring
from glass_detector.simulation.drives import Drive, Odometer
from glass_detector.simulation.world import SIZE, World
from glassnet.pictures import Image
from glassnet.training.scenes.layout import Opening
from glassnet.training.scenes.shots import View
from glassnet.training.scenes.silhouettes import project

SEEN_WITHIN_M, ROBOT_WIDTH_M, ROBOT_HEIGHT_M = 4.0, 0.5, 2.0
LOWEST_CAMERA_M, LEAST_TRAVEL_M = 0.4, 1.0
DEPTH_SIZE, LIDAR_HEIGHT_M = (160, 120), 0.2
SENSORS = ("camera", "depth", "lidar")


@dataclass(frozen=True)
class Outcome:
    drive: Drive
    lethal: Floats
    in_envelope: bool
    found: Floats
    in_front: Flags  # of `found`: seen with no other pane before it
    range_errors_m: Floats
    stray: Floats
    passable: list[bool]
    frame_ms: list[float]


def run_drive(
    drive: Drive, masks: Iterable[Image], truths: list[Image], sensor: str, seed: int
) -> Outcome:
    """`masks` are mapped. `truths` say which glass was in sight."""
    rng, glass_map, frame_ms = np.random.default_rng(seed), GlassMap(), []
    odometer = Odometer(rng)
    for view, world, mask in zip(drive.views, drive.worlds, masks, strict=True):
        pose, camera = odometer.read(view), Camera(view.intrinsics(*mask.shape[::-1]))
        returns = _sense(sensor, world, view, pose, rng)
        started = time.perf_counter()
        glass_map.observe(mask, camera, pose, view.stamp_s, returns=returns)
        points = glass_map.points()
        frame_ms.append(1000 * (time.perf_counter() - started))
    lethal = as_xy(odometer.odom_from_world.inverse()(points @ (1, 1j)))
    world, last = drive.worlds[-1], drive.views[-1]
    panes = [pane for pane in world.panes if pane.bottom < ROBOT_HEIGHT_M]
    samples = [scoring.along([pane], 0.05) for pane in panes]
    sights = [_seen(xy, pane, drive, truths) for xy, pane in zip(samples, panes, strict=True)]
    seen = [xy[at_all] for xy, (at_all, _) in zip(samples, sights, strict=True)]
    robot = np.array([last.x, last.y])
    errors = [
        scoring.range_errors_m(lethal, *pair, robot) for pair in zip(seen, panes, strict=True)
    ]
    walls = [sheet for sheet in (*panes, *world.solids) if sheet.bottom < ROBOT_HEIGHT_M]
    widths_m = (
        scoring.clear_width_m(lethal, door, glass_map.resolution_m) for door in drive.doorways
    )
    return Outcome(
        drive,
        lethal,
        last.z >= LOWEST_CAMERA_M and _edge_travel_m(panes, drive) >= LEAST_TRAVEL_M,
        scoring.found(lethal, np.concatenate(seen)),
        np.concatenate([directly[at_all] for at_all, directly in sights]),
        np.concatenate(errors),
        scoring.stray(lethal, scoring.along(walls)),
        [width_m >= ROBOT_WIDTH_M for width_m in widths_m],
        frame_ms,
    )


def summary(outcomes: list[Outcome]) -> dict[str, float]:
    """Pooled over every sample of pane, lethal cell, doorway or frame."""
    found, in_front, errors_m, stray, passable, frame_ms = (
        np.concatenate([getattr(outcome, name) for outcome in outcomes])
        for name in ("found", "in_front", "range_errors_m", "stray", "passable", "frame_ms")
    )
    errors_m = errors_m if len(errors_m) else np.array([np.nan])
    figures = {
        "drives": len(outcomes),
        "lethal_within_15_cm": found.sum() / max(1, len(found)),
        "of_glass_in_front": found[in_front].sum() / max(1, in_front.sum()),
        "median_range_error_m": np.median(np.abs(errors_m)),
        "far_side_p95_m": np.quantile(errors_m, 0.95),
        "cells_beyond_30_cm": stray.sum() / max(1, len(stray)),
        "doorways_passable": passable.mean() if len(passable) else 1,
        "mean_frame_ms": frame_ms.mean(),
    }
    return {name: round(float(value), 3) for name, value in figures.items()}


def _sense(
    sensor: str, world: World, view: View, believed: Pose, rng: np.random.Generator
) -> Returns | None:
    """Depth has 1% of noise, and the lidar 1 cm."""
    if sensor == "depth":
        depth_m = world.depth(view, DEPTH_SIZE)
        depth_m *= rng.normal(1, 0.01, depth_m.shape)
        return from_depth(depth_m, Camera(view.intrinsics(*DEPTH_SIZE)), believed)
    if sensor == "lidar":
        angles = np.radians(np.arange(-180, 180, 0.5))
        ranges_m = world.scan(view.x, view.y, LIDAR_HEIGHT_M, view.yaw + angles)
        yaw = np.arctan2(believed[1, 2], believed[0, 2])
        level = np.eye(4)
        level[:3, 3] = *believed[:2, 3], LIDAR_HEIGHT_M
        return from_scan(ranges_m + rng.normal(0, 0.01, len(angles)), yaw + angles, level)
    return None


def _pixels(view: View, xy: Floats, z: float, size: tuple[int, int]) -> tuple[Flags, Floats]:
    """Which of these points are in the picture and within reach, and their pixels."""
    projected = project(view, np.column_stack([xy, np.full(len(xy), z)]), size)
    pixels = projected[:, :2] / np.maximum(projected[:, 2:], 1e-6)
    shown = (projected[:, 2] > 0) & ((pixels >= 0) & (pixels < size)).all(axis=1)
    return shown & (np.linalg.norm(xy - (view.x, view.y), axis=1) < SEEN_WITHIN_M), pixels


def _seen(xy: Floats, pane: Opening, drive: Drive, truths: list[Image]) -> tuple[Flags, Flags]:
    """Which points were seen at all, and which not only through another pane."""
    seen, middle_m = np.zeros((2, len(xy)), bool), (pane.bottom + min(pane.top, ROBOT_HEIGHT_M)) / 2
    for view, world, truth in zip(drive.views, drive.worlds, truths, strict=True):
        rays = xy @ (1, 1j) - complex(view.x, view.y)
        for z in (pane.bottom + 0.15, middle_m):
            shown, pixels = _pixels(view, xy, z, (truth.shape[1], truth.shape[0]))
            columns, rows = pixels[shown].astype(int).T
            shown[shown] = truth[rows, columns] > 0
            seen[0] |= shown
            if (shown & ~seen[1]).any():
                first_m = World([], tuple(world.panes)).scan(view.x, view.y, z, np.angle(rays))
                seen[1] |= shown & (first_m > np.abs(rays) - 0.05)
    return seen[0], seen[1]


def _edge_travel_m(panes: list[Opening], drive: Drive) -> float:
    """How far the robot went with a lower or an upper edge in the picture and within reach."""
    edges = [(scoring.along([pane], 0.2), z) for pane in panes for z in (pane.bottom, pane.top)]
    steps_m = np.abs(np.diff([complex(view.x, view.y) for view in drive.views]))
    shown = [any(_pixels(view, *edge, SIZE)[0].any() for edge in edges) for view in drive.views[1:]]
    return float(steps_m[shown].sum())
