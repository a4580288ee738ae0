"""What the map marks, keeps and clears."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from glass_detector.mapping.camera import Camera
from glass_detector.mapping.glass_map import as_grid
from glass_detector.mapping.plane import Motion
from glass_detector.mapping.zones import Polygon, Zones
from glass_detector.simulation import scoring
from glass_detector.simulation.drives import walker
from glassnet.training.scenes.layout import Opening
from true_masks import (
    CLOSED,
    DOORWAY,
    FACING,
    TRANSOM,
    WALL,
    Mapper,
    approach,
    assert_wall_with_open_door,
    straight,
)

AROUND_DOOR = ((-0.6, -0.4), (0.6, -0.4), (0.6, 0.4), (-0.6, 0.4))
CLOSE = replace(FACING, y=-0.6, pitch=0)


@pytest.fixture
def shut():
    mapper = Mapper().see(straight(), CLOSED)
    assert mapper.covers(CLOSED) > 0.99
    return mapper


@pytest.mark.parametrize("panes", [[], CLOSED], ids=["faded", "filling the view"])
def test_a_minute_up_close_keeps_the_wall(shut, panes):
    shut.see(straight(-0.6, -2, pitch=0), CLOSED).see([CLOSE] * 600, panes)
    assert shut.covers(CLOSED) >= 0.99


def test_someone_who_walks_past_opens_nothing(shut):
    for x in np.arange(-2, 2, 0.08):
        assert shut.see([FACING], CLOSED, [walker(x)]).covers(CLOSED) >= 0.99
        assert shut.door_m < 0.1


def test_someone_who_stands_there_opens_nothing_that_a_lidar_sees(shut):
    person = walker(0, -1.1)
    returns = np.column_stack([along := scoring.along([person]), np.full(len(along), 0.3)])
    assert shut.see([FACING] * 50, CLOSED, [person], returns=returns).door_m < 0.1


def test_a_door_clears_within_two_seconds_and_shuts_within_half(shut):
    assert shut.see([FACING] * 20, [*WALL, TRANSOM]).door_m > 0.75
    assert shut.see([FACING] * 5, CLOSED).door_m < 0.1


def test_up_close_only_a_door_zone_clears(shut):
    shut.see(straight(-0.6, -2, pitch=0), CLOSED)
    assert shut.see([CLOSE] * 20, WALL).door_m < 0.1
    shut.zones = Zones(door=[AROUND_DOOR])
    assert shut.see([CLOSE] * 20, WALL).door_m > 0.75
    assert shut.see([CLOSE] * 5, CLOSED).door_m < 0.1


def test_glass_beyond_a_doorway_does_not_close_it():
    beyond = Opening((-3, 1.5), (3, 1.5), 0, 2.6)
    mapper = Mapper().see(straight(-1.5), [*WALL, TRANSOM, beyond])
    assert mapper.door_m > 0.7
    assert mapper.covers(WALL) > 0.95


def test_a_high_window_is_an_obstacle_only_to_a_tall_robot():
    window, views = [Opening((-1, 0), (1, 0), 2.1, 2.9)], straight(-2.5, -5, pitch=-0.2)
    assert not len(Mapper().see(views, window).points())
    assert Mapper(robot_height_m=2.6).see(views, window).covers(window) > 0.9


def test_a_gleam_on_the_floor_makes_no_wall():
    mask, mapper = (
        cv2.ellipse(np.zeros((240, 320), "u1"), (160, 200), (60, 25), 0, 0, 360, 255, -1),
        Mapper(),
    )
    for index in range(10):
        mapper.observe(
            mask, Camera(FACING.intrinsics(320, 240)), FACING.world_from_optical, index / 10
        )
    assert not len(mapper.points())


def test_a_bench_hides_no_part_of_the_pane_behind_it():
    mapper = Mapper().see(straight(-1.5, z=0.9), WALL, [Opening((0.7, -0.5), (1.5, -0.5), 0, 0.45)])
    assert_wall_with_open_door(mapper.points())


def test_a_flicker_makes_no_wall():
    assert not len(Mapper().see([FACING] * 2, CLOSED).points())


def test_a_guess_expires_and_a_confirmed_wall_does_not(shut):
    guess, away = Mapper().see([FACING] * 5, CLOSED), [replace(FACING, yaw=-np.pi / 2)] * 250
    assert len(guess.points()) > 50
    assert not len(guess.see(away, []).points())
    assert shut.see(away, []).covers(CLOSED) > 0.99


def test_the_robots_own_place_is_free(shut):
    shut.see(straight(0, -2, yaw=-np.pi / 2), [])
    assert np.linalg.norm(shut.points(), axis=1).min() > 0.1


def test_two_cameras_feed_one_map():
    behind, mapper = [Opening((-2, -5.5), (2, -5.5), 0, 2.6)], Mapper()
    for view in straight():
        mapper.see([view], WALL, name="front")
        mapper.see([replace(view, yaw=-np.pi / 2, z=1.0)], behind, name="rear")
    assert mapper.covers(WALL + behind) > 0.95


def test_a_jump_of_localisation_carries_near_walls_and_leaves_far_ones(shut):
    before = shut.points().mean(axis=0)
    shut.fixed_from_odom = Motion(1, 0.5j)
    np.testing.assert_allclose(shut.points().mean(axis=0), np.add(before, (0, 0.5)), atol=0.05)
    assert np.ptp(shut.see([FACING] * 10, CLOSED).points()[:, 1]) < 0.11
    shut.see(straight(-2, -9, yaw=-np.pi / 2)[::-1], [])
    left = shut.points()
    shut.fixed_from_odom = Motion(1, 3)
    np.testing.assert_array_equal(shut.points(), left)


def test_a_second_visit_after_drift_does_not_double_the_wall():
    mapper = Mapper().see(approach(0), WALL).see([replace(FACING, y=-30)], [])
    shifted = [replace(p, start=(p.start[0], 0.2), end=(p.end[0], 0.2)) for p in WALL]
    lethal = mapper.see(approach(0), shifted).points()
    assert_wall_with_open_door(lethal - (0, 0.2))
    assert np.abs(lethal[:, 1] - 0.2).max() < 0.13


def test_a_long_corridor_leaves_few_walls_tracked_and_all_of_it_mapped():
    panes, mapper, tracked = (
        [Opening((x, 0), (x + 1.9, 0), 0, 2.5) for x in range(0, 60, 2)],
        Mapper(),
        [],
    )
    for x in np.arange(-3, 58, 0.15):
        mapper.see([replace(FACING, x=x, y=-1.5, yaw=0.2)], panes)
        tracked.append(sum(len(wall.spots) for wall in mapper._tracker.walls))
    assert max(tracked) < 400
    assert mapper.covers(panes) > 0.97
    assert scoring.stray(mapper.points(), scoring.along(panes)).mean() < 0.01


@pytest.mark.parametrize("archived", [False, True])
def test_a_region_is_cleared_and_nothing_else(shut, archived):
    shut.see([replace(FACING, y=-30)] * archived, [])
    shut.clear_region(Polygon(AROUND_DOOR))
    assert shut.door_m > 0.85
    assert shut.covers(WALL) > 0.95


def test_never_and_always_zones(shut):
    shut.zones = Zones(never=[AROUND_DOOR], always=[((5, 5), (6, 5), (6, 5.001))])
    assert shut.door_m > 0.85
    assert shut.covers([Opening((5, 5), (6, 5), 0, 1)]) == 1


def test_the_map_moves_into_the_fixed_frame_and_crops_its_grid():
    mapper = Mapper().see(straight(), [DOORWAY]).see([replace(FACING, y=-30)], [])
    mapper.localise(Motion(1j, 10 + 20j))
    costs, corner = as_grid(mapper.points(), 0.05)
    np.testing.assert_allclose(corner, (10, 19.55), atol=0.08)
    assert costs.shape[1] <= 2
    assert (costs.max(axis=1) == 100).sum() == pytest.approx(18, abs=2)


def test_an_odometry_reset_moves_no_wall(shut):
    before = shut.points()
    shut.fixed_from_odom = Motion(1, -20)
    shut.see([replace(FACING, x=20, yaw=-np.pi / 2)], [])
    np.testing.assert_allclose(shut.points().mean(axis=0), before.mean(axis=0), atol=0.03)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(6))
def test_any_masks_from_any_poses_leave_a_finite_map(seed):
    rng, mapper, view = np.random.default_rng(seed), Mapper(), FACING
    for index in range(150):
        if index % 15 == 0:
            blobs = rng.random(rng.integers(1, 12, 2)).astype("f4")
            size = rng.choice((2, 64, 333, 800), 2).tolist()
            mask = 255 * (cv2.resize(blobs, size) > rng.random()).astype("u1")
            view = replace(
                view, z=rng.uniform(0.06, 3), roll=rng.normal(0, 0.5), pitch=rng.uniform(-0.8, 1.57)
            )
        x, y, yaw = (view.x, view.y, view.yaw) + rng.normal(0, 0.1, 3) * rng.integers(2)
        view = replace(view, x=x, y=y, yaw=yaw)
        returns = rng.normal((x, y, 1), 2, (rng.integers(300), 3))
        mapper.observe(
            mask,
            Camera(view.intrinsics(*size)),
            view.world_from_optical,
            index / 9,
            returns=returns,
        )
        assert (np.abs(mapper.points()) < 20).all()
