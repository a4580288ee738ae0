"""The CPU engine's int8 arithmetic, imitated so that an encoder can be tuned to bear it."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional

from glassnet.networks.adapters import Adapted
from glassnet.networks.stored import row_steps

TOKEN_LEVELS = 255


@contextmanager
def rounded_products(network: nn.Module) -> Iterator[None]:
    """The ViT's linear layers round their weights and inputs. Gradients pass as if they did not."""
    layers = [
        layer
        for name, layer in network.named_modules()
        if ".frozen." in name and isinstance(layer, nn.Linear | Adapted)
    ]
    for layer in layers:
        vars(layer)["forward"] = partial(_product, layer)
    try:
        yield
    finally:
        for layer in layers:
            del vars(layer)["forward"]


def _product(layer: nn.Linear | Adapted, tokens: Tensor) -> Tensor:
    weight = layer.merged() if isinstance(layer, Adapted) else layer.weight
    least, most = tokens.detach().flatten(1).aminmax(dim=1)
    token_steps = (most - least).float()[:, None, None] / TOKEN_LEVELS
    return functional.linear(
        _rounded(tokens, token_steps), _rounded(weight, row_steps(weight.detach())), layer.bias
    )


def _rounded(values: Tensor, step: Tensor) -> Tensor:
    with torch.no_grad():
        error = (values / step).round_().mul_(step).sub_(values)
    return values + error
