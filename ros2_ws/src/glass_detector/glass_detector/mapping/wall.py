"""Which stretches of a wall hold glass."""

from dataclasses import replace

import numpy as np

from glass_detector.mapping.plane import NOWHERE, Flags, Floats, Motion, Points, bearing_bins, dot
from glass_detector.mapping.ranging import Placement
from glass_detector.mapping.track import Track

SPACING_M = 0.05
REACH_M = 4.5
NARROWEST_DOORWAY_M = 0.55
# Evidence is in seconds. Glass in view adds at twice the rate at which an opening takes away,
# so someone who walks past does not open the wall.
LETHAL_S, MOST_S, OPEN_S = 0.45, 1.2, 0.1

SPOT = np.dtype([("point", complex), ("seen_from", complex), ("evidence", float), ("lethal", bool)])


def gain_s(elapsed_s: float) -> float:
    """However slow the camera, one frame alone makes no wall."""
    return min(2 * elapsed_s, 0.9 * LETHAL_S)


class Wall:
    """Spots on a tracked line. When the line moves, each slides along the ray that last saw it."""

    def __init__(self, track: Track, spots: Points = NOWHERE) -> None:
        self.track = track
        self.spots = np.zeros(len(spots), SPOT)
        self.spots["point"], self.spots["seen_from"] = spots, spots - track.placement.normal
        self.spots["evidence"], self.spots["lethal"] = MOST_S, True
        self.seen_at_s = self.viewed_at_m = 0.0
        self.is_bench = False  # its lower edge is only that of something before another wall
        self._points: Points | None = None

    @property
    def placement(self) -> Placement:
        return self.track.placement

    def remembered(self, motion: Motion, chosen: Flags | bool = True) -> "Wall":
        """The lethal spots as a wall of their own, in another frame."""
        track = Track(replace(self.placement.moved(motion), near_share=1.0), self.track.confirmed)
        return Wall(track, motion(self.spots["point"][self.spots["lethal"] & chosen]))

    def slide(self) -> None:
        spots, placement = self.spots, self.placement
        rays = spots["point"] - spots["seen_from"]
        stretch = placement.distance_m(spots["seen_from"]) / dot(placement.normal, rays)
        spots["point"] = spots["seen_from"] + rays * stretch
        self.keep((stretch > 0) & (np.abs(rays) * stretch < REACH_M + 1))

    def absorb(self, other: "Wall") -> None:
        self.spots = np.concatenate([self.spots, other.spots])
        self.slide()

    def keep(self, chosen: Flags) -> None:
        self.spots, self._points = self.spots[chosen], None

    def ends_in(self, origin: complex, bearings: Flags) -> bool:
        """Whether one of its two ends lies on these bearings."""
        points = self.spots["point"]
        ends = points[np.argsort(dot(1j * self.placement.normal, points))][
            :: max(1, len(points) - 1)
        ]
        return bool(bearings[bearing_bins(ends - origin)].any())

    def vote(self, origin: complex, range_m: Floats, votes: Floats, elapsed_s: float) -> None:
        """`votes` by bearing are 1 for glass, -1 for an opening and 0 for no telling."""
        votes = np.where(range_m < REACH_M, votes, 0)
        spots = self.spots
        said = votes[bearing_bins(spots["point"] - origin)]
        spots["seen_from"][said > 0] = origin
        evidence = np.minimum(
            spots["evidence"] + said * np.where(said > 0, gain_s(elapsed_s), elapsed_s), MOST_S
        )
        spots["evidence"] = evidence
        spots["lethal"] = np.where(spots["lethal"], evidence > OPEN_S, evidence >= LETHAL_S)
        self.keep(evidence > 0)

    def points(self) -> Points:
        """The lethal stretches, closely sampled. No gap narrower than a doorway stays open."""
        if self._points is None:
            marked = self.marked()[self.spots["lethal"]]
            along = dot(1j * self.placement.normal, marked)
            marked, along = marked[order := np.argsort(along)], along[order]
            if len(marked) < 2:
                return NOWHERE
            steps = np.arange(along[0], along[-1], 0.01)
            gaps = np.diff(along, append=along[-1])[np.searchsorted(along, steps, "right") - 1]
            self._points = np.interp(steps[gaps < NARROWEST_DOORWAY_M], along, marked)
        return self._points

    def marked(self) -> Points:
        """The spots, brought nearer by as much as their range is in doubt."""
        spots = self.spots
        rays = spots["point"] - spots["seen_from"]
        return spots["seen_from"] + rays * self.placement.near_share

    def extend(self, origin: complex, glass: Flags) -> None:
        """Add a spot wherever glass is seen and none is, and thin those that have bunched."""
        if not glass.any():
            return
        normal = self.placement.normal
        foot, tangent = origin + normal * self.placement.distance_m(origin), 1j * normal
        reach = int(REACH_M / SPACING_M)
        fresh = foot + tangent * SPACING_M * np.arange(-reach, reach + 1)
        fresh = fresh[glass[bearing_bins(fresh - origin)]]
        along = dot(tangent, self.spots["point"])
        slots = np.floor(2 * along / SPACING_M)
        order = np.lexsort((-self.spots["evidence"], slots))
        order = order[np.diff(slots[order], prepend=np.inf) != 0]
        fence = np.concatenate([[-np.inf], along[order], [np.inf]])
        wanted = dot(tangent, fresh)
        after = np.searchsorted(fence, wanted)
        fresh = fresh[
            np.minimum(fence[after] - wanted, wanted - fence[after - 1]) > 0.7 * SPACING_M
        ]
        spots = np.zeros(len(order) + len(fresh), SPOT)
        spots[: len(order)], spots["point"][len(order) :] = self.spots[order], fresh
        self.spots = spots
