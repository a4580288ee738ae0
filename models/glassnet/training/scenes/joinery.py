"""Solid walls with windows, glazed doors and bare doorways cut into them."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from glassnet.training.scenes import furniture
from glassnet.training.scenes.facades import DOOR_HEIGHT_M, Glazing, pane, surround
from glassnet.training.scenes.layout import Material, Site, Span
from glassnet.training.scenes.palette import Palette


def lights(site: Site, rng: Palette, x: Span, z: Span, style: Glazing) -> None:
    """One pane, which glazing bars may divide."""
    pane(site, rng, x, z, style)
    if rng.chance(0.3):
        half, pitch = rng.uniform(0.008, 0.02), rng.uniform(0.25, 0.6)
        across, up = (np.linspace(*span, 1 + round(np.ptp(span) / pitch))[1:-1] for span in (x, z))
        for middle in across:
            site.add((middle - half, middle + half), (-0.012, 0.012), z, style.trim)
        for middle in up:
            site.add(x, (-0.01, 0.01), (middle - half, middle + half), style.trim)


def curtain(site: Site, x: Span, z: Span, cloth: Material) -> None:
    for left in np.arange(*x, 0.07):
        site.add((left, left + 0.09), (-0.3, -0.22), z, cloth, "cylinder")


def window(site: Site, rng: Palette, x: Span, z: Span, style: Glazing) -> None:
    edges = np.linspace(*x, 1 + max(1, round((x[1] - x[0]) / style.bay_m * 1.6)))
    for casement in pairwise(edges):
        lights(site, rng, casement, z, style)
        surround(site, casement, z, style, threshold=True)
    site.add((x[0] - 0.05, x[1] + 0.05), (-0.21, -0.07), (z[0] - 0.03, z[0] + 0.01), style.trim)
    if rng.chance(0.2):
        slats, pitch = rng.paint(), rng.uniform(0.04, 0.09)
        for level in np.arange(rng.uniform(*z), z[1], pitch):
            site.add(x, (0.07, 0.09), (level, level + 0.7 * pitch), slats)
    if rng.chance(0.35):
        cloth, drawn = rng.paint(), rng.uniform(0.0, 0.25) * (x[1] - x[0])
        drop = (rng.choice((0.05, z[0] - 0.1)), z[1] + 0.1)
        curtain(site, (x[0] - 0.25, x[0] + drawn), drop, cloth)
        curtain(site, (x[1] - drawn, x[1] + 0.2), drop, cloth)


def panelled_leaf(site: Site, rng: Palette, width: float, style: Glazing, glazed: bool) -> None:
    """A timber or steel door from its hinge at x = 0. Its panel is glass, or only a recess."""
    stile, body, thick = rng.uniform(0.08, 0.3), style.trim, (-0.022, 0.022)
    x = (stile, width - stile)
    z = (rng.choice((0.2, rng.uniform(0.2, 1.3))), DOOR_HEIGHT_M - rng.uniform(0.1, 0.3))
    for side in ((0.0, x[0]), (x[1], width)):
        site.add(side, thick, (0, DOOR_HEIGHT_M), body)
    for rail in ((0.0, z[0]), (z[1], DOOR_HEIGHT_M)):
        site.add(x, thick, rail, body)
    if glazed:
        lights(site, rng, x, z, style)
    else:
        site.add(x, (-0.008, 0.008), z, body if rng.chance(0.7) else rng.paint())
    site.add((width - 0.17, width - 0.04), (-0.075, 0.075), (1.0, 1.025), rng.trim())


def door(site: Site, rng: Palette, x: Span, style: Glazing) -> None:
    """Shut, standing open, or with no leaf at all."""
    z, state = (0.0, DOOR_HEIGHT_M), rng.choices(("shut", "open", "bare"), (5, 3, 2))[0]
    surround(site, x, z, replace(style, depth_m=0.17), threshold=False)
    if state != "shut":
        site.layout.doorways.append(site.opening(x, z))
    if state == "bare":
        return
    leaves, glazed = 1 + (x[1] - x[0] > 1.3), rng.chance(0.7)
    width, swing = (x[1] - x[0]) / leaves, rng.uniform(1.4, 1.9) * (state == "open")
    hinges = site.at(x[0], 0, swing), site.at(x[1], 0, np.pi - swing)
    shape = rng.getstate()
    for hinge in hinges[:leaves]:
        rng.setstate(shape)  # the two leaves of a pair match
        panelled_leaf(hinge, rng, width, style, glazed)


def pierced_wall(
    site: Site, rng: Palette, length: float, height: float, wall: Material, door_share: float
) -> float:
    """Build a wall from x = 0 to `length`, and return the x of the middle of one opening."""
    style = Glazing.draw(rng, floor_length=False)
    style = replace(style, frame_m=rng.uniform(0.05, 0.13), band_m=None, dots_m=None)
    thickness, left, middles = (-0.15, 0.15), 0.0, list[float]()
    sill, head = rng.uniform(0.3, 1.1), min(height - 0.15, rng.uniform(2.0, 2.9))
    while True:
        is_door, pier = rng.chance(door_share), rng.spread(0.2, 2.0 if middles else length / 4)
        width = rng.choice((0.9, 1.0, 1.6)) if is_door else rng.spread(0.7, 3.2)
        if not middles:
            width = min(width, length - pier - 0.2)
        x, z = (left + pier, left + pier + width), (0.0, DOOR_HEIGHT_M) if is_door else (sill, head)
        if x[1] > length - 0.15:
            break
        site.add((left, x[0]), thickness, (0, height), wall)
        site.add(x, thickness, (0, z[0]), wall)
        site.add(x, thickness, (z[1], height), wall)
        if is_door:
            door(site, rng, x, style)
        else:
            window(site, rng, x, z, style)
        left = x[1]
        middles.append(sum(x) / 2)
    furniture.solid_wall(site.at(left, -0.15), rng, length - left, height, wall)
    return rng.choice(middles)
