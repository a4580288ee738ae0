"""What stands in rooms and hangs on walls, look-alikes of glass included."""

import math

from glassnet.training.scenes.facades import MIRROR
from glassnet.training.scenes.layout import Material, Site
from glassnet.training.scenes.palette import Palette

ITEM_RADIUS_M = 0.8


def shelves(site: Site, rng: Palette) -> None:
    body, goods = rng.trim(), [rng.vivid() for _ in range(4)]
    levels = rng.randint(2, 5)
    for x in ((-0.72, -0.69), (0.69, 0.72)):
        site.add(x, (-0.2, 0.2), (0, 0.4 * levels + 0.1), body)
    for level in range(levels + 1):
        z = 0.4 * level + 0.05
        site.add((-0.69, 0.69), (-0.19, 0.19), (z, z + 0.025), body)
        left = -0.66
        while left < 0.45 and level < levels:
            width = rng.uniform(0.07, 0.22)
            item = (left, left + width), (-0.12, 0.12), (z + 0.025, z + rng.uniform(0.1, 0.33))
            site.add(*item, rng.choice(goods), rng.choice(("box", "box", "cylinder")))
            left += width + rng.uniform(0.01, 0.15)


def table(site: Site, rng: Palette, height: float, half_x: float, half_y: float) -> None:
    legs = rng.trim()
    top = (-half_x, half_x), (-half_y, half_y), (height - 0.04, height)
    site.add(*top, rng.textured(("Wood", "Plastic", "Fabric")))
    for x in (-half_x + 0.01, half_x - 0.05):
        for y in (-half_y + 0.01, half_y - 0.05):
            site.add((x, x + 0.035), (y, y + 0.035), (0, height - 0.04), legs)


def chair(site: Site, rng: Palette) -> None:
    table(site, rng, 0.46, 0.22, 0.22)
    site.add((-0.22, 0.22), (0.18, 0.22), (0.46, rng.uniform(0.8, 1.1)), rng.vivid())


def desk(site: Site, rng: Palette) -> None:
    table(site, rng, 0.74, rng.uniform(0.45, 0.7), 0.35)
    if rng.chance(0.6):
        screen = rng.picture(1.0) if rng.chance(0.4) else Material((0.005, 0.005, 0.006), 0.15)
        site.add((-0.27, 0.27), (0.1, 0.13), (0.84, 1.17), screen)
        site.add((-0.04, 0.04), (0.13, 0.16), (0.74, 1.0), rng.trim())
    chair(site.at(0, -0.5, math.pi + rng.uniform(-0.6, 0.6)), rng)


def person(site: Site, rng: Palette) -> None:
    scale, shirt, trousers = rng.uniform(0.88, 1.08), rng.vivid(), rng.trim()
    for side in (-1, 1):
        x, y = 0.095 * side, side * rng.uniform(0, 0.08)
        site.add((x - 0.08, x + 0.08), (y - 0.08, y + 0.08), (0, scale), trousers, "cylinder")
        arm = (0.24 * side - 0.05, 0.24 * side + 0.05), (-0.06, 0.06), (0.75 * scale, 1.45 * scale)
        site.add(*arm, shirt, "sphere")
    site.add((-0.23, 0.23), (-0.15, 0.15), (0.72 * scale, 1.54 * scale), shirt, "sphere")
    skin = rng.uniform(0.1, 0.7)
    head = (-0.085, 0.085), (-0.1, 0.1), (1.5 * scale, 1.74 * scale)
    site.add(*head, Material((skin, 0.62 * skin, 0.45 * skin)), "sphere")


def plant(site: Site, rng: Palette, scale: float = 1.0) -> None:
    site.add((-0.17, 0.17), (-0.17, 0.17), (0, 0.45 * scale), rng.trim(), "cylinder")
    leaves = Material((rng.uniform(0.02, 0.1), rng.uniform(0.08, 0.25), 0.025))
    for _ in range(22):
        x, y, z = (
            scale * v for v in (rng.gauss(0, 0.13), rng.gauss(0, 0.13), rng.uniform(0.45, 1.4))
        )
        a, b, c = (scale * rng.uniform(0.02, 0.13) for _ in range(3))
        site.add((x - a, x + a), (y - b, y + b), (z - c, z + c), leaves, "sphere")


def counter(site: Site, rng: Palette) -> None:
    x, y = rng.uniform(0.2, 0.7), rng.uniform(0.2, 0.35)
    site.add((-x, x), (-y, y), (0, rng.uniform(0.35, 1.2)), rng.wall())


def banner(site: Site, rng: Palette) -> None:
    site.add((-0.35, 0.35), (-0.02, 0.02), (0.05, rng.uniform(0.9, 2.0)), rng.picture())


def model(site: Site, rng: Palette) -> None:
    if not rng.assets.models:
        chair(site, rng)
        return
    path, size = rng.choice(rng.assets.models)
    x, y, z = (extent * min(0.8, 1.5 / max(size[:2])) for extent in size)
    site.add((-x / 2, x / 2), (-y / 2, y / 2), (0, z), rng.paint(), path)


def any_item(site: Site, rng: Palette) -> None:
    """Something within `ITEM_RADIUS_M` of the site's origin."""
    rng.choice((shelves, desk, desk, chair, person, plant, counter, banner, model, model))(
        site, rng
    )


def solid_wall(site: Site, rng: Palette, length: float, height: float, wall: Material) -> None:
    """A wall with no glass, but with doors, mirrors, screens and posters on its near side."""
    site.add((0, length), (0, 0.1), (0, height), wall)
    trim = rng.trim()
    if rng.chance(0.6):
        site.add((0, length), (-0.012, 0), (0, 0.09), trim)
    left = rng.uniform(0.2, 2.0)
    while left < length - 1.6:
        width, low = rng.uniform(0.6, 1.5), rng.uniform(0.7, 1.3)
        z = (low, low + rng.uniform(0.5, 1.1))
        kind = rng.choices(("door", "poster", "screen", "panel", "mirror"), (5, 5, 2, 3, 0.7))[0]
        if kind == "door":
            width, z = 0.95, (0.0, 2.05)
            site.add((left + 0.75, left + 0.88), (-0.08, -0.06), (1.0, 1.03), rng.trim())
        face = {
            "door": rng.choice((rng.trim(), rng.wall())),
            "poster": rng.picture(),
            "screen": rng.picture(1.5) if rng.chance(0.5) else Material((0.005,) * 3, 0.15),
            "panel": Material(rng.paint().colour, rng.uniform(0.15, 0.6)),
            "mirror": MIRROR,
        }[kind]
        edge = rng.uniform(0.01, 0.07)
        site.add((left - edge, left + width + edge), (-0.02, 0), (z[0], z[1] + edge), trim)
        site.add((left, left + width), (-0.025, -0.021), (z[0] + edge, z[1]), face)
        left += width + rng.spread(0.3, 3.0)
