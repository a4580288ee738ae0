"""Remembers where glass is."""

from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from glass_detector.mapping.archive import Archive
from glass_detector.mapping.camera import Camera
from glass_detector.mapping.outline import Outline
from glass_detector.mapping.plane import (
    BEARINGS,
    DIRECTIONS,
    NOWHERE,
    Flags,
    Floats,
    Motion,
    Points,
    as_xy,
    cell_centres,
)
from glass_detector.mapping.plumb import Plumb
from glass_detector.mapping.poses import Pose
from glass_detector.mapping.returns import Returns, sort_returns
from glass_detector.mapping.tracker import Tracker, View
from glass_detector.mapping.wall import LETHAL_S, REACH_M, gain_s
from glass_detector.mapping.zones import Polygon, Zones
from glassnet import GlassError
from glassnet.pictures import Image

GLASS_COST, LARGEST_GRID_CELLS = 100, 100_000_000
GUESS_LIFE_S, EMPTY_LIFE_S = 20.0, 0.7
FRESH_FOR_M = 4.0  # of travel, after which localisation knows a wall's place better than odometry
LEAP_M, FARTHEST_M = 1.5, 1e7
USUAL_FRAME_S, LONGEST_FRAME_S = 0.1, 0.35
CLOSE_SHARE, CLOSEST_M = 0.7, 0.3


@dataclass
class Eye:
    """What is kept for each camera."""

    plumb: Plumb = field(default_factory=Plumb)
    stamp_s: float = -np.inf
    close_s: Floats = field(default_factory=lambda: np.zeros(BEARINGS))
    close: Points = field(default_factory=lambda: NOWHERE)


class GlassMap:
    """Walls near the robot are tracked in odometry. The rest are archived in the fixed frame."""

    def __init__(
        self,
        resolution_m: float = 0.05,
        robot_height_m: float = 2.0,
        robot_radius_m: float = 0.15,
    ) -> None:
        self.resolution_m, self.zones = resolution_m, Zones()
        self._robot_height_m, self._robot_radius_m = robot_height_m, robot_radius_m
        self.fixed_from_odom = self._last_fixed_from_odom = Motion()
        self._eyes: dict[str, Eye] = defaultdict(Eye)
        self._robot: complex | None = None
        self._travel_m = self._clock_s = 0.0
        self.replace(Archive(resolution_m))

    def replace(self, archive: Archive) -> None:
        """Forget all that was seen, and start from `archive`."""
        self._tracker, self._archive = Tracker(self._robot_height_m), archive
        for eye in self._eyes.values():
            eye.close = NOWHERE

    def observe(
        self,
        mask: Image,
        camera: Camera,
        odom_from_optical: Pose,
        stamp_s: float,
        name: str = "",
        robot: complex | None = None,
        returns: Returns | None = None,
    ) -> None:
        """`name` tells cameras apart. `robot` is the base's place, if not below the camera."""
        if not (np.abs(odom_from_optical) < FARTHEST_M).all():
            raise GlassError(f"no camera stands at {odom_from_optical[:3, 3]}: check the odometry")
        eye = self._eyes[name]
        pose = eye.plumb.corrected(odom_from_optical)
        outline = Outline.trace(mask, camera, pose)
        stance = eye.plumb.stance(pose)
        eye.plumb.learn(outline, pose)
        elapsed_s = stamp_s - eye.stamp_s
        elapsed_s = min(elapsed_s, LONGEST_FRAME_S) if 0 < elapsed_s < np.inf else USUAL_FRAME_S
        eye.stamp_s = stamp_s
        self._clock_s += elapsed_s / len(self._eyes)
        self._travel(outline.origin if robot is None else robot)

        odom_from_fixed = self.fixed_from_odom.inverse()
        for wall in self._archive.take_in_view(outline, odom_from_fixed):
            wall.viewed_at_m = self._travel_m
            self._tracker.walls.append(wall)
        rim, solid_m = sort_returns(returns, outline)
        view = View(outline, self._clock_s, elapsed_s, stance, rim, solid_m)
        viewed, too_close = self._tracker.observe(view, self._in_door)
        for wall in viewed:
            wall.viewed_at_m = self._travel_m
        self._guess_close(eye, outline, too_close, elapsed_s)
        self._retire(self.fixed_from_odom)

    def clear_region(self, region: Polygon) -> None:
        self._archive.erase(region)
        for wall in self._tracker.walls:
            wall.keep(~region.holds(self.fixed_from_odom(wall.marked())))

    def localise(self, fixed_from_odom: Motion) -> None:
        """The fixed frame has appeared. Until now, the odometry's stood in for it."""
        self._archive = self._archive.moved(fixed_from_odom)
        self.fixed_from_odom = self._last_fixed_from_odom = fixed_from_odom

    def snapshot(self) -> Archive:
        """All that is confirmed, in the fixed frame. A door will not be as it was left."""
        archive = self._archive.copy()
        for wall in self._tracker.obstacles():
            archive.add(wall.remembered(self.fixed_from_odom))
        for door in self.zones.door:
            archive.erase(Polygon(door))
        return archive

    def points(self) -> Floats:
        """The (N, 2) centres of the lethal cells. Where two walls meet, a cell may repeat."""
        close = (e.close for e in self._eyes.values())
        near = np.concatenate(
            [NOWHERE, *close, *(wall.points() for wall in self._tracker.obstacles())]
        )
        if self._robot is not None:
            near = near[np.abs(near - self._robot) > self._robot_radius_m]
        near = cell_centres(self.fixed_from_odom(near), self.resolution_m)
        return as_xy(self.zones.applied(np.append(near, self._archive.cells()), self.resolution_m))

    def _in_door(self, points: Points) -> Flags:
        return self.zones.in_door(self.fixed_from_odom(points))

    def _travel(self, robot: complex) -> None:
        step_m = 0.0 if self._robot is None else abs(robot - self._robot)
        self._robot = robot
        self._travel_m += step_m if step_m < LEAP_M else FRESH_FOR_M + step_m
        if step_m >= LEAP_M:
            self._retire(self._last_fixed_from_odom)  # odometry may have been reset
        self._last_fixed_from_odom = self.fixed_from_odom

    def _guess_close(self, eye: Eye, outline: Outline, too_close: Flags, elapsed_s: float) -> None:
        """Glass that reaches the picture's lower border is nearer than the floor there."""
        eye.close_s = np.where(too_close, eye.close_s + gain_s(elapsed_s), 0)
        with np.errstate(divide="ignore"):
            floor_m = outline.height_m / -outline.view[0]
        bins = (eye.close_s >= LETHAL_S) & (floor_m > 0) & (floor_m < REACH_M)
        range_m = np.maximum(CLOSE_SHARE * floor_m[bins], CLOSEST_M)
        eye.close = outline.origin + range_m * DIRECTIONS[bins]

    def _retire(self, fixed_from_odom: Motion) -> None:
        """Drop guesses that have expired, and archive what the robot has left behind."""
        obstacles, staying = self._tracker.obstacles(), []
        for wall in self._tracker.walls:
            gaps_m = np.abs(wall.spots["point"] - self._robot)
            left = self._travel_m - wall.viewed_at_m > FRESH_FOR_M
            leaving = gaps_m > (0 if left else REACH_M + 1.5)
            # A long wall goes in pieces, so that its far end does not swing with the near one.
            if left or leaving.sum() > 30:
                if wall in obstacles:
                    self._archive.add(wall.remembered(fixed_from_odom, leaving))
                wall.keep(~leaving & (gaps_m > self._robot_radius_m))
            elif (gaps_m < self._robot_radius_m).any():
                wall.keep(gaps_m > self._robot_radius_m)
            life_s = np.inf if wall.track.confirmed else GUESS_LIFE_S
            unseen_s = self._clock_s - wall.seen_at_s
            if unseen_s < (life_s if len(wall.spots) else EMPTY_LIFE_S):
                staying.append(wall)
        self._tracker.walls = staying


def as_grid(points: Floats, resolution_m: float) -> tuple[NDArray[np.int8], Floats]:
    """Costs by [y, x], cropped to the points, and the position of their lowest corner."""
    cells = np.floor(points / resolution_m).astype(int)
    if not len(cells):
        return np.zeros((1, 1), np.int8), np.zeros(2)
    corner = cells.min(axis=0)
    columns, rows = (cells - corner).T
    if (int(rows.max()) + 1) * (int(columns.max()) + 1) > LARGEST_GRID_CELLS:
        extent = f"{columns.max() * resolution_m:.0f} x {rows.max() * resolution_m:.0f} m"
        raise GlassError(f"the glass spans {extent}, which is too much for one grid")
    costs = np.zeros((rows.max() + 1, columns.max() + 1), np.int8)
    costs[rows, columns] = GLASS_COST
    return costs, corner * resolution_m
