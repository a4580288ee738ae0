"""A scene as plain data. Units are metres and radians; z is up and the floor is z = 0."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np

Triple = tuple[float, float, float]
Span = tuple[float, float]
Finish = Literal["clear", "frosted", "opaque"]

LOWEST_WALL_M, THICKEST_WALL_M = 2.2, 0.5


@dataclass(frozen=True)
class Material:
    """A surface. A `texture` repeats every `tile_m`, or fills the face when that is None."""

    colour: Triple
    roughness: float = 0.7
    metallic: float = 0.0
    emission: float = 0.0
    texture: Path | None = None
    tile_m: float | None = 1.0
    joints_m: Span | None = None


@dataclass(frozen=True)
class Part:
    """A unit shape or a glTF model, scaled to `size`, turned by `yaw` and put at `centre`.

    A part with a `finish` is labelled glass: a pane, or a film, sticker or edge on one.
    """

    shape: str | Path
    centre: Triple
    size: Triple
    yaw: float
    material: Material
    finish: Finish | None = None


@dataclass(frozen=True)
class Opening:
    """An upright rectangle between two floor points: a pane, or a doorway without one."""

    start: Span
    end: Span
    bottom: float
    top: float


@dataclass(frozen=True)
class Lamp:
    """A soft light that shines down and is not seen itself."""

    centre: Triple
    size: Span
    watts: float
    colour: Triple


@dataclass
class Layout:
    """Everything in a scene but the cameras."""

    parts: list[Part] = field(default_factory=list)
    lamps: list[Lamp] = field(default_factory=list)
    panes: list[Opening] = field(default_factory=list)
    doorways: list[Opening] = field(default_factory=list)
    panorama: Path | None = None
    sky_strength: float = 1.0
    sky_yaw: float = 0.0

    def walls(self) -> list[Opening]:
        """The centre line of each thin, solid box that rises from the floor to above a door."""
        walls = []
        for part in self.parts:
            (x, y, z), (length, thickness, height) = part.centre, part.size
            upright = z - height / 2 < 0.05 and height > LOWEST_WALL_M
            if part.shape == "box" and not part.finish and upright and thickness < THICKEST_WALL_M:
                dx, dy = length / 2 * math.cos(part.yaw), length / 2 * math.sin(part.yaw)
                walls.append(Opening((x - dx, y - dy), (x + dx, y + dy), 0.0, height))
        return walls


@dataclass(frozen=True)
class Site:
    """Adds to a layout in a local frame: x runs along a wall and y points behind it."""

    layout: Layout
    origin: Span = (0.0, 0.0)
    yaw: float = 0.0

    def world(self, x: float, y: float) -> Span:
        cos, sin = float(np.cos(self.yaw)), float(np.sin(self.yaw))
        return self.origin[0] + cos * x - sin * y, self.origin[1] + sin * x + cos * y

    def at(self, x: float, y: float, yaw: float = 0.0) -> "Site":
        return Site(self.layout, self.world(x, y), self.yaw + yaw)

    def add(
        self,
        x: Span,
        y: Span,
        z: Span,
        material: Material,
        shape: str | Path = "box",
        finish: Finish | None = None,
    ) -> None:
        if x[1] <= x[0] or z[1] <= z[0]:
            return
        centre = (*self.world(sum(x) / 2, sum(y) / 2), sum(z) / 2)
        size = (x[1] - x[0], max(y[1] - y[0], 1e-3), z[1] - z[0])
        self.layout.parts.append(Part(shape, centre, size, self.yaw, material, finish))

    def opening(self, x: Span, z: Span) -> Opening:
        return Opening(self.world(x[0], 0), self.world(x[1], 0), *z)
