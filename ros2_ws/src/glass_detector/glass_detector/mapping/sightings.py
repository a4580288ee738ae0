"""What single views say about a wall: its level edges, and the bearings of its upright ones."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from glass_detector.mapping.outline import Outline
from glass_detector.mapping.plane import Floats, Points, dot
from glass_detector.mapping.plumb import Stance

BINS_PER_SAMPLE = 12  # a mask's errors are alike over about this many bearing bins
SHAKE = 0.002  # of slope, shared by a whole edge in one view
LEAST_PARALLAX = 0.06
USUAL_VEER = 0.007


class EdgeSighting(NamedTuple):
    """A level edge at height z, on the line `dot(normal, x) = offset`, is seen at the slopes
    `dot(m, direction)`, where `m = normal * (z - height_m) / (offset - dot(normal, origin))`.

    The misfit of another m, `e` away, is `even * |e|^2 + dot(odd, e^2)`.
    """

    origin: complex
    height_m: float
    even: float
    odd: complex
    m: complex
    stance: Stance

    @classmethod
    def of(
        cls, outline: Outline, stance: Stance, directions: Points, slopes: Floats, noise: float
    ) -> "EdgeSighting":
        count = len(slopes)
        samples = min(6.0, max(0.5, count / BINS_PER_SAMPLE))
        weight = 1 / (noise**2 / samples + SHAKE**2)
        odd, pull = (
            complex(directions @ directions) / (2 * count),
            complex(directions @ slopes) / count,
        )
        m = (0.5 * pull - odd * pull.conjugate()) / max(0.25 - abs(odd) ** 2, 1e-9)
        return cls(outline.origin, outline.height_m, weight / 2, weight * odd, m, stance)


class Edge(NamedTuple):
    """One edge's sightings as arrays, under the latest correction of tilt."""

    origin: Points
    height_m: Floats
    even: Floats
    odd: Points
    m: Points
    bias_variance: Callable[[complex], float]

    @classmethod
    def of(cls, sightings: Sequence[EdgeSighting]) -> "Edge":
        rows = [(*one[:4], one.m + one.stance.slope_change()) for one in sightings]
        origin, height_m, even, odd, m = np.array(rows).T
        return cls(origin, height_m.real, even.real, odd, m, sightings[-1].stance.slope_variance)

    def straightened(self, here: complex, veer: float) -> "Edge":
        origin, turn = _unveered(self.origin, here, veer)
        return self._replace(origin=origin, odd=self.odd * turn**2, m=self.m * turn)


def measure_veer(
    edges: Sequence[Edge], posts: Sequence["Post"], here: complex, normal: complex
) -> float:
    """Odometry's drift of heading in radians a metre. Left in, it would pass for parallax.

    It shows as a straight wall that seems to turn, and as rays to a post that miss one another.
    """
    tilt_variance = edges[0].bias_variance(1j * normal) + SHAKE**2
    information, evidence = np.diag([1, 1 / tilt_variance, 1 / USUAL_VEER**2]), np.zeros(3)
    for edge in edges:
        steepness, askew = dot(normal, edge.m), dot(1j * normal, edge.m)
        causes = np.array([steepness, 1 + 0 * askew, -steepness * np.abs(edge.origin - here)])
        along = np.maximum(edge.even + dot(edge.odd, normal**2), 1e-6)
        weighted = causes * (edge.even**2 - np.abs(edge.odd) ** 2) / along
        information += weighted @ causes.T
        evidence += weighted @ askew
    for post in posts:
        misses = post.cross(here, 0)[1]
        change = (post.cross(here, USUAL_VEER)[1] - misses) / USUAL_VEER
        variance = 2 * misses @ misses / len(misses) + SHAKE**2 / 4
        information[2, 2] += change @ change / variance
        evidence[2] -= change @ misses / variance
    return float(np.clip(np.linalg.solve(information, evidence)[2], -0.02, 0.02))


def _unveered(origins: Points, here: complex, veer: float) -> tuple[Points, Points]:
    """Where these viewpoints lie as seen from `here`, and the turn that their rays need."""
    half = np.exp(0.5j * veer * np.abs(origins - here))
    return here + (origins - here) * half, half * half


@dataclass
class Post:
    """An upright edge, followed from view to view."""

    side: int
    origins: list[complex] = field(default_factory=list)
    directions: list[complex] = field(default_factory=list)

    def add(self, origin: complex, direction: complex) -> None:
        self.origins = [*self.origins[-24:], origin]
        self.directions = [*self.directions[-24:], direction]

    @property
    def has_parallax(self) -> bool:
        turned = abs(self.directions[-1] - self.directions[0])
        return len(self.origins) > 2 and turned > LEAST_PARALLAX

    def cross(self, here: complex, veer: float) -> tuple[complex, Floats]:
        """Where its rays cross, and the angle by which each misses that point."""
        origins, turn = _unveered(np.array(self.origins), here, veer)
        across = 1j * np.array(self.directions) * turn
        count, odd, pull = len(across), across @ across, across @ dot(across, origins)
        point = 2 * (count * pull - odd * pull.conjugate()) / (count**2 - abs(odd) ** 2)
        return point, dot(across, point - origins) / np.maximum(np.abs(point - origins), 0.1)

    def locate(self, here: complex, veer: float) -> tuple[complex, complex]:
        """Its place, and the error of that as a vector along the last ray."""
        point, misses = self.cross(here, veer)
        count, parallax = len(misses), abs(self.directions[-1] - self.directions[0])
        error = max(SHAKE, 2 * math.sqrt(misses @ misses / count)) * math.sqrt(12 / count)
        drift = USUAL_VEER / 2 * abs(self.origins[-1] - self.origins[0])
        return point, (point - self.origins[-1]) * math.hypot(error, drift) / parallax
