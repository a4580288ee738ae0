"""Rewrites transformer blocks into the form that ONNX Runtime runs fastest on a CPU."""

from copy import deepcopy

import torch
from timm.models.vision_transformer import Attention, Block
from torch import Tensor, nn


class _FusedAttention(nn.Module):
    """One operator projects and attends, with no copies between. It runs only once exported."""

    def __init__(self, attention: Attention) -> None:
        super().__init__()
        self.weight = nn.Buffer(attention.qkv.weight.T.contiguous())
        bias = attention.qkv.bias
        self.bias = nn.Buffer(torch.zeros(attention.qkv.out_features) if bias is None else bias)
        self.heads, self.proj = attention.num_heads, attention.proj

    def forward(self, tokens: Tensor, **_: object) -> Tensor:
        attended = torch.onnx.ops.symbolic(
            "com.microsoft::Attention",
            (tokens, self.weight, self.bias),
            {"num_heads": self.heads},
            dtype=tokens.dtype,
            shape=tokens.shape,
            version=1,
        )
        return self.proj(attended)


@torch.no_grad()
def fused(module: nn.Module) -> nn.Module:
    """A copy whose blocks have fused attention, and their layer scales folded into weights."""
    module = deepcopy(module)
    for block in [one for one in module.modules() if isinstance(one, Block)]:
        for linear, scale in (("attn.proj", "ls1"), ("mlp.fc2", "ls2")):
            gamma = block.get_parameter(f"{scale}.gamma")
            block.get_parameter(f"{linear}.weight").mul_(gamma[:, None])
            block.get_parameter(f"{linear}.bias").mul_(gamma)
            block.set_submodule(scale, nn.Identity())
        assert isinstance(block.attn, Attention)
        block.set_submodule("attn", _FusedAttention(block.attn))
    return module
