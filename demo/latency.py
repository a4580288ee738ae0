"""Times the nodes from a camera's stamp to the mask and to the map, at several sizes."""

import json
import sys
import time
from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any, cast

import cv2
import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from sensor_msgs.msg import CompressedImage, Image, PointCloud2

from demo.robot import Robot, header_of, node_command, resident_mb, running, start_ros
from demo.scene import DRIVE, mapper_command
from glass_detector.ros.messages import image_message
from glassnet import Detector, GlassError
from glassnet.pictures import read_picture, resize
from glassnet.training.scenes.store import Shot
from glassnet.weights import DEFAULT_MODEL

SIZES = ((320, 240), (640, 480), (1920, 1080), (3840, 2160))
COLUMNS = ("python_call_ms", "in_node_ms", "to_mask_ms", "to_points_ms", "added_ms")
LAPS, LAP_S = 3, 10.0


def time_drive(
    robot: Robot, camera: Any, detector: Detector, size: tuple[int, int], start_s: float
) -> dict[str, float]:
    """Medians in ms. Each frame goes through the nodes, and then through `detector` alone.

    `in_node_ms` leaves out this program's own packing of the frame and unpacking of the mask.
    `added_ms` is its excess over the same frame's call, so a drifting host hardly moves it.
    """
    shot, clouds, times = Shot.load(DRIVE), robot.heard["glass_points"], []
    arrivals = robot.heard["arrivals"]
    for lap, (index, recorded) in product(range(LAPS), enumerate(shot.views)):
        view = replace(recorded, stamp_s=start_s + lap * LAP_S + recorded.stamp_s)
        rgb, header = resize(read_picture(shot.image_path(index)), size), header_of(view)
        message = image_message(header, rgb)
        if camera.msg_type is CompressedImage:
            message = CompressedImage(header=header, format="jpeg")
            message.data.frombytes(cv2.imencode(".jpg", rgb[..., ::-1])[1].tobytes())
        robot.publish_calibration(view, *size)
        robot.publish_odometry(view)
        robot.pause(0.05)
        arrivals.clear()
        start = time.time()
        camera.publish(message)
        sent = time.time()
        # Each poll would stall the node's threads, and be counted as the node's own time.
        robot.wait("a mask", lambda: arrivals, poll_s=1.0)
        masked = time.time()
        robot.wait("points", lambda at=header.stamp: clouds and clouds[-1].header.stamp == at)  # type: ignore[misc]
        mapped = time.time()
        robot.pause(0.05)
        called = time.time()
        detector(rgb, view.stamp_s)
        alone, in_node = time.time() - called, arrivals[0] - sent
        times.append((alone, in_node, masked - start, mapped - start, in_node - alone))
        robot.heard["glass_mask"].clear()
    medians = (1000 * np.median(times, axis=0)).round(1).tolist()
    return dict(zip(COLUMNS, medians, strict=True))


def time_nodes(model: str, kind: type) -> Iterator[dict[str, object]]:
    detector, robot = Detector(model), Robot(space := f"/latency_{kind.__name__}")

    def arrive(_: Any, times: Any) -> None:  # rclpy gives a message's times from Jazzy on
        robot.heard["arrivals"].append(times["received_timestamp"] / 1e9)

    robot.create_subscription(Image, "glass_mask", cast(Any, arrive), 1, raw=True)
    robot.listen(PointCloud2, "glass_points")
    robot.listen(DiagnosticArray, "/diagnostics")
    camera, shot = robot.create_publisher(kind, "camera/image_raw", 1), Shot.load(DRIVE)
    with (
        running(node_command("detector_node", space, model=model)) as detecting,
        running(mapper_command(shot, space)) as mapping,
    ):
        robot.processes = [detecting, mapping]
        robot.wait("the model", lambda: robot.figure("dropped") is not None)
        robot.wait("the mapper", robot.info.get_subscription_count)
        robot.wait("the detector", camera.get_subscription_count)
        robot.pause(1.0)
        for number, size in enumerate(SIZES):
            times = time_drive(robot, camera, detector, size, 100.0 * number)
            memory = {"detector_mb": round(resident_mb(detecting.pid))}
            yield {"input": f"{kind.__name__} {size[0]}x{size[1]}", **times, **memory}
    robot.destroy_node()


def main() -> None:
    parser = ArgumentParser(prog="python -m demo.latency", description=__doc__)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    model = parser.parse_args().model
    start_ros()
    for kind in (Image, CompressedImage):
        for row in time_nodes(model, kind):
            print(json.dumps(row), flush=True)


if __name__ == "__main__":
    try:
        main()
    except GlassError as error:
        sys.exit(f"latency: {error}")
