"""Muon (Jordan et al., 2024). timm's and torch's always use bfloat16, which many CPUs emulate."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from timm.optim.muon import zeropower_via_newtonschulz
from torch import Tensor

from glassnet.training.processes import has_bfloat16

MOMENTUM = 0.95
QUINTIC = [(3.4445, -4.7750, 2.0315)]
ADAMW_RMS = 0.2  # updates are scaled to AdamW's size, so that the two share learning rates


def suits_muon(parameter: Tensor) -> bool:
    """Matrices and full convolutions do. Vectors, heads and depthwise kernels do not."""
    return parameter.ndim > 1 and min(parameter.shape[:2]) >= 8


class Muon(torch.optim.Optimizer):
    """Momentum whose updates are orthogonalised, so that weak directions learn as fast."""

    def __init__(self, groups: Iterable[dict[str, Any]]) -> None:
        super().__init__(groups, {"lr": 0.0, "weight_decay": 0.0})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            alike = defaultdict(list)  # as a GPU takes one batch as fast as one matrix
            for parameter in group["params"]:
                if parameter.grad is not None:
                    alike[parameter.shape].append(parameter)
            for parameters in alike.values():
                torch._foreach_mul_(parameters, 1 - group["lr"] * group["weight_decay"])
                torch._foreach_sub_(parameters, self._directions(parameters), alpha=group["lr"])

    def _directions(self, parameters: list[Any]) -> tuple[Tensor, ...]:
        gradients = torch.stack([parameter.grad for parameter in parameters])
        state = self.state[parameters[0]]
        velocity = state.setdefault("velocities", torch.zeros_like(gradients))
        ahead = gradients.lerp(velocity.lerp_(gradients, 1 - MOMENTUM), MOMENTUM).flatten(2)
        precision = torch.bfloat16 if has_bfloat16() else torch.float32
        orthogonal = zeropower_via_newtonschulz(ahead, 5, QUINTIC, dtype=precision).float()
        scaled = ADAMW_RMS * max(ahead.shape[1:]) ** 0.5 * orthogonal
        return scaled.reshape(gradients.shape).unbind()
