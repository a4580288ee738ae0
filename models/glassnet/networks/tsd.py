"""The Temporal-Spatial Decoder: equations 10-14 of MVGD-Net."""

from collections.abc import Sequence

import torch
from timm.layers.cbam import SpatialAttn
from torch import Tensor, nn

from glassnet.networks.blocks import Decoder, Pyramid, channel_attention


class Enhance(nn.Module):
    """Equation 10 or 11: one kind of feature, weighted by the other."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.channel, self.spatial = channel_attention(channels), SpatialAttn()

    def forward(self, maps: Tensor, other: Tensor) -> Tensor:
        return self.spatial(self.channel(maps) * (other.mean(1, keepdim=True).sigmoid() + 1))


class Gate(nn.Module):
    """Equations 10-13 for one level."""

    def __init__(self, temporal_channels: int, spatial_channels: int) -> None:
        super().__init__()
        self.temporal, self.spatial = Enhance(temporal_channels), Enhance(spatial_channels)
        self.channels = (temporal_channels + spatial_channels) // 2

    def forward(self, temporal: Tensor, spatial: Tensor) -> Tensor:
        both = torch.cat([self.temporal(temporal, spatial), self.spatial(spatial, temporal)], 1)
        return both[:, : self.channels] * both[:, self.channels :]


class TSD(nn.Module):
    def __init__(
        self, temporal_channels: Sequence[int], spatial_channels: int, upscale: int = 1
    ) -> None:
        super().__init__()
        gates = [Gate(count, spatial_channels) for count in temporal_channels]
        self.gates = nn.ModuleList(gates)
        widths = [gate.channels for gate in gates]
        self.decoder = Decoder(widths, widths, upscale)

    def forward(self, temporal: Pyramid, spatial: Pyramid) -> Tensor:
        levels = zip(self.gates, temporal, spatial, strict=True)
        return self.decoder([gate(*pair) for gate, *pair in levels])
