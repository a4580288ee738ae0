"""The Cross-scale Multimodal Fusion Module: equations 1-5 of MVGD-Net."""

from collections.abc import Sequence

from timm.layers.cbam import SpatialAttn
from timm.layers.mlp import Mlp
from torch import Tensor, nn

from glassnet.networks.blocks import Pyramid, attend, channel_attention, pool_to, to_maps, to_tokens


def _projections(channels: Sequence[int], width: int) -> nn.ModuleList:
    """Equation 1 for each level: CBAM, then a 1x1 convolution."""
    return nn.ModuleList(
        nn.Sequential(channel_attention(count), SpatialAttn(), nn.Conv2d(count, width, 1))
        for count in channels
    )


class CrossScaleAttention(nn.Module):
    """Equations 2-4. The result has the query's scale."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query, self.value = nn.Linear(width, width), nn.Linear(width, width)
        self.key = nn.Linear(width, width, bias=False)  # softmax would cancel a bias
        self.norm = nn.LayerNorm(width)
        self.mlp = Mlp(width, 2 * width)

    def forward(self, maps: Tensor, memory: Tensor) -> Tensor:
        query, memory = self.query(to_tokens(maps)), to_tokens(memory)
        fused = attend(query, self.key(memory), self.value(memory))
        # The paper's prose says "concatenated"; its equation 4 adds.
        return to_maps(self.mlp(self.norm(fused)) + query, maps)


class CMFM(nn.Module):
    """Seven attention blocks in a U. Each takes the last one's result as its memory."""

    def __init__(
        self, image_channels: Sequence[int], flow_channels: Sequence[int], width: int, pool: bool
    ) -> None:
        super().__init__()
        self.pool = pool
        self.project_image = _projections(image_channels, width)
        self.project_flow = _projections(flow_channels, width)
        self.blocks = nn.ModuleList(CrossScaleAttention(width) for _ in range(7))

    def forward(self, image: Pyramid, flow: Pyramid) -> Pyramid:
        g1, g2, g3, g4 = (step(maps) for step, maps in zip(self.project_image, image, strict=True))
        o1, o2, o3, o4 = (step(maps) for step, maps in zip(self.project_flow, flow, strict=True))
        fused = [g1]  # so that fused[i] is the paper's F_i
        for block, query in zip(self.blocks, (o2, g3, o4, g4, o3, g2, o1), strict=True):
            fused.append(block(query, pool_to(fused[-1], g4) if self.pool else fused[-1]))
        return [fused[7], *(fused[i - 1] * fused[8 - i] for i in (2, 3, 4))]
