"""Low-rank adapters (Hu et al., 2021): a tuned encoder in a few megabytes, at no cost in speed."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional


class Adapted(nn.Module):
    """A linear layer whose own weight stays as it is. It keeps that layer's names."""

    def __init__(self, linear: nn.Linear, rank: int) -> None:
        super().__init__()
        self.weight, self.bias = linear.weight, linear.bias
        self.down = nn.Linear(linear.in_features, rank, bias=False).weight
        self.up = nn.Parameter(torch.zeros(linear.out_features, rank))

    def forward(self, tokens: Tensor) -> Tensor:
        change = functional.linear(functional.linear(tokens, self.down), self.up)
        return functional.linear(tokens, self.weight, self.bias) + change

    def merged(self) -> Tensor:
        return self.weight + self.up @ self.down

    @torch.no_grad()
    def folded(self) -> nn.Linear:
        linear = nn.Linear(self.down.shape[1], len(self.up), device="meta")
        linear.weight = nn.Parameter(self.merged(), requires_grad=False)
        linear.bias = self.bias
        return linear


def add_adapters(model: nn.Module, rank: int) -> None:
    _replace(model, nn.Linear, lambda linear: Adapted(linear, rank))


def fold_adapters(model: nn.Module) -> None:
    """Leave plain linear layers, which export and quantise as the untuned ones do."""
    _replace(model, Adapted, Adapted.folded)


def _replace(model: nn.Module, kind: type, make: Callable[..., nn.Module]) -> None:
    for name, module in list(model.named_modules()):
        if isinstance(module, kind):
            model.set_submodule(name, make(module))
