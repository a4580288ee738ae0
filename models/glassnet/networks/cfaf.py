"""CAGNet's Cross-modal Feature Analysis and Fusion: section 3.3."""

from collections.abc import Sequence

import torch
from timm.layers.separable_conv import SeparableConvNormAct
from torch import Tensor, nn

from glassnet.networks.blocks import Pyramid, rescale
from glassnet.networks.head import TransformerHead

RATES = (1, 2, 4, 6)


class CrossModalASPP(nn.Module):
    """C-ASPP: dilated convolutions, from which region and boundary features branch."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        share = channels // len(RATES)
        self.rates = nn.ModuleList(
            nn.Conv2d(channels, share, 3, padding=rate, dilation=rate, bias=False) for rate in RATES
        )
        self.activate = nn.Sequential(nn.BatchNorm2d(share * len(RATES)), nn.ReLU())
        self.region, self.boundary = (nn.Conv2d(share * len(RATES), channels, 1) for _ in range(2))

    def forward(self, maps: Tensor) -> tuple[Tensor, Tensor]:
        context = self.activate(torch.cat([rate(maps) for rate in self.rates], 1))
        return maps + self.region(context), self.boundary(context)


class TCH(nn.Module):
    """The transformer conversion head: one TH for each kind of feature."""

    def __init__(self, channels: int, level: int) -> None:
        super().__init__()
        self.region, self.boundary = (TransformerHead(channels, level) for _ in range(2))

    def forward(self, region: Tensor, boundary: Tensor) -> tuple[Tensor, Tensor]:
        return self.region(region), self.boundary(boundary)


class FFB(nn.Module):
    """The feature fusion block: equation 12, with the coarser level that its prose adds."""

    def __init__(self, channels: int, outputs: int, level: int) -> None:
        super().__init__()
        self.separable = SeparableConvNormAct(channels, channels)
        self.head = nn.Sequential(TransformerHead(channels, level), nn.Conv2d(channels, outputs, 1))

    def forward(self, region: Tensor, boundary: Tensor, coarser: Tensor | None) -> Tensor:
        fused = region + region * boundary
        if coarser is not None:
            fused = fused + rescale(coarser, fused.shape[2:])
        return self.head(self.separable(fused))


class Unit(nn.Module):
    def __init__(self, channels: int, outputs: int, level: int) -> None:
        super().__init__()
        self.head, self.aspp = TransformerHead(channels, level), CrossModalASPP(channels)
        self.tch, self.ffb = TCH(channels, level), FFB(channels, outputs, level)

    def forward(self, maps: Tensor, coarser: Tensor | None) -> tuple[Tensor, Tensor]:
        region, boundary = self.tch(*self.aspp(self.head(maps)))
        return self.ffb(region, boundary, coarser), boundary


class CFAF(nn.Module):
    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        self.units = nn.ModuleList(
            Unit(width, widths[max(0, level - 1)], level) for level, width in enumerate(widths)
        )

    def forward(self, pyramid: Pyramid) -> tuple[Tensor, Tensor]:
        """The fused and the boundary features of the finest level."""
        fused, boundary = self.units[-1](pyramid[-1], None)
        for level in reversed(range(len(pyramid) - 1)):
            fused, boundary = self.units[level](pyramid[level], fused)
        return fused, boundary
