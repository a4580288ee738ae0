"""CAGNet's equations in plain NumPy, its size, and its way through training."""

import numpy as np
import pytest
import torch
from scipy.signal import correlate2d
from scipy.special import expit, softmax

from conftest import TOY
from glassnet import Detector
from glassnet.architectures import ARCHITECTURES
from glassnet.config import CAGNetConfig
from glassnet.networks.bfa import GlobalContext
from glassnet.networks.cagnet import CAGNet, Outlined
from glassnet.networks.mca import CSA, StripAttention
from glassnet.training.learner import Learner
from glassnet.training.losses import outline_loss
from glassnet.training.photos import find_photos
from glassnet.training.recipe import Recipe
from glassnet.training.scenes.store import find_shots
from glassnet.training.stages import Corpus, Trainer
from plain_shots import write_shots

TINY = CAGNetConfig(size=TOY.size, encoder=TOY.encoder, widths=(8, 8, 16, 16))


def convolve(layer, maps):
    kernels = layer.weight.detach().numpy()
    inputs = [maps] * len(kernels) if layer.groups == 1 else maps[:, None]
    sums = [
        sum(correlate2d(*pair, "same") for pair in zip(*row, strict=True))
        for row in zip(inputs, kernels, strict=True)
    ]
    return np.array(sums) + (
        0 if layer.bias is None else layer.bias.detach().numpy()[:, None, None]
    )


def check(module, expected):
    maps = torch.randn(1, 3, 8, 9)
    got = module.eval()(maps)[0].detach()
    np.testing.assert_allclose(got, expected(maps[0].numpy()), atol=1e-5)


def test_equation_1():
    context = GlobalContext(3)
    check(context, lambda x: x * expit(convolve(context.mix, x.mean((1, 2), keepdims=True))))


def test_equations_2_to_6():
    strips = StripAttention(3)

    def expected(maps):
        mixed = convolve(strips.mix, maps)
        local = convolve(strips.local[2], convolve(strips.local[0], mixed).clip(0)).clip(0)
        thin, thick = (convolve(b, convolve(a, local)) for a, b in (strips.thin, strips.thick))
        return mixed * (local + thin + thick)

    check(strips, expected)


def test_equations_7_to_11():
    csa = CSA(3, level=3)

    def expected(maps):
        query, key, value = (
            convolve(x, maps).reshape(3, -1) for x in (csa.query, csa.key, csa.value)
        )
        attention = softmax(query.T @ key / 3**0.5, axis=1)
        return convolve(csa.merge, (value @ attention.T).reshape(maps.shape))

    check(csa, expected)


def test_equations_13_to_16():
    labels = torch.tensor([[[[0, 0, 0, 255, 255, 255]]]], dtype=torch.uint8)
    unsure, weight = torch.zeros(1, 1, 1, 6), torch.tensor([1.0, -3.0], requires_grad=True)
    region, boundary = 1 - (2 * 1.5 + 1) / (3 + 3 + 1), 1 - (2 * 1 + 1) / (3 + 2 + 1)
    loss = outline_loss(Outlined(unsure, unsure), labels, [weight])
    assert loss.item() == pytest.approx(region + 2 * boundary + 0.1 * 2)


def test_the_paper_size():
    with torch.device("meta"):
        network = CAGNet(ARCHITECTURES["cagnet-paper"], pretrained=False).eval()
        assert network(torch.rand(1, 3, 512, 512)).glass.shape == (1, 1, 128, 128)
    assert sum(value.numel() for value in network.parameters()) == pytest.approx(118.7e6, rel=0.1)


def test_it_trains_and_its_file_runs(tmp_path):
    write_shots(tmp_path / "scene")
    corpus = Corpus(find_photos(tmp_path / "scene" / "0"), find_shots(tmp_path / "scene"))
    recipe = Recipe(coarse_steps=40, photo_views=1, batch=2)
    Trainer(Learner(TINY, 0, tmp_path), recipe, corpus).run(path := tmp_path / "tiny", "CC0-1.0")
    (image, labels), exact = corpus.photos[0].read(), Detector(path, "torch")
    first, second = (exact(image) for _ in range(2))
    assert (first.mask == labels).mean() > 0.8
    np.testing.assert_array_equal(first.confidence, second.confidence)
