"""The optimisation loop that every stage uses. It resumes from its checkpoint."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from tqdm import tqdm

from glassnet.errors import GlassError
from glassnet.files import atomic
from glassnet.networks.stored import trained_state
from glassnet.training.muon import Muon, suits_muon

CHECKPOINT_EVERY_S = 60.0
WARM_UP_SHARE, DECAY_SHARE = 0.03, 0.7


def _optimisers(rates: dict[nn.Parameter, float], decay: float) -> list[torch.optim.Optimizer]:
    def groups(for_muon: bool) -> list[dict[str, Any]]:
        suited = [value for value in rates if suits_muon(value) == for_muon]
        return [
            {
                "params": [value for value in suited if rates[value] == peak],
                "peak": peak,
                "weight_decay": decay * for_muon,
            }
            for peak in sorted(set(rates.values()))
        ]

    return [Muon(groups(True)), torch.optim.AdamW(groups(False), betas=(0.9, 0.99), fused=True)]


def optimise(
    network: nn.Module,
    loss: Callable[[Generator], Tensor],
    rates: dict[nn.Parameter, float],
    weight_decay: float,
    steps: int,
    seed: int,
    checkpoint: Path,
) -> None:
    """Minimise `loss` at rates that ramp up to each parameter's peak, hold, and fall to zero.

    A step's randomness depends only on `seed` and its number, so a run that was killed
    ends with the same weights as one that was not.
    """
    optimisers = _optimisers(rates, weight_decay)
    done = 0
    if checkpoint.exists():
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
        done = saved["done"]
    saved_at = time.monotonic()
    recent: list[float] = []
    progress = tqdm(range(done, steps), checkpoint.stem, steps, initial=done, mininterval=2)
    for step in progress:
        rng = np.random.default_rng([seed, step])
        torch.manual_seed(rng.integers(2**31))
        network.zero_grad()
        value = loss(rng)
        value.backward()
        nn.utils.clip_grad_norm_(list(rates), 1.0, error_if_nonfinite=True)
        share = min(1.0, (step + 1) / (WARM_UP_SHARE * steps), (1 - step / steps) / DECAY_SHARE)
        for optimiser in optimisers:
            for group in optimiser.param_groups:
                group["lr"] = share * group["peak"]
            optimiser.step()
        recent = [*recent[-49:], value.item()]
        progress.set_postfix(loss=f"{np.mean(recent):.3f}", refresh=False)
        if step + 1 == steps or time.monotonic() - saved_at > CHECKPOINT_EVERY_S:
            state = {
                "network": trained_state(network),
                "optimisers": [optimiser.state_dict() for optimiser in optimisers],
            }
            with atomic(checkpoint) as partial:
                torch.save({**state, "done": step + 1, "steps": steps, "seed": seed}, partial)
            saved_at = time.monotonic()
