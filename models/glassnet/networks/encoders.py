"""Pictures to feature pyramids, on timm's models. Pictures are RGB in 0-1."""

import os
from pathlib import Path
from typing import Any

import timm
import torch
from huggingface_hub import try_to_load_from_cache
from safetensors import SafetensorError
from timm.data.constants import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from timm.models.vision_transformer import Block
from torch import Tensor, nn
from torch.nn import functional

from glassnet.config import BackboneConfig, FrozenViTConfig
from glassnet.errors import GlassError
from glassnet.networks.adapters import add_adapters
from glassnet.networks.blocks import Pyramid, conv_block, rescale, to_maps, to_tokens

ENCODER_FOLDER_VARIABLE = "GLASS_DETECTOR_ENCODERS"
FEATURE_DROPOUT = 0.15


def _on_disk(name: str) -> str | None:
    """Left to itself, timm would ask the hub at every load, and a robot is often offline."""
    if folder := os.environ.get(ENCODER_FOLDER_VARIABLE):
        return str(Path(folder) / f"{name}.safetensors")
    cached = try_to_load_from_cache(f"timm/{name}", "model.safetensors")
    return cached if isinstance(cached, str) else None


def _create(name: str, pretrained: bool, **options: Any) -> Any:
    if pretrained and (file := _on_disk(name)):
        options["pretrained_cfg_overlay"] = {"file": file}
    try:
        return timm.create_model(name, pretrained=pretrained, **options)
    except (OSError, RuntimeError, SafetensorError) as error:
        raise GlassError(
            f"cannot load the encoder {name} from huggingface.co or ${ENCODER_FOLDER_VARIABLE}: "
            f"{str(error).splitlines()[0]}"
        ) from error


class Normalise(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.mean = nn.Buffer(torch.tensor(IMAGENET_DEFAULT_MEAN)[:, None, None], persistent=False)
        self.std = nn.Buffer(torch.tensor(IMAGENET_DEFAULT_STD)[:, None, None], persistent=False)

    def forward(self, image: Tensor) -> Tensor:
        return (image - self.mean) / self.std


class Backbone(nn.Module):
    """A hierarchical model, trained with the rest."""

    def __init__(self, config: BackboneConfig, pretrained: bool) -> None:
        super().__init__()
        self.normalise = Normalise()
        # timm names a set of weights after a dot; a bare architecture starts from scratch.
        self.has_weights = "." in config.name
        pretrained = pretrained and self.has_weights
        self.body = _create(config.name, pretrained, features_only=True, **config.options)
        for module in self.body.modules():
            if isinstance(module, nn.AvgPool2d):
                module.ceil_mode = False  # the same on even sizes, and torch-tensorrt converts it
        self.channels: list[int] = self.body.feature_info.channels()
        self.channels_last = getattr(self.body, "output_fmt", None) == "NHWC"

    def forward(self, image: Tensor, frozen: Tensor | None = None) -> Pyramid:
        levels = self.body(self.normalise(image))
        return [maps.permute(0, 3, 1, 2) if self.channels_last else maps for maps in levels]


class ViTPyramid(nn.Module):
    """A frozen ViT says what is there; a light convolutional stem says where its edges are."""

    def __init__(self, config: FrozenViTConfig, pretrained: bool) -> None:
        super().__init__()
        self.config, self.channels = config, list(config.channels)
        self.normalise = Normalise()
        self.frozen = _create(config.name, pretrained, img_size=config.size[::-1])
        self.frozen.prune_intermediate_layers(list(config.taps))
        self.frozen.requires_grad_(False)
        if config.adapter_rank:
            add_adapters(self.frozen.blocks, config.adapter_rank)
        neck, (fine, middle, token, coarse) = config.neck_channels, config.channels
        tapped = len(config.taps) * self.frozen.embed_dim
        self.standardise = (
            nn.Identity()
            if not config.standardise
            else nn.BatchNorm2d(tapped, momentum=0.02, affine=False)
        )
        self.project = nn.Linear(tapped, neck)
        self.position = nn.Conv2d(neck, neck, 3, padding=1, groups=neck)
        blocks = [
            Block(neck, max(1, neck // 64), mlp_ratio=2, init_values=0.3, drop_path=0.1)
            for _ in range(config.neck_blocks)
        ]
        self.neck = nn.Sequential(*blocks, nn.LayerNorm(neck))
        self.stem = nn.Sequential(conv_block(3, fine // 2, 2), conv_block(fine // 2, fine, 2))
        self.stem_down = conv_block(fine, middle, 2)
        self.stem_to_neck = nn.Conv2d(middle, neck, 2, 2) if config.stem_in_neck else None
        self.to_fine = nn.Conv2d(middle, fine, 1)
        self.to_middle = nn.Sequential(nn.Conv2d(neck, 4 * middle, 1), nn.PixelShuffle(2))
        self.to_token = nn.Conv2d(neck, token, 1)
        self.to_coarse = conv_block(neck, coarse, 2)

    def frozen_features(self, image: Tensor) -> Tensor:
        """The ViT's tapped layers, stacked. Training caches them."""
        image = self.normalise(rescale(image, self.config.size[::-1]))
        taps = self.frozen.forward_intermediates(
            image, list(self.config.taps), norm=True, output_fmt="NLC", intermediates_only=True
        )
        return torch.cat(taps, dim=2).unflatten(1, self.frozen.patch_embed.grid_size).movedim(3, 1)

    def forward(self, image: Tensor, frozen: Tensor | None = None) -> Pyramid:
        frozen = self.frozen_features(image) if frozen is None else frozen
        edges = self.stem(self.normalise(image))
        middle = self.stem_down(edges)
        # Whole channels drop out, as neighbouring tokens would stand in for each other.
        taps = functional.dropout2d(self.standardise(frozen), FEATURE_DROPOUT, self.training, True)
        grid = to_maps(self.project(to_tokens(taps)), frozen)
        if self.stem_to_neck:
            grid = grid + self.stem_to_neck(middle)
        grid = to_maps(self.neck(to_tokens(grid + self.position(grid))), grid)
        middle = middle + self.to_middle(grid)
        fine = edges + rescale(self.to_fine(middle), edges.shape[2:])
        return [fine, middle, self.to_token(grid), self.to_coarse(grid)]


def image_encoder(
    config: BackboneConfig | FrozenViTConfig, pretrained: bool
) -> Backbone | ViTPyramid:
    if isinstance(config, FrozenViTConfig):
        return ViTPyramid(config, pretrained)
    return Backbone(config, pretrained)
