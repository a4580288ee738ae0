"""Panes land where they are, whatever the lens, the mount and the sill."""

from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from glass_detector.mapping.camera import Camera
from glass_detector.mapping.glass_map import GlassMap
from glass_detector.mapping.poses import Trajectory, rigid
from glass_detector.simulation import benchmark, closed_loop, drives, scoring
from glass_detector.simulation.world import World
from glassnet import GlassError
from glassnet.training.scenes.layout import Opening
from true_masks import (
    CLOSED,
    DOORWAY,
    FACING,
    SIZE,
    TRANSOM,
    WALL,
    Mapper,
    approach,
    assert_wall_with_open_door,
    straight,
    true_mask,
)


@pytest.mark.parametrize("seed", range(12))
def test_a_wall_lands_in_its_place_and_its_door_stays_open(seed):
    assert_wall_with_open_door(Mapper().see(approach(seed), [*WALL, TRANSOM]).points())


@pytest.mark.parametrize("sill_m", [0.15, 0.3, 0.6, 0.8])
def test_a_sill_does_not_push_the_pane_away(sill_m):
    panes = [replace(pane, bottom=sill_m) for pane in WALL]
    assert_wall_with_open_door(Mapper().see(straight(-1.5), panes).points())


@pytest.mark.parametrize("error", [{"pitch": 0.08}, {"pitch": 0.12}, {"roll": 0.02}])
def test_a_crooked_mount_is_corrected(error):
    glass_map = GlassMap()
    for index, view in enumerate(straight(-1.5)):
        pose = replace(view, **error).world_from_optical
        glass_map.observe(
            World(WALL).mask(view), Camera(view.intrinsics(640, 480)), pose, index / 10
        )
    assert_wall_with_open_door(glass_map.points())
    assert np.abs(glass_map.points()[:, 1]).mean() < 0.06


def test_a_robot_that_has_not_moved_errs_on_the_near_side():
    lethal = Mapper().see([FACING] * 5, WALL).points()
    assert -0.4 < lethal[:, 1].min() <= lethal[:, 1].max() < 0.05


def test_glass_that_fills_the_view_is_marked_before_the_nearest_floor():
    lethal = Mapper().see([replace(FACING, y=-0.6)] * 5, CLOSED).points()
    assert len(lethal) > 10
    assert lethal[:, 1].max() < 0.05


@pytest.mark.parametrize("roll", [np.pi / 2, np.pi])
def test_portrait_and_upside_down_cameras(roll):
    views = [replace(view, roll=roll, hfov=1.8) for view in approach(0)]
    assert_wall_with_open_door(Mapper().see(views, WALL).points())


def calibration(model, focal, distortion):
    """Of a sensor twice the mask's size, within a larger one."""
    width, height = SIZE
    matrix = [2 * focal, 0, width + 39.5, 0, 2 * focal, height + 19.5, 0, 0, 1]
    return SimpleNamespace(
        k=matrix,
        p=np.column_stack([np.reshape(matrix, (3, 3)), np.zeros(3)]).ravel(),
        d=distortion,
        distortion_model=model,
        width=800,
        height=600,
        roi=SimpleNamespace(x_offset=40, y_offset=20, width=2 * width, height=2 * height),
    )


@pytest.mark.parametrize(
    "model, distortion, rectified",
    [
        ("equidistant", [0.02, -0.01, 0, 0], False),
        ("plumb_bob", [-0.3, 0.09, 0.001, -0.001, 0], False),
        ("rational_polynomial", [0.4, 0.02, 0, 0, 0, 0.7, 0.08, 0], False),
        ("plumb_bob", [-0.3, 0.09, 0, 0, 0], True),
    ],
)
def test_rays_project_back_to_their_pixels(model, distortion, rectified):
    camera = Camera.from_info(calibration(model, 190, distortion), *SIZE, rectified)
    rays, zero = camera.rays(SIZE, SIZE).reshape(-1, 1, 3).astype(float), np.zeros(3)
    matrix = np.array([[190, 0, 159.5], [0, 190, 119.5], [0, 0, 1]])
    project = cv2.fisheye.projectPoints if model == "equidistant" else cv2.projectPoints
    pixels = project(rays, zero, zero, matrix, np.array(distortion, float) * (not rectified))[0]
    expected = np.dstack(np.meshgrid(*map(range, SIZE)))
    np.testing.assert_allclose(pixels.reshape(expected.shape), expected, atol=0.1)
    glass_map = GlassMap()
    for view in approach(1):
        mask = true_mask(view, WALL, camera.rays(SIZE, SIZE))
        glass_map.observe(mask, camera, view.world_from_optical, view.stamp_s)
    assert_wall_with_open_door(glass_map.points())


def test_an_empty_calibration_and_a_body_frame_are_named():
    with pytest.raises(GlassError, match="no calibration"):
        Camera.from_info(calibration("plumb_bob", 0, []), *SIZE, rectified=False)
    pose = rigid((0, 0, 0.5), Rotation.identity())
    with pytest.raises(GlassError, match="body frame"):
        GlassMap().observe(true_mask(FACING, WALL), Camera(FACING.intrinsics(*SIZE)), pose, 0)


@pytest.mark.parametrize("sensor, error_m", [("camera", 0.05), ("depth", 0.03), ("lidar", 0.03)])
def test_one_drive_of_each_kind(sensor, error_m):
    outcomes = []
    for seed in range(6):
        drive = drives.drive(seed)
        masks = [world.mask(view) for world, view in zip(drive.worlds, drive.views, strict=True)]
        outcomes.append(benchmark.run_drive(drive, masks, masks, sensor, seed))
    figures = benchmark.summary(outcomes)
    assert figures["median_range_error_m"] <= error_m
    assert figures["lethal_within_15_cm"] > 0.9
    assert figures["doorways_passable"] == 1


def test_a_planner_finds_the_door_and_without_masks_hits_the_glass(monkeypatch):
    run = closed_loop.run_to_goal(0, 1.0)
    assert run.arrived and not run.touched
    monkeypatch.setattr(closed_loop, "ragged", lambda mask, _: 0 * mask)
    assert closed_loop.run_to_goal(0, 1.0).touched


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
    assert scoring.found(lethal, truth).mean() == pytest.approx(0.16, abs=0.011)
    assert scoring.stray(lethal, truth).mean() == 0.5
    posts = np.array([[-0.3, 0], [0.3, 0], [-0.45, 0], [0.45, 0]])
    assert scoring.clear_width_m(posts, DOORWAY, 0.05) == pytest.approx(0.55, abs=0.03)
