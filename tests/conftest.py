import os
from pathlib import Path

import pytest
import torch

from glass_detector.ros.isolation import isolate
from glassnet.architectures import ARCHITECTURES
from glassnet.config import BackboneConfig
from glassnet.networks.mvgd import MVGDNet
from glassnet.pictures import read_picture
from glassnet.training.scenes.store import Shot

ROOT = Path(__file__).parent.parent
SMALL = ARCHITECTURES["mvgd-small"]
# The paper's structure at a toy size: a trained backbone, no pooling, no refinement.
TOY = ARCHITECTURES["mvgd-paper"].model_copy(
    update={
        "size": (128, 96),
        "encoder": (
            _toy := BackboneConfig(
                name="resnet10t",
                options={"channels": [16] * 4, "stem_width": 8, "out_indices": [1, 2, 3, 4]},
            )
        ),
        "flow_encoder": _toy,
        "raft": SMALL.raft.model_copy(update={"size": (128, 96), "convex_upsampling": True}),
        "fusion_channels": 8,
    }
)

isolate()


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


@pytest.fixture(params=[SMALL, TOY], ids=["small", "paper-like"])
def network(request):
    return MVGDNet(request.param, pretrained=False)


@pytest.fixture(scope="session")
def drive():
    return Shot.load(ROOT / "demo" / "drive")


@pytest.fixture(scope="session")
def frames(drive):
    """Three frames from the middle of the demo's drive."""
    return [read_picture(drive.image_path(index)) for index in (14, 15, 16)]


@pytest.fixture
def robot(request):
    """A live ROS node, in a namespace of the test's own."""
    import rclpy
    from demo.robot import Robot

    rclpy.init()
    node = Robot(f"/test_{os.getpid()}_{abs(hash(request.node.name))}")
    yield node
    node.destroy_node()
    rclpy.shutdown()
