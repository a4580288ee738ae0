"""CAGNet's Backbone Feature Analysis: section 3.1."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from glassnet.networks.blocks import Pyramid, conv_block, rescale
from glassnet.networks.head import TransformerHead


class GlobalContext(nn.Module):
    """Equation 1, applied as a gate on each channel."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.mix = nn.Conv2d(channels, channels, 1)

    def forward(self, maps: Tensor) -> Tensor:
        return maps * self.mix(maps.mean((2, 3), keepdim=True)).sigmoid()


class BFA(nn.Module):
    """A pyramid to one map at its finest level."""

    def __init__(self, channels: Sequence[int], width: int) -> None:
        super().__init__()
        self.levels = nn.ModuleList(
            nn.Sequential(
                TransformerHead(count, level), GlobalContext(count), nn.Conv2d(count, width, 1)
            )
            for level, count in enumerate(channels)
        )
        self.fuse = conv_block(len(channels) * width, width)

    def forward(self, pyramid: Pyramid) -> Tensor:
        analysed = (level(maps) for level, maps in zip(self.levels, pyramid, strict=True))
        return self.fuse(torch.cat([rescale(maps, pyramid[0].shape[2:]) for maps in analysed], 1))
