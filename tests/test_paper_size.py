"""The papers' own sizes. They take minutes on a GPU and hours without: set SLOW_TESTS=1."""

import os

import numpy as np
import pytest
import torch

from glassnet.architectures import ARCHITECTURES
from glassnet.networks.build import build_network
from glassnet.networks.mvgd import MVGDNet
from glassnet.networks.stored import load_network
from glassnet.pictures import resize
from glassnet.runtime import export, tensorrt_engine
from glassnet.training.clips import as_batch
from glassnet.training.learner import Learner
from glassnet.training.photos import Photo
from glassnet.training.protocols import train_as_published
from glassnet.weights import Weights

pytestmark = [
    pytest.mark.skipif(not os.environ.get("SLOW_TESTS"), reason="set SLOW_TESTS=1"),
    pytest.mark.parametrize("name", ["mvgd-paper", "cagnet-paper"]),
]
STEPS = 300


def from_scratch(config):
    """With no pretrained backbone, and so no download."""
    encoder = config.encoder.model_copy(update={"name": config.encoder.name.split(".")[0]})
    parts = {"encoder", "flow_encoder"} & type(config).model_fields.keys()
    return config.model_copy(update=dict.fromkeys(parts, encoder))


def test_it_overfits_a_few_samples(name, drive, tmp_path):
    photos = [Photo(drive.image_path(index), drive.mask_path(index)) for index in (2, 15, 28)]
    learner = Learner(from_scratch(ARCHITECTURES[name]), 0, tmp_path)
    train_as_published(learner, [[photo] for photo in photos], 3, STEPS, tmp_path / "out", "")
    network = load_network(Weights.open(tmp_path / "out"))
    for photo in photos:
        image, labels = photo.read()
        batch, is_video = (
            as_batch([resize(image, network.config.size)]),
            isinstance(network, MVGDNet),
        )
        with torch.no_grad():
            logits = network([batch] * 3).final[-1] if is_video else network.glance(batch)
        marked = logits[0, 0].numpy() > 0
        glass = resize(labels, marked.shape[::-1]) > 127
        print(name, iou := np.sum(marked & glass) / np.sum(marked | glass))
        assert iou > 0.9


def test_tensorrt_builds_its_engine(name, tmp_path):
    trt = pytest.importorskip("tensorrt_rtx")
    network = build_network(ARCHITECTURES[name], pretrained=False)
    export.gpu_graph(network, tmp_path / "gpu.onnx")
    plan = tensorrt_engine.build_plan(trt, tmp_path / "gpu.onnx")
    assert len(plan) > sum(value.numel() for value in network.parameters())
