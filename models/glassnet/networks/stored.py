"""Moves tensors between a network and a weights file."""

import torch
from torch import Tensor, nn

from glassnet.errors import GlassError
from glassnet.networks.adapters import fold_adapters
from glassnet.networks.build import Network, build_network
from glassnet.weights import Tensors, Weights

# A bundled encoder's matrices are rounded to the CPU engine's own grid, so it loses nothing more.
LARGEST_LEVEL, SCALE_SUFFIX = 64, ".scale"


def row_steps(matrix: Tensor) -> Tensor:
    """The spacing of that grid, in each row."""
    return matrix.abs().amax(1, keepdim=True).clamp(min=1e-12) / LARGEST_LEVEL


def trained_state(network: nn.Module) -> dict[str, Tensor]:
    """The state dict without the frozen encoder."""
    frozen = {name for name, value in network.named_parameters() if not value.requires_grad}
    return {name: value for name, value in network.state_dict().items() if name not in frozen}


def stored_tensors(network: Network) -> Tensors:
    """What a weights file holds: all that is trained, and the frozen encoder if it is bundled.

    Trained matrices and kernels are in FP16, which is what a GPU runs them in.
    """
    state = {k: v.half() if v.ndim > 1 else v for k, v in trained_state(network).items()}
    if network.config.bundles_encoder:
        for name, value in network.state_dict().items():
            if name not in state and value.ndim == 2:
                scale = row_steps(value)
                state |= {name: (value / scale).round().to(torch.int8), name + SCALE_SUFFIX: scale}
            state.setdefault(name, value)
    return {name: value.contiguous().numpy() for name, value in state.items()}


def state_of(weights: Weights) -> dict[str, Tensor]:
    state = {name: torch.from_numpy(value) for name, value in weights.tensors.items()}
    for name in [name for name in state if name + SCALE_SUFFIX in state]:
        state[name] = state[name] * state.pop(name + SCALE_SUFFIX)
    return state


def load_network(weights: Weights) -> Network:
    config, state = weights.card.config, state_of(weights)
    network = build_network(config, pretrained=not config.bundles_encoder)
    wanted = network.state_dict() if config.bundles_encoder else trained_state(network)
    expected, found = (
        {name: tuple(value.shape) for name, value in tensors.items()} for tensors in (wanted, state)
    )
    for name in sorted(expected.keys() | found.keys()):
        if expected.get(name) != found.get(name):
            raise GlassError(
                f"{weights.path} does not match its configuration: {name} should be "
                f"{expected.get(name, 'absent')}, but is {found.get(name, 'absent')}"
            )
    network.load_state_dict(state, strict=False)
    fold_adapters(network)
    return network.eval()
