"""Seeded drives up to, or along, a glazed wall on y = 0 with a doorway at x = 0."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from glass_detector.mapping.plane import Motion
from glass_detector.mapping.poses import Pose
from glass_detector.simulation.world import World
from glassnet.training.scenes.layout import Opening
from glassnet.training.scenes.shots import View
from glassnet.training.scenes.store import Shot

KINDS = ("head-on", "oblique", "along", "corner", "occluded", "door opens")
DOORWAY = Opening((-0.45, 0), (0.45, 0), 0, 2.1)
RATE_HZ, SPEED_M_S, STOP_M = 10, 0.6, 1.5
WALL_HEIGHT_M = 4.0
MOUNT_ERROR, DRIFT = np.radians(1), 0.02


@dataclass(frozen=True)
class Drive:
    name: str
    views: list[View]  # the truth
    worlds: list[World]  # at each view
    doorways: list[Opening]

    @classmethod
    def of(cls, shot: Shot, frames: int | None = None) -> "Drive":
        views = shot.views[:frames]
        worlds = [World(shot.panes, tuple(shot.walls))] * len(views)
        ahead = [door for door in shot.doorways if door.start[1] == door.end[1] == 0]
        return cls(shot.folder.parent.name, views, worlds, ahead)


class Odometer:
    """What a robot believes of its camera's pose: a degree of tilt, and 2% of drift."""

    def __init__(self, rng: Generator) -> None:
        axis = np.exp(2j * np.pi * rng.random()) * MOUNT_ERROR
        self._tilt = axis.real, axis.imag
        drift = np.exp(2j * np.pi * rng.random()) * DRIFT  # ahead and aside, over 4 m
        self._scale, self._veer = 1 + drift.real, drift.imag / 2
        self._turn_scale = 1 + DRIFT * rng.choice((-1, 1))
        self._rng = rng
        self._last: View | None = None
        self.odom_from_world = Motion()

    def read(self, view: View) -> Pose:
        last = self._last or view
        self._last = view
        here, before = complex(view.x, view.y), complex(last.x, last.y)
        error = self._veer * abs(here - before) + (self._turn_scale - 1) * (view.yaw - last.yaw)
        turn = self.odom_from_world.turn * np.exp(1j * error)
        believed = self.odom_from_world(before) + self._scale * turn * (here - before)
        self.odom_from_world = Motion(turn, believed - turn * here)
        roll, pitch = np.add(self._tilt, (view.roll, view.pitch)) + self._rng.normal(0, 0.002, 2)
        yaw = view.yaw + np.angle(turn)
        changes = {"x": believed.real, "y": believed.imag, "roll": roll, "pitch": pitch, "yaw": yaw}
        return replace(view, **changes).world_from_optical


def glazed(rng: Generator, corner_x: float | None = None) -> World:
    """Bays on either side of the doorway, framed or not, on a sill half of the time."""
    sill_m = 0.0 if rng.random() < 0.5 else rng.uniform(0.05, 0.8)
    top_m, bay_m = rng.uniform(2.1, 3.2), rng.uniform(0.9, 2.5)
    frame_m = rng.choice((0.0, rng.uniform(0.03, 0.08)), p=(0.3, 0.7))
    right = corner_x or rng.uniform(2.0, 6.0)
    runs = [(-0.45 + 0j, -rng.uniform(2.0, 6.0) + 0j), (0.45 + 0j, right + 0j)]
    runs += [(right + 0j, right - 6j)] if corner_x else []
    panes, solids = [replace(DOORWAY, bottom=2.1, top=top_m)], []

    def sheet(start: complex, end: complex, bottom: float, top: float) -> Opening:
        return Opening((start.real, start.imag), (end.real, end.imag), bottom, top)

    for start, end in runs:
        joints = np.linspace(start, end, 1 + max(1, round(abs(end - start) / bay_m)))
        member = frame_m * (end - start) / abs(end - start)
        panes += [sheet(a + member, b, sill_m, top_m) for a, b in pairwise(joints)]
        solids += [sheet(joint, joint + member, 0, top_m) for joint in joints if frame_m]
        solids += [sheet(start, end, 0, sill_m), sheet(start, end, top_m, WALL_HEIGHT_M)]
        if not (corner_x and end == right):
            solids.append(sheet(end, end + 4 * (end - start) / abs(end - start), 0, WALL_HEIGHT_M))
    behind_m = rng.uniform(2, 5)
    return World(
        panes, tuple(solids), (), (Opening((-12, behind_m), (12, behind_m), 0, WALL_HEIGHT_M),)
    )


def mounted(rng: Generator, lowest_m: float = 0.2) -> View:
    z, pitch = rng.uniform(lowest_m, 1.4), np.radians(rng.uniform(-10, 20))
    return View(0, 0, 0, z, 0, pitch, 0, np.radians(rng.uniform(68, 92)))


def drive(seed: int) -> Drive:
    rng, kind = np.random.default_rng(seed), KINDS[seed % len(KINDS)]
    corner_x = rng.uniform(1.6, 2.6) if kind == "corner" else None
    world, camera = glazed(rng, corner_x), mounted(rng)
    slant = {"oblique": rng.uniform(0.4, 0.9) * rng.choice((-1, 1)), "corner": rng.uniform(-0.6, 0)}
    heading = 0.0 if kind == "along" else np.pi / 2 + slant.get(kind, rng.uniform(-0.15, 0.15))
    end = complex(-1.5 if kind == "along" else rng.uniform(-0.8, 0.1), -STOP_M)
    left_m = np.arange(4.0, -1e-9, -SPEED_M_S / RATE_HZ)
    weave = rng.uniform(0, 0.12) * np.sin(left_m * rng.uniform(1, 3))
    steps = np.exp(1j * (heading + weave)) * SPEED_M_S / RATE_HZ
    path = steps.cumsum() - steps.sum() + end
    views = [
        replace(camera, stamp_s=index / RATE_HZ, x=at.real, y=at.imag, yaw=heading + sway)
        for index, (at, sway) in enumerate(zip(path, weave, strict=True))
    ]
    worlds = [world] * len(views)
    if kind == "door opens":
        shut = replace(world, panes=[*world.panes, DOORWAY])
        worlds = [shut if left > 1.8 else world for left in left_m]
    if kind == "occluded":
        x, y = rng.uniform(0.7, 1.5) * rng.choice((-1, 1)), -rng.uniform(0.2, 0.8)
        bench, crossing_s = Opening((x, y), (x + np.sign(x), y), 0, 0.45), rng.uniform(2, 6)
        worlds = [
            replace(world, occluders=(bench, walker(view.stamp_s - crossing_s))) for view in views
        ]
    return Drive(f"{seed} {kind}", views, worlds, [DOORWAY])


def walker(x: float, y: float = -0.9) -> Opening:
    return Opening((x - 0.25, y), (x + 0.25, y), 0, 1.75)
