"""Attention across frames, for one pyramid level: equations 6-9 of MVGD-Net."""

import torch
from torch import Tensor, nn

from glassnet.networks.blocks import attend, to_maps, to_tokens


class HGAM(nn.Module):
    """The History Guided Attention Module: equations 6-8."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.query, self.key, self.value = (nn.Linear(channels, channels) for _ in range(3))
        # Equations 6 and 7 double the channels of key and value, but not of the query.
        self.merge_key = nn.Linear(2 * channels, channels, bias=False)
        self.merge_value = nn.Linear(2 * channels, channels)

    def forward(self, maps: Tensor, older: Tensor, previous: Tensor, current: Tensor) -> Tensor:
        """`maps` is G(N). The others are the memories of frames N-2, N-1 and N."""
        history = [to_tokens(memory) for memory in (older, previous, current)]

        def guided(weights: nn.Module) -> Tensor:
            return torch.cat([weights(history[0]) * weights(history[1]), weights(history[2])], -1)

        key, value = self.merge_key(guided(self.key)), self.merge_value(guided(self.value))
        return maps + to_maps(attend(self.query(to_tokens(maps)), key, value), maps)


class TCAM(nn.Module):
    """The Temporal Cross Attention Module: equation 9."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.query, self.value = nn.Linear(channels, channels), nn.Linear(channels, channels)
        self.key = nn.Linear(channels, channels, bias=False)

    def forward(self, maps: Tensor, memory: Tensor) -> Tensor:
        other = to_tokens(memory)
        attended = attend(self.query(to_tokens(maps)), self.key(other), self.value(other))
        return maps + to_maps(attended, maps)
