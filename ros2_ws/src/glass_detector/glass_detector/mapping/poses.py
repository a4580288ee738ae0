"""Rigid transforms as 4x4 matrices, named `target_from_source`."""

from bisect import bisect_left
from collections import deque
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

Pose = NDArray[np.float64]
LONGEST_INTERPOLATION_S = 0.5


def rigid(translation: Sequence[float] | NDArray[np.float64], rotation: Rotation) -> Pose:
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = rotation.as_matrix(), translation
    return pose


class Trajectory:
    """Recent poses, interpolated between samples and never beyond them."""

    def __init__(self) -> None:
        self._samples: deque[tuple[float, Sequence[float], Sequence[float]]] = deque(maxlen=2000)

    def add(self, stamp_s: float, position: Sequence[float], quaternion: Sequence[float]) -> None:
        if self._samples and stamp_s < self._samples[-1][0]:
            self._samples.clear()
        self._samples.append((stamp_s, position, quaternion))

    def at(self, stamp_s: float) -> Pose | None:
        index = bisect_left(self._samples, stamp_s, key=lambda sample: sample[0])
        if index == len(self._samples):
            return None
        end_s, end_position, end_quaternion = self._samples[index]
        end = Rotation.from_quat(end_quaternion)
        if end_s == stamp_s:
            return rigid(end_position, end)
        start_s, start_position, start_quaternion = self._samples[index - 1]
        if index == 0 or end_s - start_s > LONGEST_INTERPOLATION_S:
            return None
        share, start = (stamp_s - start_s) / (end_s - start_s), Rotation.from_quat(start_quaternion)
        position = np.multiply(start_position, 1 - share) + np.multiply(end_position, share)
        return rigid(
            position, start * Rotation.from_rotvec(share * (start.inv() * end).as_rotvec())
        )
