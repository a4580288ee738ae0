"""Pieces that several modules share."""

from collections.abc import Sequence

import torch
from timm.layers.cbam import ChannelAttn
from torch import Tensor, nn
from torch.nn import functional

Pyramid = list[Tensor]  # four levels, finest first


def rescale(maps: Tensor, shape: Sequence[int]) -> Tensor:
    """Bilinear resize to (height, width)."""
    return functional.interpolate(maps, size=tuple(shape), mode="bilinear")


def pool_to(maps: Tensor, coarsest: Tensor) -> Tensor:
    return functional.avg_pool2d(maps, maps.shape[-1] // coarsest.shape[-1])


def to_tokens(maps: Tensor) -> Tensor:
    """(B, C, H, W) to (B, HW, C)."""
    return maps.flatten(2).transpose(1, 2)


def to_maps(tokens: Tensor, like: Tensor) -> Tensor:
    return tokens.transpose(1, 2).unflatten(2, like.shape[2:])


def attend(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    """One head of scaled dot-product attention on tokens."""
    heads = query.unsqueeze(1), key.unsqueeze(1), value.unsqueeze(1)
    return functional.scaled_dot_product_attention(*heads).squeeze(1)


def channel_attention(channels: int) -> nn.Module:
    """CBAM's channel gate, with a floor on its bottleneck so that narrow levels keep one."""
    return ChannelAttn(channels, rd_channels=max(8, channels // 16))


def conv_block(inputs: int, outputs: int, stride: int = 1) -> nn.Module:
    """CB in the paper."""
    convolution = nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


class Decoder(nn.Module):
    """Equation 14 and the last 1x1 convolution: a pyramid to logits."""

    def __init__(self, inputs: Sequence[int], widths: Sequence[int], upscale: int = 1) -> None:
        super().__init__()
        below = [*widths[1:-1], inputs[-1]]
        self.blocks = nn.ModuleList(
            conv_block(inputs[level] + below[level], widths[level]) for level in range(len(below))
        )
        self.head = nn.Conv2d(widths[0], upscale**2, 1)
        self.spread = nn.PixelShuffle(upscale) if upscale > 1 else nn.Identity()

    def forward(self, pyramid: Pyramid) -> Tensor:
        decoded = pyramid[-1]
        for maps, block in reversed(list(zip(pyramid[:-1], self.blocks, strict=True))):
            decoded = block(torch.cat([maps, rescale(decoded, maps.shape[2:])], dim=1))
        return self.spread(self.head(decoded))
