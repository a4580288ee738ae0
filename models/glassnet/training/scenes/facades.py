"""Walls with glass in them, and the same walls without."""

import math
from dataclasses import dataclass, replace

from glassnet.training.scenes.layout import Material, Site, Span
from glassnet.training.scenes.palette import WHITE, Palette

MIRROR = Material(WHITE, roughness=0.0, metallic=1.0)
CUT_EDGE = Material((0.05, 0.13, 0.11), roughness=0.3)
DOOR_HEIGHT_M = 2.15


@dataclass(frozen=True)
class Glazing:
    """The style that all bays of one facade share. A `frame_m` of 0 is frameless."""

    trim: Material
    frame_m: float
    depth_m: float
    sill_m: float
    bay_m: float
    rails_m: tuple[float, ...]
    band_m: Span | None
    dots_m: float | None
    frosted: bool

    @classmethod
    def draw(cls, rng: Palette, floor_length: bool) -> "Glazing":
        framed = rng.chance(0.68)
        band = rng.uniform(0.7, 1.3)
        return cls(
            trim=rng.trim(),
            frame_m=rng.spread(0.018, 0.09) if framed else 0.0,
            depth_m=rng.uniform(0.02, 0.06),
            sill_m=0.0 if floor_length or rng.chance(0.62) else rng.uniform(0.1, 1.0),
            bay_m=rng.uniform(0.8, 1.6) if rng.chance(0.7) else rng.uniform(1.6, 3.0),
            rails_m=tuple(z for z in (1.05, DOOR_HEIGHT_M) if framed and rng.chance(0.25)),
            band_m=(band, band + rng.spread(0.06, 0.9)) if rng.chance(0.15) else None,
            dots_m=rng.uniform(0.9, 1.6) if rng.chance(0.15) else None,
            frosted=rng.chance(0.04),
        )


def pane(site: Site, rng: Palette, x: Span, z: Span, style: Glazing) -> None:
    """One sheet of glass, with its films and stickers."""
    site.add(x, (0, 0), z, MIRROR, "quad", "frosted" if style.frosted else "clear")
    site.layout.panes.append(site.opening(x, z))
    if style.band_m:
        band = (max(style.band_m[0], z[0]), min(style.band_m[1], z[1]))
        site.add(x, (-0.002, -0.002), band, MIRROR, "quad", "frosted")
    if style.dots_m and z[0] < style.dots_m < z[1] - 0.05:
        for index in range(int((x[1] - x[0]) / 0.14)):
            left = x[0] + 0.05 + 0.14 * index
            dot = (style.dots_m, style.dots_m + 0.045)
            site.add((left, left + 0.045), (-0.004, 0.004), dot, Material(WHITE), finish="opaque")
    width, height = rng.uniform(0.12, 0.45), rng.uniform(0.1, 0.5)
    if rng.chance(0.16) and x[1] - x[0] > width and z[1] - z[0] > 1.7:
        left, low = rng.uniform(x[0], x[1] - width), z[0] + rng.uniform(0.7, 1.2)
        poster = (left, left + width), (-0.004, 0.004), (low, low + height)
        site.add(*poster, rng.picture(), finish="opaque")
    if not style.frame_m:
        for side in x:
            site.add((side - 0.003, side + 0.003), (-0.005, 0.005), z, CUT_EDGE, finish="opaque")
        for level in z:
            site.add(x, (-0.006, 0.006), (level - 0.008, level + 0.008), CUT_EDGE, finish="opaque")


def surround(site: Site, x: Span, z: Span, style: Glazing, threshold: bool) -> None:
    """The frame around a bay. Its members differ in depth, as coplanar faces render black."""
    half, depth = style.frame_m / 2, style.depth_m
    for side, extra in zip(x, (0.002, 0.004), strict=True):
        site.add((side - half, side + half), (-depth - extra, depth + extra), z, style.trim)
    levels = [z[1] - half]
    if threshold:
        levels += [z[0] + half, *(rail for rail in style.rails_m if z[0] + 0.3 < rail < z[1] - 0.3)]
    for level in levels:
        site.add(x, (-depth, depth), (level - half, level + half), style.trim)


def door_leaf(site: Site, rng: Palette, width: float, top: float, style: Glazing) -> None:
    """A glass door from its hinge at x = 0."""
    x, z = (0.01, width - 0.01), (0.01, top - 0.01)
    pane(site, rng, x, z, style)
    stiles = replace(style, frame_m=style.frame_m * 1.6, depth_m=0.017)
    surround(site, (x[0] + stiles.frame_m / 2, x[1] - stiles.frame_m / 2), z, stiles, True)
    if rng.chance(0.4):
        site.add(x, (-0.024, 0.024), (0.012, rng.uniform(0.08, 0.3)), style.trim)
    reach = rng.spread(0.08, 0.7)
    for y in ((-0.08, -0.05), (0.05, 0.08)):
        grip = (1.05 - reach, 1.05 + reach)
        site.add((width - 0.13, width - 0.1), y, grip, style.trim, "cylinder")


def doorway(site: Site, rng: Palette, x: Span, top: float, style: Glazing, is_open: bool) -> None:
    height = DOOR_HEIGHT_M if top > DOOR_HEIGHT_M + 0.3 else top
    surround(site, x, (0, height), style, threshold=False)
    if height < top:
        pane(site, rng, x, (height, top), replace(style, band_m=None))
        surround(site, x, (height, top), style, threshold=False)
    width = x[1] - x[0]
    if not is_open:
        door_leaf(site.at(x[0], 0), rng, width, height, style)
        return
    site.layout.doorways.append(site.opening(x, (0, height)))
    if rng.chance(0.35):
        door_leaf(site.at(x[0], 0.03, rng.uniform(1.5, 2.4)), rng, min(width, 1.0), height, style)


def facade(
    site: Site, rng: Palette, length: float, height: float, wall: Material, open_door: bool
) -> float:
    """Build a glazed wall from x = 0 to `length`, and return the x of its door's middle.

    With `open_door` the glass reaches the floor and the door stands open.
    """
    style = Glazing.draw(rng, open_door)
    top = min(height - rng.choice((0.0, rng.uniform(0.1, 0.6))), rng.uniform(2.3, 4.0))
    half = rng.uniform(0.065, 0.16)
    thickness = (-half, half)
    door_m = rng.uniform(0.95, 1.25) if rng.chance(0.8) else rng.uniform(1.3, 2.0)
    door_m = min(door_m, length - 0.4)
    door_x = (length - door_m) * rng.uniform(0.3, 0.7)
    site.add((0, length), thickness, (top, height), wall)
    doorway(site, rng, (door_x, door_x + door_m), top, style, open_door or rng.chance(0.55))
    unglazed = not open_door and rng.chance(0.1)
    piers = 0.0 if open_door or rng.chance(0.65) else rng.uniform(0.1, 0.45)
    for start, end in ((0.0, door_x), (door_x + door_m, length)):
        count = max(1, round((end - start) / style.bay_m))
        for index in range(count):
            left, right = (start + (end - start) * (index + k) / count for k in (0, 1))
            if not open_door and (rng.chance(0.14) or right - left < 2 * piers + 0.3):
                site.add((left, right), thickness, (0, top), wall)
                continue
            x = (left + piers, right - piers)
            site.add((left, x[0]), thickness, (0, top), wall)
            site.add((x[1], right), thickness, (0, top), wall)
            site.add(x, thickness, (0, style.sill_m), wall)
            if not unglazed:
                pane(site, rng, x, (style.sill_m, top), style)
            surround(site, x, (style.sill_m, top), style, bool(style.sill_m) or not unglazed)
    if height - top > 0.45 and rng.chance(0.6):
        lettering(site.at(door_x - 0.4, -half), rng, top + 0.1, min(0.45, height - top - 0.2))
    return door_x + door_m / 2


def lettering(site: Site, rng: Palette, bottom: float, size: float) -> None:
    """A shop's name, as random strokes."""
    ink = rng.vivid(rng.choice((0.0, 4.0)))
    for index in range(rng.randint(3, 8)):
        left = index * size * 0.85
        for _ in range(2):
            x, z = left + rng.choice((0, 0.45)) * size, bottom + rng.choice((0, 0.4, 0.8)) * size
            site.add(
                (x, x + 0.15 * size), (-rng.uniform(0.02, 0.03), 0), (bottom, bottom + size), ink
            )
            site.add(
                (left, left + 0.6 * size), (-rng.uniform(0.01, 0.02), 0), (z, z + size / 5), ink
            )


def railing(site: Site, rng: Palette, length: float) -> None:
    """A balustrade of glass panels, or of bars alone."""
    style = replace(Glazing.draw(rng, True), frame_m=0.0, band_m=None, dots_m=None)
    height, glazed = rng.uniform(0.95, 1.2), rng.chance(0.75)
    count = math.ceil(length / (rng.uniform(0.9, 1.6) if glazed else rng.spread(0.12, 1.2)))
    site.add((0, length), (-0.025, 0.025), (height, height + 0.04), style.trim)
    for index in range(count + 1):
        x = length * index / count
        site.add((x - 0.018, x + 0.018), (-0.018, 0.018), (0, height), style.trim, "cylinder")
        if glazed and index < count:
            pane(site, rng, (x + 0.04, x + length / count - 0.04), (0.06, height - 0.06), style)


def upper_storeys(site: Site, rng: Palette, length: float, bottom: float, wall: Material) -> None:
    """Two floors of windows, with a dim room behind them."""
    style = replace(Glazing.draw(rng, False), frame_m=0.08, rails_m=(), band_m=None, dots_m=None)
    count, share = max(1, int(length / rng.uniform(1.6, 3.0))), rng.uniform(0.08, 0.32)
    pitch, thickness = length / count, (-0.14, 0.14)
    for level in (bottom, bottom + 2.8):
        z = (level + 0.7, level + 2.3)
        site.add((0, length), thickness, (level, z[0]), wall)
        site.add((0, length), thickness, (z[1], level + 2.8), wall)
        for index in range(count):
            x = ((index + share) * pitch, (index + 1 - share) * pitch)
            site.add((index * pitch, x[0]), thickness, z, wall)
            site.add((x[1], (index + 1) * pitch), thickness, z, wall)
            pane(site, rng, x, z, style)
            surround(site, x, z, style, threshold=True)
            site.add(x, (0.2, 0.22), (rng.uniform(z[0], z[1] + 1), z[1]), rng.paint())
    site.add((0, length), (2.0, 2.1), (bottom, bottom + 5.6), rng.paint())
    site.add((0, length), (0.14, 2.1), (bottom + 5.5, bottom + 5.6), wall)
