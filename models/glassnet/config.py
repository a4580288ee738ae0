"""The numbers that size a network. Sizes are (width, height) in pixels."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, NonNegativeInt, PositiveInt, ValidationError

from glassnet.errors import GlassError

Size = tuple[PositiveInt, PositiveInt]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


R = TypeVar("R", bound=Record)
LIMIT_WORDS = {"gt": "over", "ge": "at least", "lt": "under", "le": "at most"}


def validated(kind: type[R], values: Mapping[str, Any]) -> R:
    """A record from those of `values` that are its fields."""
    try:
        return kind(**{name: values[name] for name in kind.model_fields})
    except ValidationError as error:
        problem = error.errors()[0]
        name, cause = str(problem["loc"][0]), problem["msg"]
        limits = [
            f"{words} {getattr(limit, key)}"
            for limit in kind.model_fields[name].metadata
            for key, words in LIMIT_WORDS.items()
            if hasattr(limit, key)
        ]
        if limits and problem["type"].startswith(("greater", "less")):
            cause = f"it must be {' and '.join(limits)}"
        raise GlassError(f"{name} is {problem['input']!r}: {cause}") from error


class RaftConfig(Record):
    """The defaults are the published RAFT, with the parameter names of torchvision's."""

    size: Size
    updates: PositiveInt = 12
    feature_layers: tuple[int, int, int, int, int] = (64, 64, 96, 128, 256)
    context_layers: tuple[int, int, int, int, int] = (64, 64, 96, 128, 256)
    levels: PositiveInt = 4
    radius: PositiveInt = 4
    correlation_layers: tuple[int, ...] = (256, 192)
    flow_layers: tuple[int, int] = (128, 64)
    motion_channels: PositiveInt = 128
    hidden_channels: PositiveInt = 128
    gru_kernels: tuple[tuple[int, int], ...] = ((1, 5), (5, 1))
    head_channels: PositiveInt = 256
    convex_upsampling: bool = True


class BackboneConfig(Record):
    """A timm model that gives four feature maps, each half the size of the one before."""

    name: str
    options: dict[str, Any] = {}


class FrozenViTConfig(Record):
    """A pretrained timm ViT whose own weights are kept, and the neck that makes a pyramid of it."""

    name: str
    size: Size
    taps: tuple[int, ...]
    neck_channels: PositiveInt
    neck_blocks: int
    channels: tuple[int, int, int, int]
    standardise: bool = False  # each channel of the taps, whose scales differ widely
    stem_in_neck: bool = False  # lets attention compare the haze and tint of whole panes
    adapter_rank: NonNegativeInt = 0  # of the trained change to each of its linear layers


class NetworkConfig(Record):
    size: Size
    encoder: BackboneConfig | FrozenViTConfig
    upscale: PositiveInt = 1  # logits along each side of a cell of the finest level
    bundles_encoder: bool = False  # the weights file holds the frozen encoder too


class MVGDConfig(NetworkConfig):
    flow_encoder: BackboneConfig
    raft: RaftConfig
    fusion_channels: PositiveInt  # C1 in the paper
    pool_memory: bool  # attend to keys and values pooled to the coarsest level's size
    refine_coarse: bool  # the decoder corrects the coarse mask instead of starting afresh
    uses_flow: bool = True  # if not, every flow is zero: the control of an ablation
    masks_flow: bool = True  # multiply the flow by the coarse mask; another ablation


class CAGNetConfig(NetworkConfig):
    widths: tuple[int, int, int, int]  # of MCA's and CFAF's levels


Config = MVGDConfig | CAGNetConfig
