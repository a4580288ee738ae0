"""Confirmed walls that the robot has left behind, in the fixed frame."""

from copy import copy

import numpy as np

from glass_detector.mapping.outline import Outline
from glass_detector.mapping.plane import NOWHERE, Motion, Points, bearing_bins, cell_centres
from glass_detector.mapping.wall import REACH_M, Wall
from glass_detector.mapping.zones import Polygon


class Archive:
    """`drawn` are lethal points that belong to no wall: a user painted them into a saved map."""

    def __init__(self, resolution_m: float) -> None:
        self.resolution_m, self.drawn = resolution_m, NOWHERE
        self.walls: list[Wall] = []
        self._cells: list[Points] = []
        self._middles, self._radii_m = NOWHERE, np.empty(0)
        self._all: Points | None = None

    def add(self, wall: Wall, cells: Points | None = None) -> None:
        """`cells` stand for the wall's own until it is next seen."""
        points = wall.points()
        if wall.track.confirmed and len(points):
            self.walls.append(wall)
            self._cells.append(cell_centres(points if cells is None else cells, self.resolution_m))
            self._middles = np.append(self._middles, (points[0] + points[-1]) / 2)
            self._radii_m = np.append(self._radii_m, abs(points[0] - points[-1]) / 2)
            self._all = None

    def draw(self, points: Points) -> None:
        self.drawn, self._all = points, None

    def take_in_view(self, outline: Outline, odom_from_fixed: Motion) -> list[Wall]:
        """Hand back the walls that this view can see, in the odometry's frame."""
        taken = []
        gaps_m = np.abs(self._middles - odom_from_fixed.inverse()(outline.origin)) - self._radii_m
        for index in np.flatnonzero(gaps_m < REACH_M)[::-1].tolist():
            rays = odom_from_fixed(self._cells[index]) - outline.origin
            if np.isfinite(outline.view[0, bearing_bins(rays[np.abs(rays) < REACH_M])]).any():
                taken.append(self._pop(index).remembered(odom_from_fixed))
        return taken

    def erase(self, region: Polygon) -> None:
        self.draw(self.drawn[~region.holds(self.drawn)])
        for index in reversed(range(len(self.walls))):
            if region.holds(self._cells[index]).any():
                wall = self._pop(index)
                self.add(wall.remembered(Motion(), ~region.holds(wall.marked())))

    def copy(self) -> "Archive":
        archive = copy(self)
        archive.walls, archive._cells = list(self.walls), list(self._cells)
        return archive

    def moved(self, motion: Motion) -> "Archive":
        archive = Archive(self.resolution_m)
        archive.draw(motion(self.drawn))
        for wall in self.walls:
            archive.add(wall.remembered(motion))
        return archive

    def cells(self) -> Points:
        if self._all is None:
            self._all = np.concatenate([cell_centres(self.drawn, self.resolution_m), *self._cells])
        return self._all

    def _pop(self, index: int) -> Wall:
        self._middles = np.delete(self._middles, index)
        self._radii_m = np.delete(self._radii_m, index)
        self._all = None
        del self._cells[index]
        return self.walls.pop(index)
