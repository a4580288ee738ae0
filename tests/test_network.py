import pytest
import torch

from glassnet.architectures import ARCHITECTURES
from glassnet.networks.adapters import Adapted
from glassnet.networks.mvgd import MVGDNet
from glassnet.networks.step import make_step
from glassnet.training import losses


def pictures(network, batch=1):
    return list(torch.rand(3, batch, 3, *network.config.size[::-1]))


def stream(step, images):
    _, previous, older, _ = step.example_inputs()
    for index, image in enumerate(images):
        has_history = torch.tensor([float(index > 0)])
        logits, state, _ = step(255 * image.permute(0, 2, 3, 1), previous, older, has_history)
        previous, older = state, previous if index else state
    return logits


@pytest.fixture
def settled(network):
    """With the statistics of real batches, so that every branch moves the result."""
    for module in network.modules():
        if isinstance(module, torch.nn.BatchNorm2d) and module.affine:
            module.momentum = 1.0
            torch.nn.init.ones_(module.weight)
    with torch.no_grad():
        network(pictures(network))
    return network.eval().requires_grad_(False)


def test_streaming_equals_the_whole_triplet(settled):
    images, step = pictures(settled), make_step(settled)
    expected = settled(images).final[-1][0, 0]
    torch.testing.assert_close(stream(step, images), expected, atol=1e-4, rtol=0)
    for changed in (0, 1):
        other = [1 - image if index == changed else image for index, image in enumerate(images)]
        assert (stream(step, other) - expected).abs().max() > 1e-3


def test_the_first_frame_is_a_still_triplet(settled):
    image = pictures(settled)[0]
    expected = settled([image] * 3).final[-1][0, 0]
    torch.testing.assert_close(stream(make_step(settled), [image]), expected, atol=1e-4, rtol=0)


def test_the_control_without_flow_ignores_raft(settled):
    settled.config = settled.config.model_copy(update={"uses_flow": False})
    assert not any(flow.any() for flow in settled.flows(pictures(settled)))


def test_every_trained_parameter_gets_a_gradient(network):
    # timm starts each residual branch at zero, which holds back its gradient for one step.
    for module in network.modules():
        if isinstance(module, torch.nn.BatchNorm2d) and module.affine:
            torch.nn.init.ones_(module.weight)
        if isinstance(module, Adapted):  # likewise
            torch.nn.init.normal_(module.up, std=0.01)
    images, raft = pictures(network, batch=2), network.raft
    labels = [(255 * (image[:, :1] > 0.5)).byte() for image in images]
    first, second = raft.encode(images[0]), raft.encode(images[1])
    flows = [raft.upsample(*update) for update in raft.refine(first, raft.correlate(first, second))]
    flow_loss = losses.sequence_loss(flows, torch.randn_like(flows[0]))
    (losses.triplet_loss(network(images), labels) + flow_loss).backward()
    trained = {name: value for name, value in network.named_parameters() if value.requires_grad}
    assert [
        name for name, value in trained.items() if value.grad is None or not value.grad.any()
    ] == []
    assert all(".frozen." in name for name, _ in network.named_parameters() if name not in trained)


def test_the_paper_size_gives_three_masks():
    with torch.device("meta"):
        network = MVGDNet(ARCHITECTURES["mvgd-paper"], pretrained=False).eval()
        masks = network(pictures(network))
    assert network.encoder.channels == [128, 256, 512, 1024]
    assert [mask.shape for mask in masks.final] == [(1, 1, 96, 96)] * 3
