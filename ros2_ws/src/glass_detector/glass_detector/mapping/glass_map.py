"""Remembers where glass is."""

import numpy as np
from numpy.typing import NDArray

from glass_detector.mapping.camera import Camera
from glass_detector.mapping.floor_scan import Floats, FloorScan, bearing_bins
from glass_detector.mapping.poses import Pose
from glassnet.pictures import Image

LETHAL_VOTES, MOST_VOTES = 3, 8
# A view cannot overrule one that was taken this much nearer.
OVERRULE_SLACK_M = 0.5
GLASS_COST = 100

# A cell's place is x + iy in whole cells, which NumPy can sort and search as one value.
CELL = np.dtype([("place", np.complex128), ("votes", np.int8), ("seen_from_m", np.float64)])


class GlassMap:
    """Votes for glass in the floor cells that have any."""

    def __init__(self, resolution_m: float = 0.05) -> None:
        self.resolution_m = resolution_m
        self._cells = np.empty(0, CELL)

    def __len__(self) -> int:
        return len(self._cells)

    def observe(self, mask: Image, camera: Camera, world_from_optical: Pose) -> None:
        scan = FloorScan.measure(mask, camera, world_from_optical)
        self._vote(scan)
        points, ranges_m = scan.contacts()
        places, first = np.unique(self._places(points), return_index=True)
        new = ~np.isin(places, self._cells["place"])
        added = np.empty(int(new.sum()), CELL)
        added["place"], added["votes"], added["seen_from_m"] = places[new], 1, ranges_m[first][new]
        self._cells = np.concatenate([self._cells[self._cells["votes"] > 0], added])

    def move(self, new_from_old: Pose) -> None:
        """Carry the map into another frame."""
        cells = np.sort(self._cells, order="votes")[::-1]
        cells["place"] = self._places(
            self._centres(cells) @ new_from_old[:2, :2].T + new_from_old[:2, 3]
        )
        self._cells = cells[np.unique(cells["place"], return_index=True)[1]]

    def points(self) -> Floats:
        """The (N, 2) centres of the lethal cells."""
        return self._centres(self._cells[self._cells["votes"] >= LETHAL_VOTES])

    def grid(self) -> tuple[NDArray[np.int8], Floats]:
        """Costs by [y, x], cropped to the glass, and the position of their lowest corner."""
        cells = np.floor(self.points() / self.resolution_m).astype(int)
        if not len(cells):
            return np.zeros((1, 1), np.int8), np.zeros(2)
        corner = cells.min(axis=0)
        columns, rows = (cells - corner).T
        costs = np.zeros((rows.max() + 1, columns.max() + 1), np.int8)
        costs[rows, columns] = GLASS_COST
        return costs, corner * self.resolution_m

    def _vote(self, scan: FloorScan) -> None:
        """Only a view of a cell's own patch of floor counts, for it or against it."""
        offsets = self._centres(self._cells) - scan.origin
        range_m, bins = np.hypot(*offsets.T), bearing_bins(offsets)
        votes, seen_from_m = self._cells["votes"], self._cells["seen_from_m"]
        tolerance_m = self.resolution_m + 0.5 * scan.range_error_m(range_m)
        in_view = (range_m > scan.floor_from_m[bins] + tolerance_m) & (range_m <= scan.reach_m)
        behind_m = range_m - scan.glass_m[bins]  # NaN makes every test below false
        confirmed = in_view & (np.abs(behind_m) <= tolerance_m)
        clear = behind_m < -tolerance_m
        # Just behind the glass lies a rougher guess at it. Far behind may be a second pane.
        rough_m = 2 * tolerance_m + 3 * scan.range_error_m(seen_from_m)
        superseded = (behind_m > tolerance_m) & ((behind_m < rough_m) | (votes < LETHAL_VOTES))
        refuted = in_view & (clear | superseded) & (range_m <= seen_from_m + OVERRULE_SLACK_M)
        votes[confirmed] = np.minimum(votes[confirmed] + 1, MOST_VOTES)
        seen_from_m[confirmed] = np.minimum(seen_from_m, range_m)[confirmed]
        votes[refuted] -= 1

    def _places(self, points: Floats) -> NDArray[np.complex128]:
        return np.floor(points / self.resolution_m) @ np.array([1, 1j])

    def _centres(self, cells: NDArray[np.void]) -> Floats:
        return (
            np.column_stack([cells["place"].real, cells["place"].imag]) + 0.5
        ) * self.resolution_m
