"""CAGNet's Multi-level Convolutional Attention: equations 2-11."""

from collections.abc import Sequence

from torch import Tensor, nn

from glassnet.networks.blocks import Pyramid, attend, conv_block, to_maps, to_tokens
from glassnet.networks.head import pool_memory

DROPOUT = 0.1


def _depthwise(channels: int, rows: int, columns: int) -> nn.Conv2d:
    return nn.Conv2d(
        channels, channels, (rows, columns), padding=(rows // 2, columns // 2), groups=channels
    )


class StripAttention(nn.Module):
    """Equations 2-6. Panes are mostly bars and rectangles, which long kernels suit."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.mix = nn.Conv2d(channels, channels, 1)
        first, second = (nn.Conv2d(channels, channels, 3, padding=1) for _ in range(2))
        self.local = nn.Sequential(first, nn.ReLU(), second, nn.ReLU())
        self.thin, self.thick = (
            nn.Sequential(_depthwise(channels, across, 7), _depthwise(channels, 7, across))
            for across in (1, 3)
        )
        self.dropout = nn.Dropout(DROPOUT)

    def forward(self, maps: Tensor) -> Tensor:
        mixed = self.mix(maps)
        local = self.local(mixed)
        return self.dropout(mixed * (local + self.thin(local) + self.thick(local)))


class CSA(nn.Module):
    """Convolutional self-attention: equations 7-11, before the skip connection."""

    def __init__(self, channels: int, level: int) -> None:
        super().__init__()
        self.level = level
        self.query, self.value, self.merge = (nn.Conv2d(channels, channels, 1) for _ in range(3))
        self.key = nn.Conv2d(channels, channels, 1, bias=False)
        self.dropout = nn.Dropout(DROPOUT)

    def forward(self, maps: Tensor) -> Tensor:
        memory = pool_memory(maps, self.level)
        # Equation 10 multiplies the query by the value; the prose says the key.
        parts = self.query(maps), self.key(memory), self.value(memory)
        return self.dropout(self.merge(to_maps(attend(*map(to_tokens, parts)), maps)))


class MCA(nn.Module):
    """One map to a pyramid. Each level is made from the one before."""

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        self.entries = nn.ModuleList(
            conv_block(widths[level - 1], width, 2) if level else nn.Identity()
            for level, width in enumerate(widths)
        )
        self.attentions = nn.ModuleList(
            nn.Sequential(StripAttention(width), CSA(width, level))
            for level, width in enumerate(widths)
        )

    def forward(self, maps: Tensor) -> Pyramid:
        pyramid = []
        for entry, attention in zip(self.entries, self.attentions, strict=True):
            maps = entry(maps)
            maps = maps + attention(maps)
            pyramid.append(maps)
        return pyramid
