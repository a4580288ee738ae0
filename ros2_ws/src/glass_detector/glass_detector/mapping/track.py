"""Follows one straight wall from view to view, and keeps its placement up to date."""

from dataclasses import replace
from typing import Any

import numpy as np

from glass_detector.mapping.outline import Outline
from glass_detector.mapping.plane import (
    BEARINGS,
    DIRECTIONS,
    NOWHERE,
    Flags,
    Floats,
    Points,
    bearing_bins,
    dot,
    widened,
)
from glass_detector.mapping.plumb import Stance
from glass_detector.mapping.ranging import Placement, fit_to_rim, place
from glass_detector.mapping.sightings import EdgeSighting, Post

VIEWPOINT_STEP_M = 0.1
MOST_SIGHTINGS, MOST_RIM_POINTS = 24, 120
FEWEST_BINS = 6
FLATTEST_VIEW = 0.15  # the cosine of incidence
CONFIRMING_DOUBT, CONFIRMING_VIEWS = 0.06, 5


class Track:
    """A `remembered` wall was confirmed on an earlier visit, and its heights are known."""

    def __init__(self, placement: Placement, remembered: bool = False) -> None:
        self.placement, self.confirmed = placement, remembered
        self._start_over()

    def _start_over(self) -> None:
        self._memory = self.placement if self.confirmed else None
        self._edges: tuple[list[EdgeSighting], list[EdgeSighting]] = [], []
        self._posts: list[Post] = []
        self._rim, self._by_motion = NOWHERE, self.placement
        self._viewpoints: list[tuple[complex, int]] = []

    @property
    def views(self) -> int:
        return len(self._viewpoints)

    def expect(self, outline: Outline) -> tuple[Floats, Floats, Floats]:
        """By bearing: the wall's range, and its two edges' slopes with their tolerances."""
        if self.placement.distance_m(outline.origin) < 0:  # the robot went through a door
            self.placement = replace(self.placement, normal=-self.placement.normal)
            self._start_over()
        placement = self.placement
        distance_m = max(placement.distance_m(outline.origin), 0.01)
        facing = dot(placement.normal, DIRECTIONS)
        range_m = distance_m / np.where(facing > FLATTEST_VIEW, facing, np.nan)
        slopes = (np.array(placement.heights_m)[:, None] - outline.height_m) / range_m
        # A wrong range shows only as far as the robot has neared since the last sighting.
        if self._viewpoints:
            neared_m = abs(dot(placement.normal, outline.origin - self._viewpoints[-1][0]))
            slack_m = 0.02 + neared_m * min(1.0, 4 * placement.doubt)
        else:
            slack_m = 0.3
        return range_m, slopes, np.abs(slopes) * (0.02 + slack_m / max(distance_m, 0.5))

    def follow(
        self,
        outline: Outline,
        own: Flags,
        rim: Points,
        noise: float,
        stance: Stance,
        neighbour: Placement | None,
    ) -> bool:
        """Take in a view whose `own` bearings show this wall. Says whether the placement moved.

        Many views from one spot are one view of range, so only the widest is kept.
        """
        origin, count = outline.origin, int(own.sum())
        if count < FEWEST_BINS or self.placement.distance_m(origin) < 0.25:
            return False
        same = [n for at, n in self._viewpoints[-4:] if abs(at - origin) < VIEWPOINT_STEP_M]
        if same and count < 1.25 * max(same) and (len(self._rim) or not len(rim)):
            return False
        self._viewpoints = [*self._viewpoints[-MOST_SIGHTINGS:], (origin, count)]
        for index, sightings in enumerate(self._edges):
            if sighting := self._sight(outline, stance, own, index, noise):
                if sightings and abs(sightings[-1].origin - origin) < VIEWPOINT_STEP_M:
                    sightings.pop()
                sightings.append(sighting)
            if len(sightings) > MOST_SIGHTINGS:
                del sightings[0]
                self._remember(sightings)
        if not same:
            self._follow_posts(outline, own, noise)
        toward = DIRECTIONS[own].sum()
        self.placement = self._by_motion = place(
            self._by_motion,
            origin,
            toward / abs(toward),
            self._edges,
            self._posts,
            self._memory,
            neighbour,
        )
        rim = rim[widened(own, 4)[bearing_bins(rim - origin)]]
        self._rim = np.concatenate([self._rim, rim[:: 1 + len(rim) // 40]])[-MOST_RIM_POINTS:]
        if len(self._rim):
            self.placement = fit_to_rim(self.placement, origin, outline.height_m, self._rim)
        enough = len(self._viewpoints) >= CONFIRMING_VIEWS
        self.confirmed |= enough and self.placement.doubt < CONFIRMING_DOUBT
        return True

    def _remember(self, sightings: list[EdgeSighting]) -> None:
        """Views from one distance say little of range, so keep what the dropped ones said."""
        distances_m = self.placement.distance_m(np.array([one.origin for one in sightings]))
        level = np.ptp(distances_m) < 1.0
        self._memory = self.placement if self.confirmed and level else None

    def _sight(
        self, outline: Outline, stance: Stance, own: Flags, index: int, noise: float
    ) -> EdgeSighting | None:
        slopes = outline.edges[index]
        usable = own & np.isfinite(slopes)
        directions, slopes = DIRECTIONS[usable], slopes[usable]
        if len(slopes) < FEWEST_BINS:
            return None
        facing = np.maximum(dot(self.placement.normal, directions), FLATTEST_VIEW)
        misses = slopes - _median(slopes / facing) * facing
        scatter = _median(np.abs(misses))
        level = np.abs(misses) <= 4 * max(scatter, noise / 2)
        if level.sum() < FEWEST_BINS:
            return None
        return EdgeSighting.of(
            outline, stance, directions[level], slopes[level], max(noise, scatter)
        )

    def _follow_posts(self, outline: Outline, own: Flags, noise: float) -> None:
        origin, placement = outline.origin, self.placement
        bins = bearing_bins(outline.posts["direction"])
        beside = own[(bins[:, None] + np.arange(-4, 5)) % BEARINGS].any(axis=1)
        expected = []
        for post in self._posts:
            start, ray = post.origins[-1], post.directions[-1]
            reach_m = placement.distance_m(start) / max(dot(placement.normal, ray), 0.05)
            direction = start + reach_m * ray - origin
            direction /= abs(direction)
            slack = 0.012 + 2 * noise + abs(direction - ray) * min(1.0, 0.3 + 3 * placement.doubt)
            expected.append((post, direction, slack))
        for direction, side, *_ in outline.posts[beside].tolist():
            fits = [
                (miss, index)
                for index, (post, guess, slack) in enumerate(expected)
                if post.side == side and (miss := abs(direction - guess)) < slack
            ]
            if not fits:
                self._posts.append(Post(side))
            post = expected.pop(min(fits)[1])[0] if fits else self._posts[-1]
            post.add(origin, direction)
        self._posts = [
            post
            for post in self._posts
            if abs(post.origins[-1] - origin) < (3.0 if post.has_parallax else 0.4)
        ][-12:]


def _median(values: Any) -> float:
    """`np.median` costs ten times as much on arrays this short."""
    return float(np.sort(values)[len(values) // 2])
