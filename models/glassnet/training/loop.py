"""The optimisation loop that every stage uses. It resumes from its checkpoint."""

import math
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from tqdm import tqdm

from glassnet.errors import GlassError
from glassnet.files import atomic
from glassnet.networks.stored import trained_state

CHECKPOINT_EVERY_S = 60.0
WARM_UP_SHARE = 0.04


def optimise(
    network: nn.Module,
    loss: Callable[[Generator], Tensor],
    rates: dict[nn.Parameter, float],
    weight_decay: float,
    steps: int,
    seed: int,
    checkpoint: Path,
) -> None:
    """Minimise `loss` with AdamW on a cosine schedule, at each parameter's peak rate.

    A step's randomness depends only on `seed` and its number, so a run that was killed
    ends with the same weights as one that was not.
    """
    groups: dict[tuple[float, float], list[nn.Parameter]] = {}
    for parameter, rate in rates.items():
        groups.setdefault((rate, weight_decay * (parameter.ndim > 1)), []).append(parameter)
    optimiser = torch.optim.AdamW(
        [{"params": members, "weight_decay": decay} for (_, decay), members in groups.items()],
        fused=True,
    )
    done = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location="cpu", weights_only=True)
        if (saved["steps"], saved["seed"]) != (steps, seed):
            raise GlassError(
                f"{checkpoint} is from a run of {saved['steps']} steps with seed {saved['seed']}: "
                "repeat those settings, or delete it"
            )
        network.load_state_dict(saved["network"], strict=False)
        optimiser.load_state_dict(saved["optimiser"])
        done = saved["done"]
    saved_at = time.monotonic()
    recent: list[float] = []
    progress = tqdm(range(done, steps), checkpoint.stem, steps, initial=done, mininterval=2)
    for step in progress:
        rng = np.random.default_rng([seed, step])
        torch.manual_seed(rng.integers(2**31))
        warm_up = min(1.0, (step + 1) / (WARM_UP_SHARE * steps))
        for group, (rate, _) in zip(optimiser.param_groups, groups, strict=True):
            group["lr"] = rate * warm_up * (1 + math.cos(math.pi * step / steps)) / 2
        network.zero_grad()
        value = loss(rng)
        value.backward()
        nn.utils.clip_grad_norm_(list(rates), 1.0, error_if_nonfinite=True)
        optimiser.step()
        recent = [*recent[-49:], value.item()]
        progress.set_postfix(loss=f"{np.mean(recent):.3f}", refresh=False)
        if step + 1 == steps or time.monotonic() - saved_at > CHECKPOINT_EVERY_S:
            state = {"network": trained_state(network), "optimiser": optimiser.state_dict()}
            with atomic(checkpoint) as partial:
                torch.save({**state, "done": step + 1, "steps": steps, "seed": seed}, partial)
            saved_at = time.monotonic()
