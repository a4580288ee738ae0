"""Corrects a camera's tilt from the upright edges in its masks.

For a camera 0.5 m high, one degree of pitch moves a pane's foot by 0.57 m at 4 m, and few
mounts are measured better than that.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from glass_detector.mapping.outline import Outline
from glass_detector.mapping.plane import Floats, Points, dot
from glass_detector.mapping.poses import Pose

MOUNT_ERROR = np.radians(0.8)
LARGEST_CORRECTION = np.radians(2.5)
LEAST_LEAN_ERROR = np.radians(0.25)
MEMORY = 0.995  # of the evidence, from one new viewpoint to the next
NEW_VIEWPOINT = 0.08  # metres or radians


class Plumb:
    """A recursive least-squares estimate of one small rotation, in the optical frame."""

    def __init__(self) -> None:
        self._information, self._evidence = np.zeros((3, 3)), np.zeros(3)
        self.tilt, self._correction = np.zeros(3), np.eye(4)
        self.covariance = np.eye(3) * MOUNT_ERROR**2
        self._last = np.zeros((4, 4))

    def corrected(self, world_from_optical: Pose) -> Pose:
        return world_from_optical @ self._correction

    def stance(self, world_from_optical: Pose) -> "Stance":
        return Stance(self, np.array([1, 1j]) @ world_from_optical[:2, :3], self.tilt)

    def learn(self, outline: Outline, world_from_optical: Pose) -> None:
        """`outline` was traced at the corrected pose."""
        posts = outline.posts
        if not len(posts) or np.abs(world_from_optical - self._last).max() < NEW_VIEWPOINT:
            return
        self._last = world_from_optical
        # An edge leans by the tilt about the level axis that points at it.
        directions = posts["direction"]
        axes = np.column_stack([directions.real, directions.imag]) @ world_from_optical[:2, :3]
        variance = posts["lean_error"] ** 2 + LEAST_LEAN_ERROR**2
        expected = variance + ((axes @ self.covariance) * axes).sum(axis=1)
        weighted = axes.T / (variance * (1 + posts["lean"] ** 2 / (4 * expected)))
        self._information = MEMORY * self._information + weighted @ axes
        self._evidence = MEMORY * self._evidence + weighted @ (posts["lean"] + axes @ self.tilt)
        self.covariance = np.linalg.inv(self._information + np.eye(3) / MOUNT_ERROR**2)
        self.tilt = np.clip(
            self.covariance @ self._evidence, -LARGEST_CORRECTION, LARGEST_CORRECTION
        )
        self._correction[:3, :3] = Rotation.from_rotvec(self.tilt).as_matrix()


class Stance(NamedTuple):
    """The correction that one view was traced with, so that it can profit from a later one."""

    plumb: Plumb
    axes: Points  # the optical axes, as seen from above
    tilt: Floats

    def slope_change(self) -> complex:
        """A slope seen along `direction` should now be larger by `dot(this, direction)`."""
        return complex(1j * (self.axes @ (self.plumb.tilt - self.tilt)))

    def slope_variance(self, direction: complex) -> float:
        axis = dot(1j * direction, self.axes)
        return float(axis @ self.plumb.covariance @ axis)
