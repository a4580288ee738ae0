from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from glass_detector.mapping import scoring
from glass_detector.mapping.camera import Camera
from glass_detector.mapping.glass_map import GlassMap
from glass_detector.mapping.poses import Trajectory, rigid
from glassnet import GlassError
from glassnet.training.scenes.layout import Opening
from glassnet.training.scenes.shots import View
from true_masks import DOORWAY, SIZE, TRANSOM, WALL, approach, assert_wall_with_open_door, true_mask

FACING = View(0, 0, -2, 0.6, 0, 0.1, np.pi / 2, 1.4)
CLOSED = [*WALL, DOORWAY]


def mapped(views, panes, glass_map=None):
    glass_map = GlassMap() if glass_map is None else glass_map
    for view in views:
        glass_map.observe(
            true_mask(view, panes), Camera(view.intrinsics(*SIZE)), view.world_from_optical
        )
    return glass_map


@pytest.mark.parametrize("seed", range(12))
def test_a_wall_lands_in_its_place_and_its_door_stays_open(seed):
    assert_wall_with_open_door(mapped(approach(seed), [*WALL, TRANSOM]).points())


@pytest.mark.parametrize("roll", [np.pi / 2, np.pi])
def test_portrait_and_upside_down_cameras(roll):
    views = [replace(view, roll=roll, hfov=1.8) for view in approach(0)]
    assert_wall_with_open_door(mapped(views, WALL).points())


def test_a_fisheye_with_a_calibration_at_twice_the_size():
    focal, (width, height) = 150, SIZE
    offsets = np.dstack(np.meshgrid(range(width), range(height))) - (np.array(SIZE) - 1) / 2
    angle = np.linalg.norm(offsets, axis=2, keepdims=True) / focal
    rays = np.dstack([offsets / focal * np.sinc(angle / np.pi), np.cos(angle)])
    info = SimpleNamespace(
        k=[2 * focal, 0, width - 0.5, 0, 2 * focal, height - 0.5, 0, 0, 1],
        d=[0.0] * 4,
        distortion_model="equidistant",
        width=2 * width,
        height=2 * height,
        roi=SimpleNamespace(x_offset=0, y_offset=0, width=0, height=0),
    )
    camera, glass_map = Camera.from_info(info, *SIZE, rectified=False), GlassMap()
    for view in approach(1):
        glass_map.observe(true_mask(view, WALL, rays), camera, view.world_from_optical)
    assert_wall_with_open_door(glass_map.points())


def test_a_door_is_cleared_when_it_opens():
    glass_map = mapped([FACING] * 20, CLOSED)
    assert scoring.clear_width_m(glass_map.points(), DOORWAY, 0.05) < 0.1
    assert (
        scoring.clear_width_m(mapped([FACING] * 8, WALL, glass_map).points(), DOORWAY, 0.05) > 0.7
    )


@pytest.mark.parametrize("change", [{"y": -0.4}, {"yaw": -np.pi / 2}, {"y": -3.8}])
def test_glass_is_remembered_from_too_close_from_behind_and_from_afar(change):
    glass_map = mapped([FACING] * 5, CLOSED)
    before = glass_map.points()
    assert len(before) > 50
    np.testing.assert_array_equal(
        mapped([replace(FACING, **change)] * 20, [], glass_map).points(), before
    )


def test_neither_a_high_window_nor_a_flicker_makes_a_wall():
    assert not len(mapped([FACING] * 5, [replace(DOORWAY, bottom=1.0)]).points())
    assert not len(mapped([FACING] * 2, CLOSED).points())


def test_the_map_moves_into_another_frame_and_crops_its_grid():
    glass_map = mapped([FACING] * 5, [DOORWAY])
    glass_map.move(rigid((10, 20, 0), Rotation.from_euler("z", np.pi / 2)))
    costs, corner = glass_map.grid()
    np.testing.assert_allclose(corner, (10, 19.55), atol=0.08)
    assert costs.shape[1] <= 2
    assert (costs.max(axis=1) == 100).sum() == pytest.approx(18, abs=2)


def test_a_body_frame_is_named():
    pose = rigid((0, 0, 0.5), Rotation.identity())
    with pytest.raises(GlassError, match="body frame"):
        GlassMap().observe(true_mask(FACING, WALL), Camera(FACING.intrinsics(*SIZE)), pose)


def test_poses_are_interpolated_and_never_extrapolated():
    trajectory = Trajectory()
    trajectory.add(1.0, (0, 0, 0), (0, 0, 0, 1))
    trajectory.add(1.2, (2, 0, 0), (0, 0, 1, 1))
    expected = rigid((1, 0, 0), Rotation.from_euler("z", np.pi / 4))
    np.testing.assert_allclose(trajectory.at(1.1), expected, atol=1e-9)
    assert trajectory.at(0.9) is trajectory.at(1.3) is None


def test_scores_by_hand():
    lethal, truth = (
        np.array([[0.0, 0.0], [0.2, 1.5]]),
        scoring.along([Opening((0, 0), (1, 0), 0, 2)]),
    )
    assert scoring.found_share(lethal, truth) == pytest.approx(0.16, abs=0.011)
    assert scoring.stray_share(lethal, truth) == 0.5
    posts = np.array([[-0.3, 0], [0.3, 0], [-0.45, 0], [0.45, 0]])
    assert scoring.clear_width_m(posts, DOORWAY, 0.05) == pytest.approx(0.55, abs=0.03)
