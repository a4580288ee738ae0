"""The mapper, the layer and Nav2's own planner. These need Nav2 to be sourced."""

import time
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pytest
import yaml
from ament_index_python.packages import get_package_prefix
from demo.robot import CAMERA_FRAME, START_S, header_of, lethal_points, node_command, running
from rclpy.action import ActionClient
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import Image, LaserScan
from std_msgs.msg import Bool

from conftest import ROOT
from full_ros import build, sourced, transform
from glass_detector.mapping.poses import rigid
from glass_detector.ros.messages import image_message
from glass_detector.simulation.drives import Drive
from glass_detector.simulation.picture import draw_map
from glass_detector.simulation.world import World
from glassnet.pictures import write_picture
from glassnet.training.scenes.layout import Opening
from true_masks import DOORWAY, FACING, SIZE, WALL, straight

actions = pytest.importorskip("nav2_msgs.action", reason="needs Nav2")
services = pytest.importorskip("nav2_msgs.srv")
tf2_msgs = pytest.importorskip("tf2_msgs.msg")

SHIPPED = ROOT / "ros2_ws" / "src" / "glass_detector" / "config" / "nav2.yaml"
OPAQUE = tuple(Opening((side * 2.2, 0), (side * 9, 0), 0, 3) for side in (-1, 1))
GLAZED = World(WALL, OPAQUE, backdrop=(Opening((-9, 2.5), (9, 2.5), 0, 3),))
START, GOAL_Y = replace(FACING, x=1.3, y=-3.0, hfov=1.8), 0.9
REMAPS = ["-r", "/tf:=tf", "-r", "/tf_static:=tf_static"]


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    build("glass_costmap_layer", folder := tmp_path_factory.mktemp("workspace"))
    return folder


class Rig:
    """Keeps the robot's sensors running while a test waits."""

    def __init__(self, robot):
        self.robot, self.view, self.world, self.seeing = robot, replace(START, y=-4.5), GLAZED, True
        self._masks = robot.create_publisher(Image, "glass_mask", 5)
        self._scans = robot.create_publisher(LaserScan, "scan", 5)
        self._tf = robot.create_publisher(tf2_msgs.TFMessage, "tf", 50)
        self._planner = ActionClient(robot, actions.ComputePathToPose, "compute_path_to_pose")
        robot.create_timer(0.1, self._sense)

    def _sense(self):
        view = replace(self.view, stamp_s=time.time() - START_S)
        shift = rigid((1.0, -2.0, 0), Rotation.from_euler("z", 0.3))
        base = rigid((view.x, view.y, 0), Rotation.from_euler("z", view.yaw))
        links = (
            ("map", "odom", shift),
            ("odom", "base_link", np.linalg.inv(shift) @ base),
            ("base_link", CAMERA_FRAME, np.linalg.inv(base) @ view.world_from_optical),
            ("base_link", "lidar", rigid((0, 0, 0.2), Rotation.identity())),
        )
        self._tf.publish(tf2_msgs.TFMessage(transforms=[transform(view, *link) for link in links]))
        scan = LaserScan(header=header_of(view, "lidar"), range_max=20.0)
        scan.angle_min, scan.angle_max, scan.angle_increment = -1.5, 1.5, 0.005
        bearings = view.yaw + np.linspace(-1.5, 1.5, 601)
        scan.ranges = self.world.scan(view.x, view.y, 0.2, bearings).tolist()
        self._scans.publish(scan)
        self.robot.publish_calibration(view, *SIZE)
        if self.seeing:
            self._masks.publish(image_message(header_of(view), self.world.mask(view, SIZE)))

    def plan(self):
        goal = actions.ComputePathToPose.Goal()
        goal.goal.header.frame_id = "map"
        goal.goal.pose.position.x, goal.goal.pose.position.y = START.x, GOAL_Y
        self.robot.wait("the planner", self._planner.server_is_ready)
        self.robot.wait("a goal", (sent := self._planner.send_goal_async(goal)).done)
        self.robot.wait("a path", (answer := sent.result().get_result_async()).done)
        poses = answer.result().result.path.poses
        return np.array([(pose.pose.position.x, pose.pose.position.y) for pose in poses])


def crossing_x(path):
    return path[np.abs(path[:, 1]).argmin(), 0]


@contextmanager
def navigating(robot, workspace, log, plugins, costmap=None, **mapper_settings):
    space = robot.get_namespace()
    shipped = yaml.safe_load(SHIPPED.read_text())["global_costmap"]["global_costmap"]
    lidar = {"topic": f"{space}/scan", "data_type": "LaserScan", "clearing": True}
    lidar |= {"max_obstacle_height": 2.0, "obstacle_max_range": 9.0, "raytrace_max_range": 9.0}
    settings = shipped["ros__parameters"] | {
        "plugins": plugins,
        "width": 8,
        "height": 8,
        "origin_x": -4.0,
        "origin_y": -5.0,
        "resolution": 0.05,
        "robot_radius": 0.25,
        "obstacle_layer": {
            "plugin": "nav2_costmap_2d::ObstacleLayer",
            "observation_sources": "lidar",
            "lidar": lidar,
        },
        "inflation_layer": {
            "plugin": "nav2_costmap_2d::InflationLayer",
            "cost_scaling_factor": 4.0,
        },
    }
    settings |= costmap or {}
    parameters = log.with_suffix(".yaml")
    parameters.write_text(yaml.safe_dump({"/**/global_costmap": {"ros__parameters": settings}}))
    planner = [
        "--ros-args",
        "-r",
        f"__ns:={space}",
        *(w.replace("=tf", f"={space}/tf") for w in REMAPS),
    ]
    planner = [
        f"{get_package_prefix('nav2_planner')}/lib/nav2_planner/planner_server",
        *planner,
        "--params-file",
        parameters,
    ]
    rig = Rig(robot)
    with (
        log.open("w") as output,
        running(node_command("mapper_node", space, **mapper_settings) + REMAPS) as mapper,
        running(sourced(workspace, *planner), stderr=output) as server,
    ):
        robot.processes = [mapper, server]
        assert robot.transition("planner_server", "CONFIGURE")
        assert robot.transition("planner_server", "ACTIVATE")
        robot.listen(Bool, "glass_blind")
        robot.wait("sight", lambda: not all(blind.data for blind in robot.heard["glass_blind"]))
        for rig.view in straight(START.y, -4.5, x=START.x, hfov=START.hfov):
            robot.pause(0.2)
        robot.pause(1.5)
        yield rig


def test_the_path_takes_the_door_only_with_the_layer(robot, workspace, tmp_path):
    def picture(path, lethal):
        views = [replace(START, x=x, y=y) for x, y in path[::3]]
        return draw_map(Drive("", [*views, replace(START, x=0, y=9)], [GLAZED], [DOORWAY]), lethal)

    log, plugins = tmp_path / "planner.log", ["obstacle_layer", "glass_layer", "inflation_layer"]
    with navigating(robot, workspace, log, plugins[::2]) as rig:
        without = rig.plan()
    assert crossing_x(without) == pytest.approx(START.x, abs=0.15)
    robot.heard.clear()
    for timer in list(robot.timers):
        robot.destroy_timer(timer)
    with navigating(robot, workspace, log, plugins) as rig:
        around = rig.plan()
        assert abs(crossing_x(around)) < 0.2
        lethal = lethal_points(robot.heard["glass_costmap"][-1])
        pictures = picture(without, lethal[:0]), picture(around, lethal)
        write_picture(tmp_path / "nav2.png", np.hstack(pictures))

        kind, name = services.ClearEntireCostmap, "global_costmap/clear_entirely_global_costmap"
        robot.call(robot.create_client(kind, name), kind.Request())
        assert abs(crossing_x(rig.plan())) < 0.2

        rig.world = replace(GLAZED, panes=WALL[:1])
        robot.pause(2.5)
        assert crossing_x(rig.plan()) == pytest.approx(START.x, abs=0.15)
    assert "listed after" not in log.read_text()


@pytest.mark.parametrize("rolling", [True, False])
def test_glass_in_a_door_zone_stops_only_a_rolling_costmap(robot, workspace, tmp_path, rolling):
    (zones := tmp_path / "zones.yaml").write_text(
        "door: [[[0.7, -1], [1.9, -1], [1.9, 1], [0.7, 1]]]"
    )
    costmap = {"rolling_window": rolling, "width": 10, "height": 10, "resolution": 0.04}
    log, plugins = tmp_path / "planner.log", ["obstacle_layer", "glass_layer", "inflation_layer"]
    with navigating(robot, workspace, log, plugins, costmap, zones=zones) as rig:
        assert crossing_x(rig.plan()) == pytest.approx(0 if rolling else START.x, abs=0.2)


def test_a_wrong_order_and_a_dead_camera_are_logged(robot, workspace, tmp_path):
    log = tmp_path / "planner.log"
    with navigating(robot, workspace, log, ["inflation_layer", "glass_layer"]) as rig:
        assert "glass_layer is listed after inflation_layer" in log.read_text()
        rig.seeing, known = False, len(log.read_text())
        robot.wait("a warning", lambda: "glass_layer is blind" in log.read_text()[known:], 15)
        rig.seeing = True
        assert len(rig.plan())
