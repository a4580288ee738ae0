"""Launches both nodes under a running 640 x 480 camera, and reports how well they keep up."""

import json
import sys
import time
from argparse import ArgumentParser
from dataclasses import replace
from itertools import count

from sensor_msgs.msg import Image

from demo.robot import Robot, header_of, node_command, resident_mb, running, start_ros
from demo.scene import DRIVE, mapper_command
from glass_detector.ros.messages import image_message
from glassnet import Detector, GlassError
from glassnet.pictures import read_picture, resize
from glassnet.training.scenes.store import Shot

NAMESPACE, SIZE, REPORTS = "/keep_up", (640, 480), 5


def film(robot: Robot, rate_hz: float, frames: int) -> None:
    """Drive to and fro. Frames count from the first mask on."""
    launched, shot, masks = time.monotonic(), Shot.load(DRIVE), robot.heard["glass_mask"]
    pictures = [resize(read_picture(shot.image_path(i)), SIZE) for i in range(len(shot.views))]
    route = [*range(len(pictures)), *reversed(range(len(pictures)))]
    camera, started = robot.create_publisher(Image, "camera/image_raw", 1), time.monotonic()
    sent = answered = 0
    for step in count():
        index = route[step % len(route)]
        view = replace(shot.views[index], stamp_s=step / rate_hz)
        camera.publish(image_message(header_of(view), pictures[index]))
        robot.publish_calibration(view, *SIZE)
        robot.publish_odometry(view)
        robot.pause(started + (step + 1) / rate_hz - time.monotonic())
        if masks and not answered:
            print(json.dumps({"first_mask_s": round(time.monotonic() - launched, 1)}), flush=True)
        answered += len(masks)
        sent += answered > 0
        for heard in robot.heard.values():
            heard.clear()
        if sent and sent % max(1, frames // REPORTS) == 0:
            memory = [round(resident_mb(process.pid)) for process in robot.processes]
            print(json.dumps({"frames": sent, "masks": answered, "mb": memory}), flush=True)
        if sent >= frames:
            return


def main() -> None:
    parser = ArgumentParser(prog="python -m demo.keep_up", description=__doc__)
    parser.add_argument("--model", default="mvgd-nano")
    parser.add_argument("--rate", type=float, default=15, help="of the camera, in Hz")
    parser.add_argument("--frames", type=int, default=300)
    args = parser.parse_args()
    Detector(args.model)  # prepares it
    start_ros()
    robot = Robot(NAMESPACE)
    with (
        running(node_command("detector_node", NAMESPACE, model=args.model)) as detecting,
        running(mapper_command(Shot.load(DRIVE), NAMESPACE)) as mapping,
    ):
        robot.processes = [detecting, mapping]
        film(robot, args.rate, args.frames)


if __name__ == "__main__":
    try:
        main()
    except GlassError as error:
        sys.exit(f"keep_up: {error}")
