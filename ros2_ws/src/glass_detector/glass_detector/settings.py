"""Every setting, once. ROS parameters and command-line options are made from these."""

from typing import ClassVar, Literal

from pydantic import Field, field_validator

from glassnet.config import Record
from glassnet.runtime.backends import BACKENDS
from glassnet.runtime.detector import DEFAULT_THRESHOLD
from glassnet.weights import DEFAULT_MODEL


class ModelSettings(Record):
    model: str = Field(DEFAULT_MODEL, description="a shipped model's name, or a weights file")
    backend: str = Field("auto", description=f"auto, {', '.join(BACKENDS)}")
    threshold: float = Field(
        DEFAULT_THRESHOLD, gt=0, lt=1, description="least confidence for glass"
    )
    threads: int = Field(0, ge=0, description="CPU threads; 0 uses every core")


class NodeSettings(Record):
    LIVE: ClassVar[tuple[str, ...]] = ()  # may change while the node runs

    autostart: bool = Field(True, description="activate without a lifecycle manager")


class DetectorSettings(ModelSettings, NodeSettings):
    LIVE = ("threshold", "max_rate")

    max_rate: float = Field(0.0, ge=0, le=1000, description="masks a second; 0 is no limit")
    reliability: Literal["auto", "reliable", "best_effort"] = Field(
        "auto", description="of the image subscription: auto, reliable or best_effort"
    )


class MapperSettings(NodeSettings):
    LIVE = ("blind_after",)

    pose_source: Literal["tf", "odometry"] = Field("tf", description="tf, or odometry for `odom`")
    fixed_frame: str = Field("map", description="the map's frame, once tf has it")
    odom_frame: str = Field("odom", description="the smooth frame, and the map's until then")
    base_frame: str = Field("base_link", description="the robot's base, with tf")
    camera_mount: tuple[float, ...] = Field(
        (), description="[x, y, z, roll, pitch, yaw] of the camera's body, in metres and radians"
    )
    hfov: float = Field(0.0, ge=0, lt=3, description="radians, for a camera with no calibration")
    rectified: bool = Field(False, description="the masks come from rectified images")
    robot_height: float = Field(2.0, gt=0, description="glass wholly above this is no obstacle")
    robot_radius: float = Field(0.15, ge=0, description="glass this near the base is a false mark")
    glass_map: str = Field("", description="a YAML file to load at the start and to save to")
    zones: str = Field("", description="a YAML file of `door`, `never` and `always` polygons")
    resolution: float = Field(0.05, ge=0.01, le=1, description="a cell's side in metres")
    blind_after: float = Field(1.5, gt=0, description="seconds without a usable frame")

    @field_validator("camera_mount")
    @classmethod
    def _whole_pose(cls, mount: tuple[float, ...]) -> tuple[float, ...]:
        if len(mount) not in (0, 6):
            raise ValueError("it must be [x, y, z, roll, pitch, yaw]")
        return mount
