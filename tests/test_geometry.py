"""Seeded round trips through poses, lenses and the floor's grid."""

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from glass_detector.mapping.camera import Camera
from glass_detector.mapping.glass_map import GLASS_COST, as_grid
from glass_detector.mapping.plane import Motion, as_xy, cell_centres
from glass_detector.mapping.poses import Trajectory, rigid
from glassnet.training.scenes.shots import View
from glassnet.training.scenes.silhouettes import project


@pytest.fixture(params=range(10))
def rng(request):
    return np.random.default_rng(request.param)


@pytest.mark.parametrize("fisheye", [False, True])
def test_a_pixels_ray_projects_back_onto_it(rng, fisheye):
    focal, (x, y) = rng.uniform(380, 900), rng.normal((320, 240), 15)
    matrix = np.array([[focal, 0, x], [0, focal * rng.uniform(0.98, 1.02), y], [0, 0, 1]])
    distortion = rng.uniform(-1, 1, 4) * (0.08, 0.01, 0.002, 0.002)
    rays = Camera(matrix, tuple(distortion), fisheye).rays((640, 480), (16, 12)).reshape(-1, 1, 3)
    lens = cv2.fisheye if fisheye else cv2
    pixels = lens.projectPoints(rays.astype(float), np.zeros(3), np.zeros(3), matrix, distortion)[0]
    centres = 40 * np.dstack(np.meshgrid(range(16), range(12))) + 19.5
    np.testing.assert_allclose(pixels.reshape(12, 16, 2), centres, atol=0.05)


def test_a_point_on_a_views_ray_lands_on_its_pixel(rng):
    view = View(0, *rng.normal(0, 5, 3), *rng.uniform(-3, 3, 3), rng.uniform(0.5, 2))
    row, column, depth_m = *rng.integers((48, 64)), rng.uniform(0.1, 20)
    point = view.world_from_optical @ (*depth_m * view.rays(64, 48)[row, column], 1)
    landed = project(view, point[None, :3], (64, 48))[0]
    np.testing.assert_allclose(landed / depth_m, (column, row, 1), atol=1e-9)


def test_a_floor_motion_acts_as_its_pose_and_is_undone(rng):
    pose = rigid(rng.normal(0, 100, 3), Rotation.from_rotvec((0, 0, rng.uniform(-4, 4))))
    (x, y), motion = rng.normal(0, 100, 2), Motion.of(pose)
    assert motion(complex(x, y)) == pytest.approx(complex(*(pose @ (x, y, 0, 1))[:2]))
    assert motion.inverse()(motion(complex(x, y))) == pytest.approx(complex(x, y))


def test_a_steady_motion_is_recovered_between_its_samples(rng):
    velocity, spin, trajectory = rng.normal(0, 1, 3), rng.normal(0, 2, 3), Trajectory()
    for stamp_s in np.arange(0, 3.1, 0.1):
        quaternion = Rotation.from_rotvec(spin * stamp_s).as_quat() * rng.choice((-1, 1))
        trajectory.add(stamp_s, velocity * stamp_s, quaternion)
    at_s = rng.uniform(0, 3)
    expected = rigid(velocity * at_s, Rotation.from_rotvec(spin * at_s))
    np.testing.assert_allclose(trajectory.at(at_s), expected, atol=1e-9)


def test_cells_come_back_from_their_grid(rng):
    resolution_m = rng.uniform(0.02, 0.5)
    points = as_xy(cell_centres(rng.normal(0, 5, (50, 2)) @ (1, 1j), resolution_m))
    costs, corner = as_grid(points, resolution_m)
    back = corner + (np.argwhere(costs.T == GLASS_COST) + 0.5) * resolution_m
    np.testing.assert_allclose(back, points, atol=1e-9)
