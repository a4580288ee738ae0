"""A round robot plans on its live glass map, to a goal whose straight line runs through a pane."""

from collections import deque
from dataclasses import replace
from typing import Any, NamedTuple

import cv2
import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from glass_detector.mapping.camera import Camera
from glass_detector.mapping.glass_map import GlassMap
from glass_detector.mapping.plane import NOWHERE, Points, as_xy
from glass_detector.mapping.poses import Pose
from glass_detector.simulation import scoring
from glass_detector.simulation.benchmark import LOWEST_CAMERA_M, ROBOT_WIDTH_M
from glass_detector.simulation.drives import (
    DOORWAY,
    RATE_HZ,
    WALL_HEIGHT_M,
    Drive,
    Odometer,
    glazed,
    mounted,
)
from glass_detector.simulation.world import SIZE, ragged
from glassnet.training.scenes.shots import View

LATENCY_S, TURN_RATE, LONGEST_RUN_M = 0.3, 1.2, 30.0
CELL_M, CORNER, SHAPE = 0.1, -6 - 5.5j, (76, 121)
RADIUS_M = ROBOT_WIDTH_M / 2


class Run(NamedTuple):
    drive: Drive
    lethal: Points
    touched: bool
    arrived: bool


class Planner:
    """Dijkstra on a grid where the unknown is free and nearness to an obstacle costs."""

    def __init__(self, goal: complex, solids: Points) -> None:
        rows, columns = np.indices(SHAPE)
        self._centres = (CORNER + CELL_M * (columns + 1j * rows)).ravel()
        self._solids, self._goal = solids, self._nearest(goal)
        moves = np.array([complex(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y])
        reached = (self._centres[:, None] + CELL_M * moves).ravel()
        self._neighbours, self._lengths = (
            self._nearest(reached),
            np.resize(abs(moves), len(reached)),
        )

    def next_point(self, here: complex, glass: Points) -> complex | None:
        fine = np.ones((4 * SHAPE[0], 4 * SHAPE[1]), np.uint8)
        x, y = np.rint(as_xy(np.append(self._solids, glass) - CORNER) * 4 / CELL_M).astype(int).T
        within = (x >= 0) & (y >= 0) & (x < fine.shape[1]) & (y < fine.shape[0])
        fine[y[within], x[within]] = 0
        room_m = cv2.distanceTransform(fine, cv2.DIST_L2, 5)[::4, ::4].ravel() * CELL_M / 4
        costs = 1 + 30 * np.exp(-10 * np.maximum(room_m - RADIUS_M, 0))
        costs[room_m < RADIUS_M] = 1e4  # only a robot that is already this close may use it
        starts = np.arange(0, len(self._neighbours) + 1, 8)
        graph = csr_matrix((self._lengths * costs[self._neighbours], self._neighbours, starts))
        onward = dijkstra(graph, indices=self._goal, return_predecessors=True)[1]
        cell = self._nearest(here)
        for _ in range(3):
            if onward[cell] >= 0:
                if room_m[onward[cell]] < min(RADIUS_M, room_m[cell]):
                    return None
                cell = onward[cell]
        return complex(self._centres[cell])

    @staticmethod
    def _nearest(points: complex | Points) -> Any:
        cells = (points - CORNER) / CELL_M
        index = np.rint(np.array([cells.imag, cells.real])).astype(int)
        return np.asarray(np.ravel_multi_index(tuple(index), SHAPE, mode="clip"))


def run_to_goal(seed: int, speed_m_s: float, rate_hz: float = RATE_HZ) -> Run:
    """Masks are ragged and late. The planner knows the opaque walls, but no sill or frame."""
    rng = np.random.default_rng(seed)
    world, camera = glazed(rng), mounted(rng, LOWEST_CAMERA_M)
    side = rng.choice((-1, 1))
    here = complex(side * rng.uniform(0.9, 1.8), -rng.uniform(3.5, 5))
    goal, yaw = complex(side * rng.uniform(1.0, 1.8), 1.5), np.pi / 2 + rng.uniform(-0.5, 0.5)
    solids = [sheet for sheet in world.solids if sheet.top - sheet.bottom == WALL_HEIGHT_M]
    planner = Planner(goal, np.asarray(scoring.along(solids) @ (1, 1j), complex))
    panes = KDTree(scoring.along([pane for pane in world.panes if pane.bottom < 1]))
    odometer, glass_map, lens = Odometer(rng), GlassMap(), Camera(camera.intrinsics(*SIZE))
    views, late, lethal = [], deque[tuple[View, Pose]](), NOWHERE
    touched = arrived = False
    for step in range(round(LONGEST_RUN_M / speed_m_s * rate_hz)):
        view = replace(camera, stamp_s=step / rate_hz, x=here.real, y=here.imag, yaw=yaw)
        views.append(view)
        late.append((view, odometer.read(view)))
        if len(late) > round(LATENCY_S * rate_hz):
            seen, pose = late.popleft()
            glass_map.observe(ragged(world.mask(seen), rng), lens, pose, seen.stamp_s)
        lethal = odometer.odom_from_world.inverse()(glass_map.points() @ (1, 1j))
        target = planner.next_point(here, lethal)
        error = np.pi if target is None else np.angle((target - here) * np.exp(-1j * yaw))
        yaw += np.clip(min(1, 5 / rate_hz) * error, -TURN_RATE / rate_hz, TURN_RATE / rate_hz)
        here += np.exp(1j * yaw) * speed_m_s / rate_hz * max(0, 1 - (error / 0.7) ** 2)
        touched, arrived = panes.query([here.real, here.imag])[0] < RADIUS_M, abs(here - goal) < 0.3
        if touched or arrived:
            break
    drive = Drive(f"{seed} at {speed_m_s}", views, [world], [DOORWAY])
    return Run(drive, lethal, bool(touched), bool(arrived))
