"""Mixed precision that is written into the traced graph, as TensorRT 11 requires."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode


def full_precision() -> torch.autocast:
    """Suspends training's bfloat16, which is too coarse for RAFT's coordinates."""
    return torch.autocast("cuda" if torch.cuda.is_available() else "cpu", enabled=False)


def _attention(
    query: Tensor, key: Tensor, value: Tensor, attn_mask: Any = None, **_: Any
) -> Tensor:
    scores = ((query * query.shape[-1] ** -0.5).half() @ key.half().mT).float()
    scores = scores if attn_mask is None else scores + attn_mask
    return (scores.softmax(-1).half() @ value.half()).float()


class HalfPrecision(TorchFunctionMode):
    """Runs convolutions, linear layers and attention's products in FP16.

    All else stays in FP32: norms, softmax, and RAFT's correlation and coordinates.
    """

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if func is functional.scaled_dot_product_attention:
            return _attention(*args, **kwargs)
        if func in (functional.linear, torch.conv2d):
            halved = (arg.half() if isinstance(arg, Tensor) else arg for arg in args)
            return func(*halved, **kwargs).float()
        return func(*args, **kwargs)
