"""Updates the walls nearby from a view, and starts new ones for glass that none explains."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from glass_detector.mapping.claims import TRANSOM_M, Claim, claim_for, merged, settle
from glass_detector.mapping.outline import Outline
from glass_detector.mapping.plane import (
    BEARINGS,
    DIRECTIONS,
    Flags,
    Floats,
    Points,
    bearing_bins,
    widened,
)
from glass_detector.mapping.plumb import Stance
from glass_detector.mapping.ranging import Placement
from glass_detector.mapping.track import Track
from glass_detector.mapping.wall import REACH_M, Wall

LEAST_NOISE, MOST_NOISE = 0.002, 0.012  # of an edge's slope
NEW_WALL_BINS = 10
MOST_WALLS = 16
HEIGHT_ERROR_M, HIGHEST_SILL_M = 0.15, 0.8
OCCLUDER_GAP_M, BENCH_GAP_M, CORNER_M = 0.3, 1.2, 0.8
LOWEST_BENCH_M = 0.3  # glass on a base this high shares its place with what a lidar sees


@dataclass(frozen=True)
class View:
    """One frame, as the tracker needs it."""

    outline: Outline
    stamp_s: float
    elapsed_s: float
    stance: Stance
    rim: Points  # solid returns around the glass
    nearest_solid_m: Floats  # by bearing


class Tracker:
    """Everything here is in the odometry's frame, which is smooth."""

    def __init__(self, robot_height_m: float) -> None:
        self.walls: list[Wall] = []
        self._noise = 0.005
        self._headroom_m = robot_height_m - HEIGHT_ERROR_M

    def obstacles(self) -> list[Wall]:
        """Glass that is wholly above the robot is none. Below a high sill, lidar sees a wall."""
        return [
            wall
            for wall in self.walls
            if (foot_m := wall.placement.heights_m[0])
            + 2 * wall.placement.doubt * max(0.0, foot_m - HIGHEST_SILL_M)
            < self._headroom_m
            and not wall.is_bench
        ]

    def observe(self, view: View, in_door: Callable[[Points], Flags]) -> tuple[list[Wall], Flags]:
        """Returns the walls in view, and the bearings of glass too close to show its foot."""
        outline = view.outline
        free = np.isfinite(outline.glass[0])
        self.walls.sort(key=lambda wall: (not wall.track.confirmed, -wall.track.views))
        claims = [claim_for(wall, outline, free, self._noise) for wall in self.walls]
        claims = merged(claims)
        self.walls = [claim.wall for claim in claims]
        settle(claims, outline, self._noise)
        self._learn_noise(outline.edges[0])
        for claim in claims:
            free &= ~claim.explained()
        for _ in range(2):
            if len(self.walls) < MOST_WALLS and (wall := self._start(view, free)):
                self.walls.append(wall)
                claims.append(claim_for(wall, outline, free, self._noise))
                free &= ~claims[-1].explained()
        solid_m = np.full(BEARINGS, np.nan)  # the range of the confirmed wall that each bin shows
        for claim in claims:
            if claim.wall.track.confirmed:
                solid_m[claim.own] = claim.range_m[claim.own]
        viewed = [claim.wall for claim in claims if self._update(claim, view, solid_m, in_door)]
        benched = np.any([claim.benched for claim in claims if claim.wall.track.confirmed], axis=0)
        for claim in claims:
            if (count := claim.own.sum()) >= NEW_WALL_BINS:
                on_a_base = claim.wall.placement.heights_m[0] > LOWEST_BENCH_M
                claim.wall.is_bench = on_a_base and (claim.own & benched).sum() > 0.7 * count
        return viewed, ~widened(~(free & outline.cut[0]), NEW_WALL_BINS // 2)

    def _neighbour(self, track: Track) -> Placement | None:
        """The best known wall, if it is known better than this one."""
        known = (w.placement for w in self.walls if w.track.confirmed and w.track is not track)
        best = min(known, key=lambda placement: placement.doubt, default=None)
        return best if best and best.doubt < track.placement.doubt + 0.01 else None

    def _learn_noise(self, lower: Floats) -> None:
        """How rough the masks are, from how much the lower edge bends."""
        bends = np.abs(lower[:-16] - 2 * lower[8:-8] + lower[16:])
        if len(bends := np.sort(bends[np.isfinite(bends)])) > 20:
            noise = np.clip(bends[len(bends) // 3], LEAST_NOISE, MOST_NOISE)
            self._noise += 0.2 * (noise - self._noise)

    def _start(self, view: View, free: Flags) -> Wall | None:
        """A wall for the longest straight piece of lower edge that none explains."""
        outline = view.outline
        lower, upper = outline.edges
        bins = np.flatnonzero(free & np.isfinite(lower))
        if len(bins) < NEW_WALL_BINS:
            return None
        ahead = DIRECTIONS[bins].sum()
        bins = bins[np.argsort(np.angle(DIRECTIONS[bins] / ahead))]
        run = max(np.split(bins, np.flatnonzero(np.diff(bins) % BEARINGS > 5) + 1), key=len)[:200]
        # On an upright plane that faces the run, a level edge is a straight line.
        local = DIRECTIONS[run] / DIRECTIONS[run[len(run) // 2]]
        line = (np.column_stack([local.imag, lower[run]]) / local.real[:, None]).astype(np.float32)
        corners = cv2.approxPolyDP(line, 0.004 + 4 * self._noise, False)[:, 0, 0]
        breaks = np.searchsorted(line[:, 0], np.sort(corners))
        run = max(np.split(run, breaks), key=len)
        if len(run) < NEW_WALL_BINS:
            return None
        directions, own = DIRECTIONS[run], np.isin(np.arange(BEARINGS), run)
        toward = directions[len(run) // 2]
        heights = upper[run] - lower[run]
        guide = heights if np.isfinite(heights).all() else np.abs(lower[run])
        across = np.angle(directions / toward)
        growth = across @ (guide - guide.mean()) / (across @ across) / (guide.mean() + 0.02)
        normal = toward * np.exp(1j * np.clip(np.arctan(growth), -1.2, 1.2))
        track = Track(Placement(outline.origin + 3 * toward, normal))
        track.follow(outline, own, view.rim, self._noise, view.stance, self._neighbour(track))
        wall = Wall(track)
        wall.seen_at_s = view.stamp_s
        return wall

    def _update(
        self, claim: Claim, view: View, solid_m: Floats, in_door: Callable[[Points], Flags]
    ) -> bool:
        wall, outline, range_m = claim.wall, view.outline, claim.range_m
        near = (range_m < REACH_M) & np.isfinite(outline.view[0])
        if claim.own.sum() >= 3:
            wall.seen_at_s = view.stamp_s
        elif not near[bearing_bins(wall.spots["point"] - outline.origin)].any():
            return False
        neighbour = self._neighbour(wall.track)
        if wall.track.follow(outline, claim.own, view.rim, self._noise, view.stance, neighbour):
            wall.slide()
            range_m = wall.track.expect(outline)[0]
        # Up close, a faded mask and an opened door look alike, unless an edge should be in view.
        framed = ((claim.slopes > outline.view[0]) & (claim.slopes < outline.view[1])).any(axis=0)
        framed[near] |= in_door(outline.origin + range_m[near] * DIRECTIONS[near])
        clear = np.isnan(outline.glass[0]) | (solid_m > range_m + OCCLUDER_GAP_M)
        transom = claim.foot_m > max(TRANSOM_M, wall.placement.heights_m[0] + 0.5)
        clear |= transom & (claim.foot_m > self._headroom_m)
        if not wall.track.confirmed:
            clear[:] = True
        clear &= framed & ~(view.nearest_solid_m < range_m - OCCLUDER_GAP_M)
        # A bench before the pane is tracked as a wall of its own, and the pane goes on behind it.
        benched = (solid_m < range_m - 0.1) & (solid_m > range_m - BENCH_GAP_M) & ~transom
        benched &= (claim.foot_m > wall.placement.heights_m[0] + 0.1) & widened(claim.own, 40)
        claim.benched = benched
        hidden = (solid_m < range_m - 0.1) & (solid_m > range_m - CORNER_M) & ~benched
        if hidden.any() and wall.ends_in(outline.origin, hidden):  # it overshot a corner
            clear |= hidden
        votes = np.where(claim.own | benched, 1.0, -1.0 * clear)
        wall.extend(outline.origin, (claim.sure | benched) & (range_m < REACH_M))
        wall.vote(outline.origin, range_m, votes, view.elapsed_s)
        return True
