"""Where a wall stands: the line on which its edges keep their heights as the robot moves."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from glass_detector.mapping.plane import Motion, Points, dot
from glass_detector.mapping.sightings import Edge, EdgeSighting, Post, measure_veer

# Heights of panes' lower and upper edges in buildings, as (share, mean, deviation) in metres.
USUAL_HEIGHTS = (
    ((0.62, 0.02, 0.03), (0.12, 0.25, 0.15), (0.2, 0.7, 0.3), (0.06, 2.5, 1.2)),
    ((0.6, 2.5, 0.45), (0.08, 1.1, 0.15), (0.32, 3.0, 2.0)),
)
REMEMBERED_HEIGHT_M, REMEMBERED_RANGE_M, REMEMBERED_TURN = 0.025, 0.15, 0.05
EDGE_BIAS = 0.002  # of slope: a segmenter draws every edge a little in or out
ROLL_BIAS = 0.001
USUAL_RANGE_M = 6.0  # with no other clue, glass is taken to be nearer than this
TRUSTED_SIGHTINGS = 12  # how far the assumed noise is believed over the misfit's own
NEAR_QUANTILE, NEGLIGIBLE_DOUBT = 0.25, 0.02
RANGES_M = np.geomspace(0.25, 20, 36)
FINE_RANGES, TURNS = np.linspace(-1, 1, 17), np.linspace(-1, 1, 9)
RIM_THICKNESS_M, RIM_SLACK_M = 0.05, 0.12
RIM_FARTHEST_M = 0.5  # more, and it is the room behind, seen past the edge


@dataclass(frozen=True)
class Placement:
    """A line through `point`, whose `normal` points away from the viewer."""

    point: complex
    normal: complex
    heights_m: tuple[float, float] = (0.0, np.nan)  # of the lower and the upper edge
    near_share: float = 1.0  # of the range, at which to mark it
    doubt: float = 0.5  # of the range, as a share of it
    turn_doubt: float = 0.3

    def distance_m(self, origins: Any) -> Any:
        return dot(self.normal, self.point - origins)

    def moved(self, motion: Motion) -> "Placement":
        return replace(self, point=motion(self.point), normal=motion.turn * self.normal)


def place(
    last: Placement,
    origin: complex,
    toward: complex,
    edges: Sequence[Sequence[EdgeSighting]],
    posts: Sequence[Post],
    memory: Placement | None,
    neighbour: Placement | None,
) -> Placement:
    """Weigh lines across the ray from `origin` along `toward`: any range, turns near `last`.

    `memory` is where this wall was known to be. A `neighbour` probably has the same sill.
    """
    last_m = float(np.clip(last.distance_m(origin) / max(dot(last.normal, toward), 0.05), 0.25, 20))
    fine_m = last_m * np.exp(np.clip(3 * last.doubt, 0.05, 0.3) * FINE_RANGES)
    ranges_m = np.sort(np.concatenate([RANGES_M, fine_m]))
    turns = np.clip(2.5 * last.turn_doubt, 0.02, 0.8) * TURNS
    normals = last.normal * np.exp(1j * turns)[:, None]
    offsets = dot(normals, origin + ranges_m * toward)  # (turns, ranges)
    facing = dot(normals, toward)
    score = np.log(np.maximum(facing - 0.08, 1e-9)) + np.log(
        np.gradient(np.log(ranges_m)) / (1 + (ranges_m / USUAL_RANGE_M) ** 4) + 1e-9
    )
    seen = {index: Edge.of(sightings) for index, sightings in enumerate(edges) if sightings}
    posts = [post for post in posts if post.has_parallax]
    veer = measure_veer(list(seen.values()), posts, origin, last.normal) if seen else 0.0
    heights = [np.full_like(offsets, height_m) for height_m in last.heights_m]
    for index, edge in seen.items():
        remembered = memory.heights_m[index] if memory else np.nan
        usual: Any = USUAL_HEIGHTS[index]
        if neighbour and np.isfinite(alike := neighbour.heights_m[index]):
            usual = (*usual, (1.5, alike, REMEMBERED_HEIGHT_M))
        if np.isfinite(remembered):
            usual = ((0.999, remembered, REMEMBERED_HEIGHT_M), (0.001, remembered, 1.0))
        straight = edge.straightened(origin, veer)
        support, heights[index] = _weigh_edge(straight, normals, offsets, usual)
        score = score + support
    if located := [post.locate(origin, veer) for post in posts]:
        points, errors = np.array(located).T
        misses = dot(normals, points)[:, None] - offsets[..., None]
        variance = dot(normals, errors)[:, None] ** 2 + 0.03**2
        support = np.log(0.002 + np.exp(-0.5 * misses**2 / variance)).sum(axis=2)
        score = score + support / np.sqrt(len(located))  # drift misplaces them all alike
    if memory:
        shift = memory.distance_m(origin + ranges_m * toward) / REMEMBERED_RANGE_M
        turn = np.angle(normals / memory.normal) / REMEMBERED_TURN
        score = score - 0.5 * (shift**2 + turn**2)

    belief = np.exp(score - score.max())
    belief /= belief.sum()
    by_range, by_turn = belief.sum(axis=0), belief.sum(axis=1)
    least_m, near_m, range_m, most_m = np.interp(
        (0.05, NEAR_QUANTILE, 0.5, 0.95), by_range.cumsum() - by_range / 2, ranges_m
    )
    turn = by_turn @ turns
    lower, upper = (np.interp(range_m, ranges_m, by_turn @ height) for height in heights)
    return Placement(
        origin + range_m * toward,
        last.normal * np.exp(1j * turn),
        (float(lower), float(upper)),
        min(1.0, near_m / range_m + NEGLIGIBLE_DOUBT),
        max((most_m - least_m) / 3.3, abs(range_m - last_m) / 3) / range_m,
        float(np.sqrt(by_turn @ (turns - turn) ** 2) + 0.3 * abs(turn) + 0.1 * turns[-1]),
    )


def _weigh_edge(edge: Edge, normals: Any, offsets: Any, usual: Any) -> tuple[Any, Any]:
    """The log likelihood of each line, and the edge's height on it.

    For a given line, the height and a steady bias of slope are a linear least-squares fit.
    """
    origin, camera_m, even, odd, m, _ = edge
    pull = even * m + odd * m.conjugate()
    normal = normals[len(normals) // 2, 0]
    weight = np.maximum(even + dot(odd, normals**2), 1e-6)  # (turns, sightings)
    steepness = dot(pull, normals) / weight
    nearness = 1 / np.maximum(offsets[..., None] - dot(normals, origin)[:, None], 0.05)
    seen = steepness[:, None] + camera_m * nearness  # = height * nearness + bias
    terms = np.array([nearness * nearness, nearness, nearness * seen, seen, seen * seen])
    nn, n1, ns, s1, ss = (terms @ weight[..., None])[..., 0]
    ones = weight.sum(axis=1, keepdims=True) + 1 / (2 * edge.bias_variance(normal) + EDGE_BIAS**2)
    variance = 1 / (nn - n1 * n1 / ones)
    height = (ns - n1 * s1 / ones) * variance
    # What the line's direction leaves unexplained, less a steady roll.
    aside, firmness = dot(1j * normals, m), (even**2 - np.abs(odd) ** 2) / weight
    f1, fa, faa = np.sum([firmness, firmness * aside, firmness * aside**2], axis=2, keepdims=True)
    askew = faa - fa * fa / (f1 + 1 / (edge.bias_variance(1j * normal) + ROLL_BIAS**2))
    misfit = np.maximum(ss - s1 * s1 / ones - height**2 / variance + askew, 0)
    prior = 1e-9
    for share, mean, deviation in usual:
        spread = variance + deviation**2
        prior += share * np.sqrt(variance / spread) * np.exp(-0.5 * (height - mean) ** 2 / spread)
    prior *= np.exp(-0.5 * np.minimum(np.minimum(height, 0) ** 2 / (variance + 0.02**2), 60))
    freedom = TRUSTED_SIGHTINGS + len(m)
    return np.log(prior) - 0.5 * freedom * np.log1p(misfit / TRUSTED_SIGHTINGS), height


def fit_to_rim(placement: Placement, origin: complex, height_m: float, rim: Points) -> Placement:
    """Move a line onto the nearest solid returns around its glass that its doubt allows."""
    distance_m = placement.distance_m(origin)
    behind_m = -placement.distance_m(rim)
    slack_m = RIM_SLACK_M + 3 * placement.doubt * distance_m
    close = (behind_m > -slack_m) & (behind_m < min(slack_m, RIM_FARTHEST_M))
    rim, behind_m = rim[close], behind_m[close]
    if len(rim) < 3:
        return placement
    company = (np.abs(behind_m - behind_m[:, None]) < RIM_THICKNESS_M).sum(axis=1)
    front_m = behind_m[company >= 0.6 * company.max()].min()
    along, gaps = dot(1j * placement.normal, rim - placement.point), behind_m - front_m
    shift_m, slant = front_m, 0.0
    for reach_m in (2 * RIM_THICKNESS_M, RIM_THICKNESS_M, RIM_THICKNESS_M):
        weights = 1 / (1 + (gaps / reach_m) ** 4)
        middle, mean_m = (np.average(values, weights=weights) for values in (along, behind_m))
        lever = weights * (along - middle)
        slant = lever @ (behind_m - mean_m) / (lever @ (along - middle) + 0.02 * weights.sum())
        shift_m = mean_m - slant * middle
        gaps = behind_m - shift_m - slant * along
    scale = 1 + shift_m / distance_m
    lower, upper = (height_m + (z - height_m) * scale for z in placement.heights_m)
    return Placement(
        placement.point + shift_m * placement.normal,
        placement.normal * np.exp(-1j * np.arctan(slant)),
        (lower, upper),
        1.0,
        placement.doubt,
        placement.turn_doubt,
    )
