"""Where the camera stands and how it moves."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from glassnet.geometry import optical_pose, pinhole
from glassnet.training.scenes.layout import Span
from glassnet.training.scenes.palette import Palette

WALL_MARGIN_M = 0.35


@dataclass(frozen=True)
class View:
    """The camera's body pose in the world at one time, and its horizontal field of view."""

    stamp_s: float
    x: float
    y: float
    z: float
    roll: float
    pitch: float
    yaw: float
    hfov: float

    @property
    def world_from_optical(self) -> NDArray[np.float64]:
        return optical_pose(self.x, self.y, self.z, self.roll, self.pitch, self.yaw)

    def intrinsics(self, width: int, height: int) -> NDArray[np.float64]:
        return pinhole(self.hfov, width, height)

    def rays(self, width: int, height: int) -> NDArray[np.float64]:
        """(H, W, 3): the point at a depth of 1 m behind each pixel, in the optical frame."""
        pixels = np.dstack([*np.meshgrid(range(width), range(height)), np.ones((height, width))])
        return np.asarray(pixels @ np.linalg.inv(self.intrinsics(width, height)).T)


@dataclass(frozen=True)
class Hall:
    """The space that the camera moves in. Its main facade lies along y = 0, at the far end."""

    width: float
    depth: float
    door_x: float

    def clamp(self, x: float, y: float) -> Span:
        margin = WALL_MARGIN_M
        return min(max(x, margin), self.width - margin), min(max(y, margin - self.depth), -margin)


def still(rng: Palette, hall: Hall, outdoors: bool) -> View:
    """A robot's or a person's view: most often of the facade, and often of its door."""
    target_x = hall.door_x + rng.gauss(0, 0.5) if rng.chance(0.55) else rng.uniform(0, hall.width)
    bearing = rng.triangular(-1.35, 1.35)
    distance = rng.spread(0.5, 1.5) if rng.chance(0.15) else rng.spread(1.4, 8.0)
    x, y = hall.clamp(target_x + distance * math.sin(bearing), -distance * math.cos(bearing))
    yaw = math.atan2(-y, target_x - x) + rng.gauss(0, 0.22)
    if not outdoors and rng.chance(0.15):
        yaw = rng.uniform(-math.pi, math.pi)
    hand_held = rng.chance(0.35)
    z = rng.uniform(1.3, 1.75) if hand_held else rng.uniform(0.2, 1.4)
    roll = rng.gauss(0, 0.06 if hand_held else 0.01)
    pitch = math.radians(rng.triangular(-14, 22, 0))
    return View(0.0, x, y, z, roll, pitch, yaw, math.radians(rng.uniform(52, 98)))


def triplet(rng: Palette, hall: Hall, outdoors: bool) -> list[View]:
    """Three frames from a camera that drives, turns on the spot or creeps."""
    views = [still(rng, hall, outdoors)]
    gap_s = rng.uniform(0.07, 0.4)
    speed = 0.0 if rng.chance(0.12) else rng.uniform(0.1, 1.0)
    course = rng.gauss(0, 0.1) if rng.chance(0.6) else rng.uniform(-math.pi, math.pi)
    turn_rate = rng.gauss(0, 0.2 if speed else 0.4)
    for _ in range(2):
        last, step = views[-1], speed * gap_s
        heading = last.yaw + course
        x, y = hall.clamp(last.x + step * math.cos(heading), last.y + step * math.sin(heading))
        pitch, yaw = last.pitch + rng.gauss(0, 0.006), last.yaw + turn_rate * gap_s
        views.append(replace(last, stamp_s=last.stamp_s + gap_s, x=x, y=y, pitch=pitch, yaw=yaw))
    return views


def drive(rng: Palette, hall: Hall, frames: int) -> list[View]:
    """A robot that curves up to the door and stops short of it, filmed at 5 Hz."""
    start = hall.clamp(hall.door_x + rng.uniform(-1.5, 1.5), -rng.uniform(4.0, 5.0))
    z, pitch = rng.uniform(0.4, 1.0), math.radians(rng.uniform(0, 10))
    hfov = math.radians(rng.uniform(68, 90))
    offset, run = start[0] - hall.door_x, -1.3 - start[1]
    views = []
    for index, done in enumerate(np.linspace(0, 1, frames).tolist()):
        x = hall.door_x + offset * (1 + math.cos(math.pi * done)) / 2
        yaw = math.atan2(run, -offset * math.pi / 2 * math.sin(math.pi * done))
        views.append(View(0.2 * index, x, start[1] + run * done, z, 0.0, pitch, yaw, hfov))
    return views


def wander(rng: Palette, hall: Hall, outdoors: bool, frames: int) -> list[View]:
    """Any camera that nears the glass, passes along it, turns on the spot or stands, at 5 Hz."""
    views = [still(rng, hall, outdoors)]
    manner = rng.choices(("near", "pass", "turn", "stand"), (5, 3, 1, 1))[0]
    step = rng.uniform(0.05, 0.18) * (manner in ("near", "pass"))
    course = views[0].yaw if manner == "near" else (0.0 if views[0].x < hall.width / 2 else math.pi)
    turn = {"turn": rng.choice((-1, 1)) * rng.uniform(0.04, 0.12), "stand": 0.0}
    turn_per_frame = turn.get(manner, rng.gauss(0, 0.008))
    for index in range(1, frames):
        last = views[-1]
        x, y = hall.clamp(last.x + step * math.cos(course), last.y + step * math.sin(course))
        views.append(replace(last, stamp_s=0.2 * index, x=x, y=y, yaw=last.yaw + turn_per_frame))
    return views
