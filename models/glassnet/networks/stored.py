"""Moves tensors between a network and a weights file."""

import torch
from torch import Tensor, nn

from glassnet.errors import GlassError
from glassnet.networks.mvgd import MVGDNet
from glassnet.weights import Weights


def trained_state(network: nn.Module) -> dict[str, Tensor]:
    """The state dict without the frozen encoder, which comes from the model hub."""
    frozen = {name for name, value in network.named_parameters() if not value.requires_grad}
    return {name: value for name, value in network.state_dict().items() if name not in frozen}


def load_network(weights: Weights) -> MVGDNet:
    network = MVGDNet(weights.card.config, pretrained=True)
    expected = {name: tuple(value.shape) for name, value in trained_state(network).items()}
    found = {name: value.shape for name, value in weights.tensors.items()}
    for name in sorted(expected.keys() | found.keys()):
        if expected.get(name) != found.get(name):
            raise GlassError(
                f"{weights.path} does not match its configuration: {name} should be "
                f"{expected.get(name, 'absent')}, but is {found.get(name, 'absent')}"
            )
    state = {name: torch.from_numpy(value) for name, value in weights.tensors.items()}
    network.load_state_dict(state, strict=False)
    return network.eval()
