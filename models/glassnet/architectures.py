"""The models that have names."""

from glassnet.config import (
    BackboneConfig,
    CAGNetConfig,
    Config,
    FrozenViTConfig,
    MVGDConfig,
    RaftConfig,
)

_SWIN_B = BackboneConfig(name="swin_base_patch4_window12_384.ms_in22k_ft_in1k")
_DINOV2_SMALL = FrozenViTConfig(
    name="vit_small_patch14_dinov2.lvd142m",
    size=(336, 252),
    taps=(2, 5, 8, 11),
    neck_channels=128,
    neck_blocks=3,
    channels=(16, 32, 64, 64),
    standardise=True,
    stem_in_neck=True,
    adapter_rank=16,
)

MVGD_SMALL = MVGDConfig(
    size=(384, 288),
    encoder=_DINOV2_SMALL,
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
)
# Nine of the twelve blocks, on a third of the tokens.
MVGD_NANO = MVGD_SMALL.model_copy(
    update={
        "size": (224, 160),
        "encoder": _DINOV2_SMALL.model_copy(
            update={"size": (196, 140), "taps": (2, 5, 8), "neck_blocks": 2, "adapter_rank": 0}
        ),
        "raft": MVGD_SMALL.raft.model_copy(update={"size": (112, 80)}),
        "bundles_encoder": True,
    }
)
# A teacher for the other two, with four times the encoder.
MVGD_BASE = MVGD_SMALL.model_copy(
    update={
        "encoder": _DINOV2_SMALL.model_copy(
            update={"name": "vit_base_patch14_dinov2.lvd142m", "adapter_rank": 0}
        ),
        "bundles_encoder": True,
    }
)
MVGD_PAPER = MVGDConfig(
    size=(384, 384),
    encoder=_SWIN_B,
    flow_encoder=_SWIN_B,
    raft=RaftConfig(size=(384, 384)),
    fusion_channels=128,
    pool_memory=False,
    refine_coarse=False,
)

ARCHITECTURES: dict[str, Config] = {
    "mvgd-small": MVGD_SMALL,
    "mvgd-nano": MVGD_NANO,
    "mvgd-base": MVGD_BASE,
    "mvgd-paper": MVGD_PAPER,
    "cagnet-small": CAGNetConfig(
        size=MVGD_SMALL.size, encoder=_DINOV2_SMALL, widths=(16, 32, 48, 64), upscale=2
    ),
    "cagnet-paper": CAGNetConfig(
        size=(512, 512),
        encoder=BackboneConfig(
            name="resnext101_32x4d.gluon_in1k", options={"out_indices": [1, 2, 3, 4]}
        ),
        widths=(64, 128, 256, 512),
    ),
}
