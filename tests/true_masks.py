"""Exact masks of upright panes, by ray casting, and drives toward a wall with a doorway."""

from dataclasses import replace

import numpy as np

from glass_detector.mapping.camera import Camera
from glass_detector.mapping.glass_map import GlassMap
from glass_detector.simulation import scoring
from glass_detector.simulation.world import World
from glassnet.training.scenes.layout import Opening
from glassnet.training.scenes.shots import View

DOORWAY = Opening((-0.45, 0), (0.45, 0), 0, 2.1)
WALL = [Opening((-2.2, 0), (-0.45, 0), 0, 2.6), Opening((0.45, 0), (2.2, 0), 0, 2.6)]
TRANSOM = Opening(DOORWAY.start, DOORWAY.end, 2.1, 2.6)
CLOSED = [*WALL, DOORWAY]
FACING = View(0, 0, -2, 0.6, 0, 0.1, np.pi / 2, 1.4)
SIZE = (320, 240)


def true_mask(view, panes, rays=None):
    rays = (view.rays(*SIZE) if rays is None else rays) @ view.world_from_optical[:3, :3].T
    mask = np.zeros(rays.shape[:2], bool)
    for pane in panes:
        span, offset = np.subtract(pane.end, pane.start), np.subtract(pane.start, (view.x, view.y))
        normal = np.array([-span[1], span[0]])
        with np.errstate(divide="ignore", invalid="ignore"):
            reach = (offset @ normal) / (rays[..., :2] @ normal)
            along = (reach[..., None] * rays[..., :2] - offset) @ span / (span @ span)
            z = view.z + reach * rays[..., 2]
        mask |= (reach > 0) & (along >= 0) & (along <= 1) & (z >= pane.bottom) & (z <= pane.top)
    return 255 * mask.astype(np.uint8)


def approach(seed, count=40):
    """From 5 m to 1 m before the door, straight on or at a slant, weaving a little."""
    rng = np.random.default_rng(seed)
    z, roll, pitch = (
        rng.uniform(0.4, 1.2),
        rng.uniform(-0.05, 0.05),
        np.radians(rng.uniform(-5, 20)),
    )
    hfov, slant = np.radians(rng.uniform(70, 95)), rng.uniform(-0.35, 0.35)
    return [
        View(
            0.1 * index,
            d * np.sin(slant),
            -d * np.cos(slant),
            z,
            roll,
            pitch,
            np.pi / 2 + slant + 0.2 * np.sin(index / 2),
            hfov,
        )
        for index, d in enumerate(np.linspace(5, 1, count))
    ]


def assert_wall_with_open_door(lethal):
    assert scoring.found(lethal, scoring.along(WALL)).mean() >= 0.95
    assert scoring.stray(lethal, scoring.along(WALL)).mean() <= 0.01
    assert scoring.clear_width_m(lethal, DOORWAY, 0.05) >= 0.7


class Mapper(GlassMap):
    """A map that is shown views of a world, ten a second."""

    now_s = 0.0

    def see(self, views, panes, occluders=(), **options):
        for view in views:
            self.now_s += 0.1
            mask = World(panes, occluders=occluders).mask(view, SIZE)
            camera = Camera(view.intrinsics(*SIZE))
            self.observe(mask, camera, view.world_from_optical, self.now_s, **options)
        return self

    @property
    def door_m(self):
        return scoring.clear_width_m(self.points(), DOORWAY, 0.05)

    def covers(self, panes):
        return scoring.found(self.points(), scoring.along(panes)).mean()


def straight(to_y=-2.0, from_y=-4.0, **changes):
    return [replace(FACING, y=y, **changes) for y in np.arange(from_y, to_y + 0.01, 0.1)]
