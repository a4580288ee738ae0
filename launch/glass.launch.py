"""Starts a detector for each camera, and one mapper."""

import os
from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_share_path
from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

# An argument that is left empty leaves the node's default, or `params_file`, in force.
ARGUMENTS = {
    "image": "The camera's topic, or several with commas between. Found if there is just one.",
    "camera_info": "The calibration's topic. Found by the image's frame_id.",
    "depth": "A depth image's topic, to fit panes to their rims.",
    "scan": "A lidar's topic, to the same end. `scan` by default.",
    "glass_map": "A YAML file from which the map loads, and to which ~/save writes.",
    "model": "A shipped model's name, or a weights file.",
    "backend": "auto, tensorrt, torch_tensorrt, torch or onnxruntime.",
    "namespace": "The robot's namespace, which also holds its tf topics.",
    "params_file": "A YAML file of parameters for the nodes.",
    "use_sim_time": "true to follow /clock.",
    "rviz": "true to open RViz.",
}
TF_TOPICS = {"/tf": "tf", "/tf_static": "tf_static"}
PROFILE = "FASTRTPS_DEFAULT_PROFILES_FILE"
DDS_SETTINGS = {PROFILE, "FASTDDS_DEFAULT_PROFILES_FILE", "FASTDDS_BUILTIN_TRANSPORTS"}


def is_on(value: str) -> bool:
    return value.lower() in ("true", "1")


def nodes(context: LaunchContext) -> list[Node]:
    given = {name: context.launch_configurations[name] for name in ARGUMENTS}
    if given["params_file"] and not Path(given["params_file"]).is_file():
        raise FileNotFoundError(f"params_file {given['params_file']} does not exist")
    shared: list[Any] = [given["params_file"]] if given["params_file"] else []
    if given["use_sim_time"]:
        shared.append({"use_sim_time": is_on(given["use_sim_time"])})
    config = get_package_share_path("glass_detector") / "config"
    roomy = {} if DDS_SETTINGS & os.environ.keys() else {PROFILE: str(config / "fastdds.xml")}

    def node(kind: str, suffix: str, settings: dict[str, Any], topics: dict[str, str]) -> Node:
        return Node(
            package="glass_detector",
            executable=kind,
            name=kind + suffix,
            namespace=given["namespace"],
            parameters=[*shared, settings],
            remappings=[(name, topic) for name, topic in topics.items() if topic],
            additional_env=roomy,
            output="screen",
            respawn=True,
            respawn_delay=2.0,
        )

    def text(*keys: str) -> dict[str, Any]:
        return {key: ParameterValue(given[key], value_type=str) for key in keys if given[key]}

    images = [topic.strip(" '\"") for topic in given["image"].strip("[]").split(",")]
    detectors = [
        node(
            "detector_node",
            f"_{index + 1}" if index else "",
            text("model", "backend"),
            {"image": image},
        )
        for index, image in enumerate(images)
    ]
    lens = {"rectified": True} if all("image_rect" in image for image in images) else {}
    topics = {name: given[name] for name in ("camera_info", "depth", "scan")} | TF_TOPICS
    topics["image"] = images[0]
    started = [*detectors, node("mapper_node", "", lens | text("glass_map"), topics)]
    if is_on(given["rviz"]):
        started.append(
            Node(
                package="rviz2",
                executable="rviz2",
                namespace=given["namespace"],
                arguments=["-d", str(config / "glass.rviz")],
                parameters=shared,
                remappings=list(TF_TOPICS.items()),
            )
        )
    return started


def generate_launch_description() -> LaunchDescription:
    arguments = [
        DeclareLaunchArgument(name, default_value="", description=description)
        for name, description in ARGUMENTS.items()
    ]
    return LaunchDescription([*arguments, OpaqueFunction(function=nodes)])
