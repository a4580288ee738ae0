"""Starts both nodes, plays them the bundled drive, and saves what they publish."""

import json
import sys
from pathlib import Path

import cv2
import numpy as np
import rclpy
from sensor_msgs.msg import Image as ImageMessage
from tqdm import tqdm

from demo.robot import Robot, header_of, lethal_points, node_command, running, start_ros
from demo.scene import DRIVE, map_scores, mapper_command
from glass_detector.images import pixels
from glass_detector.overlay import draw_overlay
from glass_detector.ros.messages import image_message
from glass_detector.simulation.drives import Drive
from glass_detector.simulation.picture import SIZE, draw_map
from glassnet import GlassError
from glassnet.pictures import Image, read_picture, resize, write_picture
from glassnet.training.scenes.store import Shot

NAMESPACE = "/demo"


def play(robot: Robot, shot: Shot) -> list[Image]:
    """Publish each frame once the last one has its mask, and return the overlays."""
    camera = robot.create_publisher(ImageMessage, "camera/image_raw", 1)
    publishers = camera, robot.info, robot.odom
    robot.wait("both nodes listening", lambda: all(p.get_subscription_count() for p in publishers))
    overlays = []
    for index, view in enumerate(tqdm(shot.views, "driving", unit="frame", disable=None)):
        rgb = read_picture(shot.image_path(index))
        robot.publish_calibration(view, rgb.shape[1], rgb.shape[0])
        robot.publish_odometry(view)
        mask = robot.show(camera, image_message(header_of(view), rgb))
        overlays.append(draw_overlay(rgb, pixels(mask)[..., 0]))
    robot.pause(1.0)  # the grid follows a change within a second
    return overlays


def save(out: Path, shot: Shot, overlays: list[Image], robot: Robot) -> None:
    grid = robot.heard["glass_costmap"][-1]
    lethal, resolution_m = lethal_points(grid), grid.info.resolution
    top_view = draw_map(Drive.of(shot), lethal, resolution_m)
    write_picture(out / "map.png", top_view)
    write_picture(
        out / "demo.jpg", np.hstack([resize(overlays[len(overlays) // 2], SIZE), top_view])
    )
    rate_hz = 1 / (shot.views[1].stamp_s - shot.views[0].stamp_s)
    codec = cv2.VideoWriter.fourcc(*"mp4v")
    video = cv2.VideoWriter(str(out / "overlay.mp4"), codec, rate_hz, overlays[0].shape[1::-1])
    for overlay in overlays:
        video.write(cv2.cvtColor(overlay, cv2.COLOR_RGB2BGR))
    video.release()

    scores = map_scores(shot, lethal, resolution_m)
    (out / "scores.json").write_text(json.dumps(scores, indent=2))
    print(json.dumps(scores, indent=2), f"\nSee {out / 'overlay.mp4'} and {out / 'map.png'}")


def main(out: Path) -> None:
    start_ros()
    shot, robot = Shot.load(DRIVE), Robot(NAMESPACE)
    mapping = mapper_command(shot, NAMESPACE)
    with running(node_command("detector_node", NAMESPACE)) as detector, running(mapping) as mapper:
        robot.processes = [detector, mapper]
        overlays = play(robot, shot)
    save(out, shot, overlays, robot)
    robot.destroy_node()
    rclpy.shutdown()


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]))
    except GlassError as error:
        sys.exit(f"demo: {error}")
