"""The mapper as a process of its own, fed true masks and odometry."""

import shutil
import time
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest
from demo.robot import START_S, header_of, lethal_points, node_command, running
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Point32, PolygonStamped
from nav_msgs.srv import LoadMap
from sensor_msgs.msg import Image, LaserScan, PointCloud2
from std_msgs.msg import Bool
from std_srvs.srv import SetBool, Trigger
from visualization_msgs.msg import MarkerArray

from conftest import ROOT
from glass_detector.mapper_node import LATCHED
from glass_detector.mapping.map_file import read_map
from glass_detector.ros.messages import image_message
from glass_detector.simulation.world import World
from glassnet.training.scenes.layout import Opening
from true_masks import SIZE, WALL, approach, assert_wall_with_open_door, true_mask

VIEWS = approach(3)


@contextmanager
def mapping(robot, **parameters):
    """Yields the publisher of masks to a running mapper."""
    mount = [0.0, 0.0, *map(float, (VIEWS[0].z, VIEWS[0].roll, VIEWS[0].pitch)), 0.0]
    publisher = robot.create_publisher(Image, "glass_mask", 5)
    robot.listen(PointCloud2, "glass_points", LATCHED)
    robot.listen(Bool, "glass_blind")
    robot.listen(DiagnosticArray, "/diagnostics")
    parameters |= {"pose_source": "odometry", "camera_mount": mount}
    with running(node_command("mapper_node", robot.get_namespace(), **parameters)) as process:
        robot.processes = [process]
        robot.wait("a first grid", lambda: robot.heard["glass_costmap"])
        robot.wait("a subscriber", robot.info.get_subscription_count)
        robot.pause(0.3)
        yield publisher
    assert process.returncode == 0


@pytest.fixture
def masks(robot):
    with mapping(robot) as publisher:
        yield publisher


def play(robot, masks, views, frame="odom", also=lambda view: None):
    clouds = robot.heard["glass_points"]
    robot.publish_calibration(views[0], *SIZE)
    robot.pause(0.3)
    for view in views:
        robot.publish_calibration(view, *SIZE)
        also(view)
        robot.pause(0.02)
        masks.publish(mask := mask_of(view))
        robot.pause(0.02)
        robot.publish_odometry(view, frame)  # late, as on a real robot
        robot.wait("points", lambda at=mask.header.stamp: clouds and clouds[-1].header.stamp == at)


def lethal(robot):
    robot.pause(1.2)
    return lethal_points(robot.heard["glass_costmap"][-1])


def ask(robot, kind, name, **request):
    return robot.call(robot.create_client(kind, f"mapper_node/{name}"), kind.Request(**request))


def mask_of(view):
    return image_message(header_of(view), true_mask(view, WALL))


def test_a_drive_becomes_a_costmap_and_silence_becomes_blindness(robot, masks):
    assert not len(lethal_points(robot.heard["glass_costmap"][0]))
    clouds, blind = robot.heard["glass_points"], robot.heard["glass_blind"]
    robot.listen(MarkerArray, "glass_markers")
    play(robot, masks, VIEWS)
    assert not blind[-1].data
    robot.wait("blindness", lambda: blind[-1].data)
    grid = robot.heard["glass_costmap"][-1]
    assert grid.header.frame_id == clouds[-1].header.frame_id == "odom"
    assert_wall_with_open_door(lethal_points(grid))
    points = np.frombuffer(clouds[-1].data, "<f4").reshape(-1, 4)[:, :2]
    assert_wall_with_open_door(points)
    assert len(np.unique(points, axis=0)) == len(lethal_points(grid))
    assert len(robot.heard["glass_markers"][-1].markers[0].points) == len(points)


@pytest.mark.parametrize("cause", ["no camera_info", "no pose"])
def test_what_is_missing_is_named_and_nothing_is_guessed(robot, masks, cause):
    view = VIEWS[30]
    if cause == "no pose":
        robot.publish_calibration(view, *SIZE)
    robot.publish_odometry(view if cause == "no camera_info" else replace(view, stamp_s=0))

    def named():
        masks.publish(mask_of(view))
        robot.pause(0.2)
        return robot.diagnosed(cause)

    robot.wait(cause, named, timeout_s=20)
    assert robot.figure("clock_minus_stamp_s") == pytest.approx(time.time() - START_S, abs=100)
    assert all(message.data for message in robot.heard["glass_blind"])
    assert not len(lethal_points(robot.heard["glass_costmap"][-1]))


def test_a_frozen_camera_and_an_absurd_pose_are_named_and_not_mapped(robot, masks):
    camera = robot.create_publisher(Image, "image", 1)
    robot.wait("the mapper", camera.get_subscription_count)
    picture = np.dstack([true_mask(VIEWS[0], WALL)] * 3)

    def film(view):
        camera.publish(image_message(header_of(view), picture))

    play(robot, masks, [replace(VIEWS[0], stamp_s=-index) for index in range(8, 0, -1)], also=film)
    used = robot.heard["glass_points"][-1].header.stamp
    for view, cause in ((VIEWS[20], "frozen"), (replace(VIEWS[21], x=1e12), "no camera stands")):
        film(view)
        robot.publish_odometry(view)
        robot.pause(0.1)
        masks.publish(mask_of(view))
        robot.wait(cause, lambda cause=cause: robot.diagnosed(cause), timeout_s=20)
        picture = 255 - picture
    assert robot.heard["glass_points"][-1].header.stamp == used


def test_zones_and_a_door_that_is_flagged_and_never_saved(robot, tmp_path):
    def strip(left, right):
        return [[[left, -0.5], [right, -0.5], [right, 0.5], [left, 0.5]]]

    zones = {"door": strip(0.6, 1.2), "never": strip(-1.2, -0.6), "always": strip(9, 9.1)}
    (tmp_path / "zones.yaml").write_text(str(zones))
    with mapping(robot, glass_map=tmp_path / "glass.yaml", zones=tmp_path / "zones.yaml") as masks:
        play(robot, masks, VIEWS, "map")
        x, _, _, door = np.frombuffer(robot.heard["glass_points"][-1].data, "<f4").reshape(-1, 4).T
        assert ask(robot, Trigger, "save").success
    assert door.sum() >= 10
    np.testing.assert_array_equal(door, abs(x - 0.9) < 0.3)
    assert not (abs(x + 0.9) < 0.3).any()
    assert (x > 9).sum() >= 40
    saved_x = read_map(tmp_path / "glass.yaml", 0.05)[1].cells().real
    assert (saved_x > 1.3).any()
    assert not (abs(saved_x - 0.9) < 0.25).any()


def test_a_map_is_saved_and_is_there_after_a_restart(robot, tmp_path):
    with mapping(robot, glass_map=tmp_path / "glass.yaml") as masks:
        play(robot, masks, VIEWS, "map")
        before = lethal(robot)
        assert ask(robot, Trigger, "save").success
    robot.heard.clear()
    with mapping(robot, glass_map=tmp_path / "glass.yaml"):
        np.testing.assert_allclose(lethal(robot), before, atol=1e-4)
        assert robot.heard["glass_costmap"][0].header.frame_id == "map"
    assert_wall_with_open_door(before)


def test_a_map_of_odom_is_never_reloaded(robot, tmp_path):
    with mapping(robot, glass_map=tmp_path / "glass.yaml") as masks:
        play(robot, masks, VIEWS[20:])
        assert ask(robot, Trigger, "save").success
        assert ask(robot, Trigger, "clear").success
        assert ask(robot, LoadMap, "load", map_url=str(tmp_path / "glass.yaml")).result != 0
        assert not len(lethal(robot))


def test_a_corrupt_map_is_named_and_kept_while_mapping_goes_on(robot, tmp_path):
    (path := tmp_path / "glass.yaml").write_text("image: [")
    with mapping(robot, glass_map=path) as masks:
        play(robot, masks, VIEWS[20:], "map")
        assert len(lethal(robot)) > 50
        assert robot.diagnosed(str(path))
        assert not ask(robot, Trigger, "save").success
    assert path.read_text() == "image: ["


def test_a_lift_ride_and_a_mended_spot(robot, tmp_path):
    upstairs = shutil.copytree(ROOT / "tests" / "maps", tmp_path / "up") / "version-1.yaml"
    regions = robot.create_publisher(PolygonStamped, "mapper_node/clear_region", 1)
    with mapping(robot, glass_map=tmp_path / "ground.yaml") as masks:
        assert ask(robot, SetBool, "pause", data=True).success
        for view in VIEWS[20:]:
            robot.publish_calibration(view, *SIZE)
            robot.publish_odometry(view, "map")
            masks.publish(mask_of(view))
            robot.pause(0.03)
        assert not len(lethal(robot))
        assert ask(robot, LoadMap, "load", map_url="nowhere.yaml").result == 1
        assert ask(robot, LoadMap, "load", map_url=str(upstairs)).result == 0
        region = PolygonStamped()
        corners = (-0.45, -1.0), (0.45, -1.0), (0.45, 1.0), (-0.45, 1.0)
        region.polygon.points = [Point32(x=x, y=y) for x, y in corners]
        regions.publish(region)
        assert_wall_with_open_door(lethal(robot))
        assert str(upstairs) in ask(robot, Trigger, "save").message
    assert not (tmp_path / "ground.yaml").exists()


@pytest.mark.parametrize("sensor", ["16UC1", "32FC1", "scan"])
def test_a_range_sensor_moves_the_wall_onto_its_frame(robot, masks, sensor):
    """The frame stands 10 cm proud of where the masks put the glass."""
    posts = tuple(Opening((x - 0.08, -0.1), (x + 0.08, -0.1), 0, 2.6) for x in (-0.4, 0.4))
    world, angles = World(WALL, posts), np.linspace(-1, 1, 400)
    publisher = robot.create_publisher(
        *((LaserScan, "scan") if sensor == "scan" else (Image, "depth")), 5
    )

    def sense(view):
        if sensor == "scan":
            message = LaserScan(angle_min=-1.0, angle_increment=2 / 399, range_max=20.0)
            message.ranges = world.scan(view.x, view.y, 0.2, view.yaw + angles).tolist()
        else:
            depth = world.depth(view, SIZE).clip(0, 60)
            depth = (1000 * depth).astype(">u2") if sensor == "16UC1" else depth.astype(">f4")
            message = Image(encoding=sensor, width=SIZE[0], height=SIZE[1], is_bigendian=1)
            message.step = depth[0].nbytes
            message.data.frombytes(depth.tobytes())
        message.header = header_of(view)
        publisher.publish(message)

    play(robot, masks, VIEWS[10:34], also=sense)
    assert np.median(lethal(robot)[:, 1]) == pytest.approx(-0.1, abs=0.03)
