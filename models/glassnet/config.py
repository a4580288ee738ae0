"""The numbers that size a network. Sizes are (width, height) in pixels."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, PositiveInt, ValidationError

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
    """A pretrained timm ViT that is never trained, and the neck that makes a pyramid of it."""

    name: str
    size: Size
    taps: tuple[int, ...]
    neck_channels: PositiveInt
    neck_blocks: int
    channels: tuple[int, int, int, int]
    standardise: bool = False  # each channel of the taps, whose scales differ widely
    stem_in_neck: bool = False  # lets attention compare the haze and tint of whole panes


class MVGDConfig(Record):
    size: Size
    encoder: BackboneConfig | FrozenViTConfig
    flow_encoder: BackboneConfig
    raft: RaftConfig
    fusion_channels: PositiveInt  # C1 in the paper
    pool_memory: bool  # attend to keys and values pooled to the coarsest level's size
    refine_coarse: bool  # the decoder corrects the coarse mask instead of starting afresh
    upscale: PositiveInt = 1  # logits along each side of a cell of the finest level
    bundles_encoder: bool = False  # the weights file holds the frozen encoder too
    uses_flow: bool = True  # if not, every flow is zero: the control of an ablation


_SWIN_B = BackboneConfig(name="swin_base_patch4_window12_384.ms_in22k_ft_in1k")

ARCHITECTURES = {
    "mvgd-paper": MVGDConfig(
        size=(384, 384),
        encoder=_SWIN_B,
        flow_encoder=_SWIN_B,
        raft=RaftConfig(size=(384, 384)),
        fusion_channels=128,
        pool_memory=False,
        refine_coarse=False,
    ),
    "mvgd-small": MVGDConfig(
        size=(384, 288),
        encoder=FrozenViTConfig(
            name="vit_small_patch14_dinov2.lvd142m",
            size=(336, 252),
            taps=(2, 5, 8, 11),
            neck_channels=128,
            neck_blocks=3,
            channels=(16, 32, 64, 64),
            standardise=True,
            stem_in_neck=True,
        ),
        # It sees flow at half the picture's size, so its strides 2-16 match strides 4-32.
        flow_encoder=BackboneConfig(
            name="resnet10t",
            options={"channels": [16, 16, 32, 32], "stem_width": 8, "out_indices": [0, 1, 2, 3]},
        ),
        raft=RaftConfig(
            size=(192, 144),
            updates=2,
            feature_layers=(16, 16, 24, 48, 64),
            context_layers=(8, 8, 16, 32, 64),
            levels=3,
            radius=3,
            correlation_layers=(64,),
            flow_layers=(16, 16),
            motion_channels=48,
            hidden_channels=48,
            gru_kernels=((3, 3),),
            head_channels=64,
            convex_upsampling=False,
        ),
        fusion_channels=16,
        pool_memory=True,
        refine_coarse=True,
        upscale=2,
    ),
}

_SMALL = ARCHITECTURES["mvgd-small"]
# Nine of the twelve blocks on under half of the tokens.
ARCHITECTURES["mvgd-nano"] = _SMALL.model_copy(
    update={
        "size": (256, 192),
        "encoder": _SMALL.encoder.model_copy(
            update={"size": (224, 168), "taps": (2, 5, 8), "neck_blocks": 2}
        ),
        "raft": _SMALL.raft.model_copy(update={"size": (128, 96)}),
        "bundles_encoder": True,
    }
)
