"""The optimisation loop that every stage uses. It resumes from its checkpoint."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from tensorboardX import SummaryWriter
from torch import Tensor, nn
from tqdm import tqdm

from glassnet.errors import GlassError
from glassnet.files import atomic
from glassnet.networks.encoders import Backbone, ViTPyramid
from glassnet.networks.stored import trained_state
from glassnet.training import processes
from glassnet.training.muon import Muon, suits_muon

CHECKPOINT_EVERY_S = 60.0
WARM_UP_SHARE, DECAY_SHARE = 0.03, 0.7

Loss = Callable[[Generator], Tensor]


def trapezoid(step: int, steps: int) -> float:
    """Ramps up, holds, and falls to zero."""
    return min(1.0, (step + 1) / (WARM_UP_SHARE * steps), (1 - step / steps) / DECAY_SHARE)


@dataclass(frozen=True)
class Method:
    rate: float = 3e-3
    pretrained_rate: float = 2e-5  # of an encoder that comes with weights, or of its adapters
    decay: float = 0.05
    schedule: Callable[[int, int], float] = trapezoid  # the share of each rate at a step
    muon: bool = True  # for matrices; all else has AdamW

    def optimisers(self, network: nn.Module) -> list[torch.optim.Optimizer]:
        loaded = [m for m in network.modules() if isinstance(m, Backbone) and m.has_weights]
        loaded += [m.frozen for m in network.modules() if isinstance(m, ViTPyramid)]
        slow = {value for backbone in loaded for value in backbone.parameters()}
        trained = (value for value in network.parameters() if value.requires_grad)
        rates = {value: self.pretrained_rate if value in slow else self.rate for value in trained}

        def groups(matrices: bool) -> list[dict[str, Any]]:
            suited = [value for value in rates if suits_muon(value) == matrices]
            return [
                {
                    "params": [value for value in suited if rates[value] == peak],
                    "peak": peak,
                    "weight_decay": self.decay * matrices,
                }
                for peak in sorted(set(rates.values()))
            ]

        if not self.muon:
            return [torch.optim.AdamW(groups(True) + groups(False), fused=True)]
        return [Muon(groups(True)), torch.optim.AdamW(groups(False), betas=(0.9, 0.99), fused=True)]


def optimise(
    network: nn.Module, loss: Loss, method: Method, steps: int, seed: int, checkpoint: Path
) -> None:
    """Minimise `loss`, and leave `network` on the CPU.

    A step's randomness depends only on `seed`, its number and the process's, so a run that was
    killed ends with the same weights as one that was not.
    """
    optimisers = method.optimisers(network.to(processes.device()))
    done, leads = _resume(checkpoint, network, optimisers, steps, seed), processes.rank() == 0
    logs = checkpoint.parent / "tensorboard" / checkpoint.stem
    saved_at = time.monotonic()
    recent: list[float] = []
    bar = tqdm(
        range(done, steps), checkpoint.stem, steps, initial=done, mininterval=2, disable=not leads
    )
    with SummaryWriter(str(logs), purge_step=done, write_to_disk=leads) as log:
        for step in bar:
            rng = np.random.default_rng([seed, step, processes.rank()])
            value = _step(network, loss, optimisers, method.schedule(step, steps), rng)
            log.add_scalar("loss", value, step)
            recent = [*recent[-49:], value]
            bar.set_postfix(loss=f"{np.mean(recent):.3f}", refresh=False)
            if leads and (step + 1 == steps or time.monotonic() - saved_at > CHECKPOINT_EVERY_S):
                state = {
                    "network": trained_state(network),
                    "optimisers": [optimiser.state_dict() for optimiser in optimisers],
                }
                with atomic(checkpoint) as partial:
                    torch.save({**state, "done": step + 1, "steps": steps, "seed": seed}, partial)
                saved_at = time.monotonic()
    network.cpu()


def _step(
    network: nn.Module,
    loss: Loss,
    optimisers: list[torch.optim.Optimizer],
    share: float,
    rng: Generator,
) -> float:
    torch.manual_seed(rng.integers(2**31))
    network.zero_grad()
    with processes.mixed_precision():
        value = loss(rng)
    value.backward()
    processes.average_gradients(network.parameters())
    nn.utils.clip_grad_norm_(network.parameters(), 1.0, error_if_nonfinite=True)
    for optimiser in optimisers:
        for group in optimiser.param_groups:
            group["lr"] = share * group["peak"]
        optimiser.step()
    return value.item()


def _resume(
    checkpoint: Path,
    network: nn.Module,
    optimisers: list[torch.optim.Optimizer],
    steps: int,
    seed: int,
) -> int:
    """Load the checkpoint if there is one, and return how many steps are done."""
    if not checkpoint.exists():
        return 0
    saved = torch.load(checkpoint, map_location="cpu", weights_only=True)
    if "optimisers" not in saved:
        raise GlassError(f"{checkpoint} is from another release: choose another --work")
    if (saved["steps"], saved["seed"]) != (steps, seed):
        raise GlassError(
            f"{checkpoint} is from a run of {saved['steps']} steps with seed {saved['seed']}: "
            "repeat those settings, or delete it"
        )
    network.load_state_dict(saved["network"], strict=False)
    for optimiser, state in zip(optimisers, saved["optimisers"], strict=True):
        optimiser.load_state_dict(state)
    return saved["done"]
