"""Shares a view's glass among the walls that could be showing it."""

from dataclasses import dataclass, field

import numpy as np

from glass_detector.mapping.outline import Outline
from glass_detector.mapping.plane import (
    BEARINGS,
    Flags,
    Floats,
    bearing_bins,
    widened,
)
from glass_detector.mapping.wall import Wall

TRANSOM_M = 1.6  # glass that starts above this is over an opening
LEAST_TOLERANCE = 0.006  # of slope


@dataclass
class Claim:
    """What a wall makes of a view, by bearing."""

    wall: Wall
    range_m: Floats
    slopes: Floats
    own: Flags
    sure: Flags  # where an edge itself fits, so that the wall may grow
    akin: Flags  # fits badly, but is more likely this wall than a new one
    foot_m: Floats  # the height of the lowest glass, if it is on this wall
    benched: Flags = field(default_factory=lambda: np.zeros(BEARINGS, bool))

    def explained(self) -> Flags:
        return self.own | (self.foot_m > TRANSOM_M) & widened(self.own, 50)


def claim_for(wall: Wall, outline: Outline, free: Flags, noise: float) -> Claim:
    range_m, slopes, tolerance = wall.track.expect(outline)
    tolerance = tolerance + 3 * noise + LEAST_TOLERANCE
    misses = np.abs(outline.edges - slopes) / tolerance
    held = np.zeros(BEARINGS, bool)
    held[bearing_bins(wall.spots["point"] - outline.origin)] = True
    held = widened(held, 2)
    foot_unseen = outline.cut[0] & (slopes[0] < outline.view[0] + tolerance[0])
    own = free & ((misses[0] < 1) | foot_unseen & (misses[1] < 1))
    own &= ~(misses[1] > 3) | held
    # Another edge that merely crosses this one fits it for a few bins.
    own &= widened(~widened(~own, 2), 2) | held
    foot_m = outline.height_m + outline.glass[0] * range_m
    akin = free & held & ((misses[0] < 2) | foot_unseen)
    return Claim(wall, range_m, slopes, own, own, akin, foot_m)


def merged(claims: list[Claim]) -> list[Claim]:
    """Two parallel walls that claim the same glass are one. The better known stays."""
    kept: list[Claim] = []
    for claim in claims:
        for other in kept:
            first, second = claim.wall.placement, other.wall.placement
            shared = (claim.own & other.own).sum()
            parallel = abs(first.normal - second.normal) < 0.15 + 2 * first.turn_doubt
            if parallel and shared >= max(3, 0.6 * claim.own.sum()):
                other.wall.absorb(claim.wall)
                other.own |= claim.own
                break
        else:
            kept.append(claim)
    return kept


def settle(claims: list[Claim], outline: Outline, noise: float) -> None:
    """Give each contested bearing to one wall."""
    edges, best = outline.edges, np.full(BEARINGS, np.inf)
    owner = np.full(BEARINGS, -1)
    for index, claim in enumerate(claims):
        misses = np.abs(edges - claim.slopes)
        miss = np.nansum(np.minimum(misses, 0.05), axis=0) / np.maximum(
            np.isfinite(misses).sum(axis=0), 1
        )
        better = claim.own & (miss < best - 1.5 * noise)
        best[better], owner[better] = miss[better], index
    for index, claim in enumerate(claims):
        claim.sure = owner == index
        owner[claim.akin & (owner < 0)] = index
        claim.own = owner == index
