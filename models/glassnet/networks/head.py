"""CAGNet's transformer head (TH), which three of its modules use."""

from timm.layers.mlp import Mlp
from torch import Tensor, nn
from torch.nn import functional

from glassnet.networks.blocks import to_maps, to_tokens

HEAD_CHANNELS = 64


class TransformerHead(nn.Module):
    """Multi-head self-attention and a feed-forward layer, on maps at one pyramid `level`."""

    def __init__(self, channels: int, level: int) -> None:
        super().__init__()
        self.heads, self.level = max(1, channels // HEAD_CHANNELS), level
        self.attention_norm, self.mlp_norm = nn.LayerNorm(channels), nn.LayerNorm(channels)
        self.query, self.value, self.merge = (nn.Linear(channels, channels) for _ in range(3))
        self.key = nn.Linear(channels, channels, bias=False)
        self.mlp = Mlp(channels, 2 * channels)

    def forward(self, maps: Tensor) -> Tensor:
        tokens = to_tokens(maps)
        normed = self.attention_norm(tokens)
        memory = to_tokens(pool_memory(to_maps(normed, maps), self.level))
        parts = self.query(normed), self.key(memory), self.value(memory)
        query, key, value = (part.unflatten(2, (self.heads, -1)).transpose(1, 2) for part in parts)
        attended = functional.scaled_dot_product_attention(query, key, value)
        tokens = tokens + self.merge(attended.transpose(1, 2).flatten(2))
        return to_maps(tokens + self.mlp(self.mlp_norm(tokens)), maps)


def pool_memory(maps: Tensor, level: int) -> Tensor:
    """To the coarsest level's size. At 512 px, the finest has 16,384 cells to attend to."""
    return functional.avg_pool2d(maps, 8 >> level)
