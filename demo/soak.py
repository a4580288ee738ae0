"""Drives both nodes to and fro through faults, and reports their memory and the map."""

import json
import subprocess
import sys
import time
from argparse import ArgumentParser
from contextlib import ExitStack
from dataclasses import replace
from itertools import cycle

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import Image

from demo.robot import (
    Robot,
    header_of,
    lethal_points,
    node_command,
    resident_mb,
    running,
    start_ros,
)
from demo.scene import DRIVE, map_scores, mapper_command
from glass_detector.ros.messages import image_message
from glassnet import GlassError
from glassnet.pictures import read_picture
from glassnet.training.scenes.store import Shot
from glassnet.weights import DEFAULT_MODEL

NAMESPACE = "/soak"
FAULTS = ("bad frames", "camera cut", "clock back", "clock forward", "none", "detector killed")
FRAME_S, JUMP_S = 0.2, 300.0


class Soak:
    def __init__(self, robot: Robot, model: str, stack: ExitStack) -> None:
        self.robot, self.shot, self._stack = robot, Shot.load(DRIVE), stack
        self._pictures = [
            read_picture(self.shot.image_path(i)) for i in range(len(self.shot.views))
        ]
        robot.listen(DiagnosticArray, "/diagnostics")
        self._camera = robot.create_publisher(Image, "image", 1)
        self._command, self._now_s = node_command("detector_node", NAMESPACE, model=model), 0.0
        mapper = stack.enter_context(running(mapper_command(self.shot, NAMESPACE)))
        robot.processes = [self._detector(), mapper]

    def lap(self, fault: str) -> int:
        """Drive up to the door and back, and return how many masks came."""
        self._now_s += {"clock back": -JUMP_S, "clock forward": JUMP_S}.get(fault, 0)
        if fault == "detector killed":
            self.robot.processes[0].kill()
            self.robot.processes[0] = self._detector()
        masks, forward = self.robot.heard["glass_mask"], range(len(self._pictures))
        masks.clear()
        for step, index in enumerate((*forward, *forward[::-1])):
            self._now_s += FRAME_S
            view, rgb = replace(self.shot.views[index], stamp_s=self._now_s), self._pictures[index]
            message = image_message(header_of(view), rgb)
            if fault == "bad frames" and step % 3 == 0:
                message = image_message(message.header, 0 * rgb)
                message.encoding = ("rgb8", "rgba8", "16UC1")[step // 3 % 3]
            if fault != "camera cut":
                self._camera.publish(message)
            self.robot.publish_calibration(view, rgb.shape[1], rgb.shape[0])
            self.robot.publish_odometry(view)
            self.robot.pause(FRAME_S)
        return len(masks)

    def _detector(self) -> "subprocess.Popen[bytes]":
        return self._stack.enter_context(running(self._command))


def main() -> None:
    parser = ArgumentParser(prog="python -m demo.soak", description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    args = parser.parse_args()
    start_ros()
    robot, end = Robot(NAMESPACE), time.monotonic() + 60 * args.minutes
    with ExitStack() as stack:
        soak = Soak(robot, args.model, stack)
        robot.wait("a first mask", lambda: soak.lap("none"), timeout_s=600)
        for fault in cycle(FAULTS):
            masks, grids = soak.lap(fault), robot.heard["glass_costmap"]
            del grids[:-1]
            memory = np.round([resident_mb(process.pid) for process in robot.processes]).tolist()
            scores = map_scores(soak.shot, lethal_points(grids[0]), grids[0].info.resolution)
            counts = {"masks": masks, "dropped": robot.figure("dropped")}
            del robot.heard["/diagnostics"][:]
            print(json.dumps({"fault": fault, **counts, "mb": memory, **scores}), flush=True)
            if time.monotonic() > end:
                break


if __name__ == "__main__":
    try:
        main()
    except GlassError as error:
        sys.exit(f"soak: {error}")
