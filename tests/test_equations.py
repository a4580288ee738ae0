"""Each module against the paper's equations, written out again in NumPy on (C, H, W) arrays."""

import cv2
import numpy as np
import pytest
import torch
from scipy.signal import correlate
from scipy.special import erf, expit, softmax
from torchvision.models.optical_flow import raft_large

from glassnet.config import RaftConfig
from glassnet.networks.cmfm import CMFM
from glassnet.networks.mvgd import Masks, colour_wheel
from glassnet.networks.raft import Raft
from glassnet.networks.temporal import HGAM, TCAM
from glassnet.networks.tsd import TSD
from glassnet.training import losses


def scrambled(module):
    """In float64, with norms that are not the identity."""
    for name, value in module.double().eval().requires_grad_(False).state_dict().items():
        if value.is_floating_point():
            value.uniform_(0.5, 1.5) if "running_var" in name else value.normal_(0, 0.4)
    return module


def pyramid(channels):
    return [
        torch.randn(count, 16 >> level, 8 >> level).double().numpy()
        for level, count in enumerate(channels)
    ]


def batch(maps):
    return [torch.from_numpy(one)[None] for one in maps]


def tokens(maps):
    return maps.reshape(len(maps), -1).T


def linear(layer, x):
    weight = layer.weight.numpy()
    return x @ weight.reshape(len(weight), -1).T + (0 if layer.bias is None else layer.bias.numpy())


def pointwise(layer, maps):
    return linear(layer, tokens(maps)).T.reshape(-1, *maps.shape[1:])


def conv_bn(conv, norm, maps):
    pad = conv.kernel_size[0] // 2
    padded = np.pad(maps, ((0, 0), (pad, pad), (pad, pad)))
    out = np.concatenate([correlate(padded, kernel, "valid") for kernel in conv.weight.numpy()])
    weight, bias, mean, var = (
        x.numpy()[:, None, None] for x in list(norm.state_dict().values())[:4]
    )
    return (out - mean) / np.sqrt(var + norm.eps) * weight + bias


def attention(query, key, value):
    return softmax(query @ key.T / np.sqrt(query.shape[1]), axis=1) @ value


def channel_attention(gate, maps):
    pooled = np.stack([maps.mean((1, 2)), maps.max((1, 2))])
    return maps * expit(linear(gate.fc2, linear(gate.fc1, pooled).clip(0)).sum(0))[:, None, None]


def spatial_attention(gate, maps):
    return maps * expit(
        conv_bn(gate.conv.conv, gate.conv.bn, np.stack([maps.mean(0), maps.max(0)]))
    )


@pytest.mark.parametrize("pool", [False, True])
def test_cmfm_equations_1_to_5(pool):
    module = scrambled(CMFM((4, 6, 8, 10), (3, 4, 5, 6), 4, pool))
    image, flow = pyramid((4, 6, 8, 10)), pyramid((3, 4, 5, 6))

    def project(steps, levels):
        pairs = zip(steps, levels, strict=True)
        return [
            pointwise(c, spatial_attention(s, channel_attention(a, x))) for (a, s, c), x in pairs
        ]

    g, o = project(module.project_image, image), project(module.project_flow, flow)
    f = [g[0]]
    for block, maps in zip(module.blocks, (o[1], g[2], o[3], g[3], o[2], g[1], o[0]), strict=True):
        memory = tokens(f[-1].reshape(4, 2, -1).mean(2) if pool else f[-1])
        query = linear(block.query, tokens(maps))
        y = attention(query, linear(block.key, memory), linear(block.value, memory))
        y = (y - y.mean(1, keepdims=True)) / np.sqrt(y.var(1, keepdims=True) + block.norm.eps)
        y = linear(block.mlp.fc1, y * block.norm.weight.numpy() + block.norm.bias.numpy())
        y = linear(block.mlp.fc2, y * (1 + erf(y / np.sqrt(2))) / 2)
        f.append((y + query).T.reshape(maps.shape))
    expected = [f[7], f[1] * f[6], f[2] * f[5], f[3] * f[4]]
    for got, want in zip(module(batch(image), batch(flow)), expected, strict=True):
        np.testing.assert_allclose(got[0], want, atol=1e-9)


def test_hgam_equations_6_to_8():
    module = scrambled(HGAM(5))
    older, previous, current = (pyramid([5])[0] for _ in range(3))

    def guided(layer):
        a, b, c = (linear(layer, tokens(maps)) for maps in (older, previous, current))
        return np.hstack([a * b, c])

    key = linear(module.merge_key, guided(module.key))
    value = linear(module.merge_value, guided(module.value))
    expected = tokens(current) + attention(linear(module.query, tokens(current)), key, value)
    got = module(*batch([current, older, previous, current]))
    np.testing.assert_allclose(tokens(got[0].numpy()), expected, atol=1e-9)


def test_tcam_equation_9():
    module = scrambled(TCAM(5))
    own, other = (pyramid([5])[0] for _ in range(2))
    key, value = (linear(layer, tokens(other)) for layer in (module.key, module.value))
    expected = tokens(own) + attention(linear(module.query, tokens(own)), key, value)
    np.testing.assert_allclose(tokens(module(*batch([own, other]))[0].numpy()), expected, atol=1e-9)


def test_tsd_equations_10_to_14():
    module = scrambled(TSD((4, 8, 12, 16), 4))
    temporal, spatial = pyramid((4, 8, 12, 16)), pyramid([4] * 4)

    def enhance(part, own, other):
        attended = channel_attention(part.channel, own)
        return spatial_attention(part.spatial, attended * expit(other.mean(0)) + attended)

    gated = []
    for gate, t, s in zip(module.gates, temporal, spatial, strict=True):
        both = np.concatenate([enhance(gate.temporal, t, s), enhance(gate.spatial, s, t)])
        gated.append(np.multiply(*np.split(both, 2)))
    decoded = gated[3]
    for level in (2, 1, 0):
        upsampled = np.stack([cv2.resize(channel, None, fx=2, fy=2) for channel in decoded])
        conv, norm, _ = module.decoder.blocks[level]
        decoded = conv_bn(conv, norm, np.concatenate([gated[level], upsampled])).clip(0)
    got = module(batch(temporal), batch(spatial))[0]
    np.testing.assert_allclose(got, pointwise(module.decoder.head, decoded), atol=1e-6)


def test_losses_equations_15_to_17():
    logits = torch.randn(4, 1, 1, 6, 6)
    labels = torch.tensor([0, 128, 255], dtype=torch.uint8)[torch.randint(3, (3, 1, 1, 6, 6))]

    def expected(logit, label):
        p, y = expit(logit[label != 128].numpy()), (label[label != 128] == 255).numpy()
        bce = -np.where(y, np.log(p), np.log(1 - p)).mean()
        slight = 0.003 * 36
        return bce + 1 - ((p * y).sum() + slight) / ((p + y - p * y).sum() + slight)

    total = expected(logits[3], labels[1]) / 8 + sum(map(expected, logits[:3], labels))
    got = losses.triplet_loss(Masks(logits[3], list(logits[:3])), list(labels))
    assert got.item() == pytest.approx(total, rel=1e-5)


def test_tuning_pushes_only_on_wrong_and_unsure_pixels():
    before = torch.tensor([[[[-5.0, 5.0, 5.0, -5.0, -1.0, 5.0]]]])
    labels = torch.tensor([[[[0, 255, 0, 255, 0, 128]]]], dtype=torch.uint8)
    for shift, held in ((0, 0), (-1, -1)):
        logits = (before + shift).requires_grad_()
        losses.correction_loss(logits, before, labels).backward()
        assert logits.grad.sign().flatten().tolist() == [held, held, 1, -1, 1, 0]


def test_flow_losses():
    truth = torch.zeros(1, 2, 16, 24)
    assert losses.sequence_loss([truth + 2, truth + 1], truth).item() == pytest.approx(0.8 * 2 + 1)
    sure = 30 * torch.eye(6).view(6, 1, 2, 3)
    assert losses.matching_loss(sure, truth).item() == pytest.approx(0, abs=1e-4)
    assert losses.matching_loss(0 * sure, truth).item() == pytest.approx(np.log(6))


@torch.no_grad()
def test_raft_equals_torchvisions():
    theirs, ours = raft_large().eval(), Raft(RaftConfig(size=(160, 128), updates=3)).eval()
    ours.load_state_dict(theirs.state_dict())
    first, second = torch.rand(2, 1, 3, 128, 160)
    expected = theirs(2 * first - 1, 2 * second - 1, num_flow_updates=3)[-1]
    torch.testing.assert_close(
        ours(ours.encode(first), ours.encode(second)), expected, atol=1e-3, rtol=0
    )


def test_colour_wheel_is_red_to_the_right_and_pale_at_rest():
    flow = torch.zeros(1, 2, 4, 100)
    flow[0, 0, 0, 0] = 10
    picture = colour_wheel(flow)[0]
    assert picture[:, 0, 0].tolist() == pytest.approx([1, 0.25, 0.25])
    assert picture[:, 1, 1].tolist() == [1, 1, 1]
    assert colour_wheel(flow / 1000).min() > 0.99
