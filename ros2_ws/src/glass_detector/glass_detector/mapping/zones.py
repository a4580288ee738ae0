"""Areas of the fixed frame where the operator knows better than the camera."""

from dataclasses import dataclass
from functools import cache
from typing import Annotated

import numpy as np
from pydantic import Field

from glass_detector.mapping.plane import Flags, Points, cell_centres
from glassnet import GlassError
from glassnet.config import Record

Corners = Annotated[tuple[tuple[float, float], ...], Field(min_length=3)]
LARGEST_ZONE_CELLS = 4_000_000


@dataclass(frozen=True)
class Polygon:
    corners: Corners

    def holds(self, points: Points) -> Flags:
        inside = np.zeros(len(points), bool)
        x, y = points.real, points.imag
        for (x0, y0), (x1, y1) in zip(self.corners, np.roll(self.corners, 1, 0), strict=True):
            if y0 != y1:
                inside ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
        return inside


@cache
def _filled(corners: Corners, resolution_m: float) -> Points:
    """The cells inside a polygon and on its rim, so that a thin one is a wall too."""
    low, high = (np.floor(f(corners, axis=0) / resolution_m) for f in (np.min, np.max))
    if np.prod(high - low + 1) > LARGEST_ZONE_CELLS:
        raise GlassError(f"the `always` zone at {corners[0]} is too large: are its units metres?")
    x, y = np.meshgrid(*map(np.arange, low, high + 1))
    cells = (x + 1j * y + 0.5 + 0.5j).ravel() * resolution_m
    ring = np.array([complex(*corner) for corner in (*corners, corners[0])])
    along = np.concatenate([[0], np.abs(np.diff(ring)).cumsum()])
    rim = np.interp(np.arange(0, along[-1], resolution_m / 4), along, ring)
    return cell_centres(np.append(cells[Polygon(corners).holds(cells)], rim), resolution_m)


class Zones(Record):
    door: tuple[Corners, ...] = ()  # any view of an opening clears here
    never: tuple[Corners, ...] = ()
    always: tuple[Corners, ...] = ()

    def in_door(self, points: Points) -> Flags:
        return _within(self.door, points)

    def applied(self, cells: Points, resolution_m: float) -> Points:
        if self.never:
            cells = cells[~_within(self.never, cells)]
        return np.concatenate([cells, *(_filled(zone, resolution_m) for zone in self.always)])


def _within(zones: tuple[Corners, ...], points: Points) -> Flags:
    inside = np.zeros(len(points), bool)
    for corners in zones:
        inside |= Polygon(corners).holds(points)
    return inside
