"""The floor's plane. A point or a direction on it is one complex number, x + iy, in metres."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Points = NDArray[np.complex128]
Flags = NDArray[np.bool_]

BEARINGS = 720
BEARING_STEP = 2 * np.pi / BEARINGS
DIRECTIONS = np.exp(1j * BEARING_STEP * np.arange(BEARINGS))
NOWHERE: Points = np.empty(0, np.complex128)


def dot(first: Any, second: Any) -> Any:
    return first.real * second.real + first.imag * second.imag


def bearing_bins(offsets: Any) -> Any:
    return np.rint(np.angle(offsets) / BEARING_STEP).astype(np.intp) % BEARINGS


def widened(flags: Flags, bins: int) -> Flags:
    """`flags` by bearing, grown by `bins` to each side."""
    wrapped = np.concatenate([flags[-bins:], flags, flags[:bins]])
    return np.convolve(wrapped, np.ones(2 * bins + 1), "valid") > 0


def as_xy(points: Points) -> Floats:
    return np.column_stack([points.real, points.imag])


class Motion:
    """A turn and a shift: the part of a `target_from_source` pose that acts on the floor."""

    def __init__(self, turn: complex = 1, shift: complex = 0) -> None:
        self.turn, self.shift = turn / abs(turn), shift

    @classmethod
    def of(cls, pose: Floats) -> "Motion":
        return cls(complex(*pose[:2, 0]), complex(*pose[:2, 3]))

    def inverse(self) -> "Motion":
        return Motion(1 / self.turn, -self.shift / self.turn)

    def __call__(self, points: Any) -> Any:
        return self.turn * points + self.shift


def cell_centres(points: Points, resolution_m: float) -> Points:
    """The centres of the grid cells that hold these points, each once."""
    cells = np.floor(points.real / resolution_m) + 1j * np.floor(points.imag / resolution_m)
    cells = cells[np.diff(cells, prepend=np.inf) != 0]  # cheaper than sorting the repeats
    return (np.unique(cells) + 0.5 + 0.5j) * resolution_m
