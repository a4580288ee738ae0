"""A whole scene from a seed: a hall, what lies behind its walls, and the shots taken in it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from glassnet.training.scenes import facades, furniture, joinery, shots
from glassnet.training.scenes.layout import Lamp, Layout, Material, Site, Span
from glassnet.training.scenes.palette import GROUND, WHITE, Assets, Palette

# Ranges of the hall's width, depth and height, and the chance that another side is glazed.
KINDS: dict[str, tuple[Span, Span, Span, float]] = {
    "office": ((4.5, 9), (4, 8), (2.5, 3.2), 0.3),
    "corridor": ((10, 18), (1.8, 3.2), (2.4, 3.0), 0.4),
    "lobby": ((6, 12), (5, 10), (3.0, 5.0), 0.3),
    "mall": ((9, 16), (5, 10), (3.2, 4.6), 0.6),
    "street": ((9, 16), (6, 10), (3.0, 4.2), 0.0),
    "home": ((3.5, 7), (3.5, 6), (2.4, 3.1), 0.3),
    "hallway": ((2.2, 3.6), (7, 14), (2.4, 3.0), 0.6),
    "house": ((7, 12), (5, 9), (2.8, 3.4), 0.0),
}
CURTAIN_WALLED = ("office", "corridor", "lobby", "mall", "street")
# The other kinds have solid walls, in which this share of the openings are doors.
DOOR_SHARES = {"home": 0.35, "hallway": 0.75, "house": 0.35}
WATTS_PER_M2 = 4.0


@dataclass(frozen=True)
class Scene:
    kind: str
    layout: Layout
    shots: list[list[shots.View]]

    def stills(self, every: int) -> "Scene":
        """Some frames, each as a shot. They count back from the last, which is the nearest."""
        stills = [[view] for views in self.shots for view in views[::-every]]
        return Scene(self.kind, self.layout, stills)


def ceiling(site: Site, rng: Palette, x: Span, y: Span, height: float, brightness: float) -> None:
    """A ceiling with its light fittings, and the lamp that lights the room below."""
    plain = rng.chance(0.6)
    site.add(
        x, y, (height, height + 0.1), rng.paint() if plain else rng.textured(("OfficeCeiling",))
    )
    warmth = rng.uniform(-0.08, 0.2)
    size = (x[1] - x[0], y[1] - y[0])
    centre = (*site.world(sum(x) / 2, sum(y) / 2), height - 0.06)
    along, across = size if abs(math.cos(site.yaw)) > 0.5 else size[::-1]
    watts = WATTS_PER_M2 * size[0] * size[1] * brightness
    tone = (1.0, 1 - warmth, 1 - 2 * warmth)
    site.layout.lamps.append(Lamp(centre, (0.7 * along, 0.6 * across), watts, tone))
    half_x, half_y = rng.choice(((0.3, 0.3), (0.6, 0.06), (0.06, 0.6), (0.07, 0.07)))
    glow = Material(WHITE, emission=brightness * rng.uniform(1.0, 2.0) / (half_x * half_y) ** 0.6)
    columns, rows = (max(1, round(extent / rng.uniform(1.6, 2.8))) for extent in size)
    for column in range(columns):
        for row in range(rows):
            u, v = x[0] + (column + 0.5) * size[0] / columns, y[0] + (row + 0.5) * size[1] / rows
            site.add(
                (u - half_x, u + half_x), (v - half_y, v + half_y), (height - 0.02, height), glow
            )


def room(site: Site, rng: Palette, length: float, height: float) -> None:
    """A furnished room behind a facade."""
    depth, wall = rng.uniform(2.5, 7.0), rng.wall()
    if rng.chance(0.55):
        site.add((0, length), (0, depth), (-0.05, 0.002), rng.floor())
    ceiling(site, rng, (0, length), (0.17, depth), height, rng.spread(0.2, 2.2))
    furniture.solid_wall(site.at(0.1, 0.17, math.pi / 2), rng, depth, height, wall)
    furniture.solid_wall(
        site.at(length - 0.1, depth + 0.17, -math.pi / 2), rng, depth, height, wall
    )
    furniture.solid_wall(site.at(0, depth), rng, length, height, wall)
    if rng.assets.pictures and rng.chance(0.3):
        count = max(1, round(length / height / 1.3))
        for index in range(count):
            x = (length * index / count, length * (index + 1) / count)
            site.add(x, (depth - 0.1, depth - 0.09), (0, height), rng.picture(0.3))
    for _ in range(int(min(16, length * depth * rng.uniform(0.08, 0.35)))):
        spot = rng.uniform(0.8, length - 0.8), rng.uniform(1.0, depth - 0.5)
        furniture.any_item(site.at(*spot, rng.choice((0, 0, 1.57, rng.uniform(0, 6.28)))), rng)


def yard(site: Site, rng: Palette, length: float) -> None:
    """Open air behind a facade."""
    site.add((0, length), (0, rng.uniform(5, 14)), (-0.05, 0.003), rng.textured(GROUND))
    for _ in range(rng.randint(1, 5)):
        spot = site.at(rng.uniform(0, length), rng.uniform(4, 14))
        furniture.plant(spot, rng, rng.uniform(1, 4))
    for _ in range(rng.randint(0, 3)):
        furniture.any_item(site.at(rng.uniform(0, length), rng.uniform(1.5, 6)), rng)
    if rng.chance(0.5):
        far_side = site.at(-length / 2, rng.uniform(8, 16))
        furniture.solid_wall(far_side, rng, 2 * length, rng.uniform(2.5, 8), rng.wall())


def street(site: Site, rng: Palette, width: float, height: float, wall: Material) -> None:
    """The rest of a street front. The neighbours hide the panorama's own, unlabelled windows."""
    facades.upper_storeys(site, rng, width, height, wall)
    for left in (-30.0, width):
        furniture.solid_wall(site.at(left, -0.1), rng, 30, rng.uniform(8, 12), rng.wall())


def furnish_hall(site: Site, rng: Palette, hall: shots.Hall, views: list[shots.View]) -> None:
    """Put things in front of the glass, but never where a camera stands."""
    for _ in range(int(min(9, hall.width * hall.depth * rng.uniform(0.0, 0.16)))):
        x, y = rng.uniform(0.6, hall.width - 0.6), rng.uniform(0.6 - hall.depth, -0.8)
        if all(math.hypot(x - v.x, y - v.y) > furniture.ITEM_RADIUS_M + 0.4 for v in views):
            furniture.any_item(site.at(x, y, rng.uniform(0, 2 * math.pi)), rng)


def glazed_wall(
    site: Site, rng: Palette, kind: str, extent: Span, wall: Material, open_door: bool = False
) -> float:
    """A wall of the given length and height. Returns the x of a door or window in it."""
    if kind in DOOR_SHARES and not open_door and rng.chance(0.8):
        return joinery.pierced_wall(site, rng, *extent, wall, DOOR_SHARES[kind])
    return facades.facade(site, rng, *extent, wall, open_door)


def build(
    seed: int, assets: Assets, drive_frames: int = 0, kinds: Sequence[str] = CURTAIN_WALLED
) -> Scene:
    """The scene for `seed`: one triplet and two stills, or one drive.

    An odd seed's drive goes to an open door in floor-length glass. An even one's is of any kind.
    """
    to_door = bool(drive_frames and seed % 2)
    rng, layout = Palette(seed, assets=assets), Layout()
    site = Site(layout)
    kind = rng.choice([name for name in kinds if not (to_door and name == "corridor")] or kinds)
    *ranges, glazed_side = KINDS[kind]
    width, depth, height = (rng.uniform(*bounds) for bounds in ranges)
    outdoors, night, wall = kind in ("street", "house"), rng.chance(0.15), rng.wall()
    layout.panorama = rng.panorama(("urban", "urban", "nature") if outdoors else ("nature",))
    layout.sky_strength = rng.spread(0.01, 0.08) if night else rng.spread(0.5, 3.0)
    layout.sky_yaw = rng.uniform(0, 2 * math.pi)
    ground = rng.textured(GROUND) if outdoors else rng.floor()
    site.add((-40, 50), (-depth - 12, 30), (-0.1, 0), ground)

    door_x = glazed_wall(site, rng, kind, (width, height), wall, to_door)
    if kind == "lobby" or (kind in ("home", "hallway") and rng.chance(0.6)):
        yard(site, rng, width)
    else:
        room(site, rng, width, height)
    if outdoors:
        street(site, rng, width, height, wall)
    else:
        ceiling(site, rng, (0, width), (-depth, 0), height, rng.spread(0.5, 1.8))
        for side, length in (
            (site.at(width, 0, -math.pi / 2), depth),
            (site.at(width, -depth, math.pi), width),
            (site.at(0, -depth, math.pi / 2), depth),
        ):
            if not rng.chance(glazed_side):
                furniture.solid_wall(side, rng, length, height, wall)
                continue
            glazed_wall(side, rng, kind, (length, height), wall)
            if kind in ("mall", "hallway") or rng.chance(0.4):
                room(side, rng, length, height)
            else:
                yard(side, rng, length)

    hall = shots.Hall(width, depth, door_x)
    if to_door:
        taken = [shots.drive(rng, hall, drive_frames)]
    elif drive_frames:
        taken = [shots.wander(rng, hall, outdoors, drive_frames)]
    else:
        stills = [[shots.still(rng, hall, outdoors)] for _ in range(2)]
        taken = [shots.triplet(rng, hall, outdoors), *stills]
    views = [view for shot in taken for view in shot]
    railing_y = -rng.uniform(1.0, 3.0)
    in_the_way = to_door or any(abs(view.y - railing_y) < 0.3 for view in views)
    if kind in ("mall", "lobby") and rng.chance(0.5) and not in_the_way:
        facades.railing(site.at(rng.uniform(0, width / 2), railing_y), rng, width / 2)
    furnish_hall(site, rng, hall, views)
    return Scene(kind, layout, taken)
