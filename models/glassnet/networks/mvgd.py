"""MVGD-Net: glass in three frames, from how it looks and how things move in it."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn

from glassnet.config import MVGDConfig
from glassnet.networks.blocks import Decoder, Pyramid, pool_to, rescale
from glassnet.networks.cmfm import CMFM
from glassnet.networks.encoders import Backbone, image_encoder
from glassnet.networks.precision import full_precision
from glassnet.networks.raft import Raft, RaftFrame
from glassnet.networks.temporal import HGAM, TCAM
from glassnet.networks.tsd import TSD

# Flow shorter than this share of the picture's width stays pale, however still the rest is.
FLOW_SCALE_FLOOR = 0.02


class Frame(NamedTuple):
    """What the network makes of one picture on its own."""

    pyramid: Pyramid  # G
    memory: Pyramid  # G as keys and values see it
    coarse: Tensor  # the logits of P


class Masks(NamedTuple):
    """Logits at a quarter of the input's size, times `config.upscale`."""

    coarse: Tensor  # P(N-1)
    final: list[Tensor]  # M(N-2), M(N-1), M(N)


def colour_wheel(flow: Tensor) -> Tensor:
    """Flow as RGB in 0-1: white at rest, hue by direction, saturation by length."""
    x, y = flow[:, :1], flow[:, 1:]
    length = (x * x + y * y).sqrt()
    scale = length.amax((2, 3), keepdim=True).clamp(min=FLOW_SCALE_FLOOR * flow.shape[3])
    along_primaries = torch.cat([x, -0.5 * x + 0.75**0.5 * y, -0.5 * x - 0.75**0.5 * y], dim=1)
    return 1 - (length - along_primaries) / (2 * scale)


class MVGDNet(nn.Module):
    """Pictures are RGB in 0-1, at `config.size`."""

    def __init__(self, config: MVGDConfig, pretrained: bool) -> None:
        super().__init__()
        self.config = config
        self.raft = Raft(config.raft)
        self.encoder = image_encoder(config.encoder, pretrained)
        self.flow_encoder = Backbone(config.flow_encoder, pretrained)
        channels, width = self.encoder.channels, config.fusion_channels
        self.coarse_decoder = Decoder(channels, channels, config.upscale)
        self.cmfm = CMFM(channels, self.flow_encoder.channels, width, config.pool_memory)
        self.hgam = nn.ModuleList(HGAM(count) for count in channels)
        self.tcam = nn.ModuleList(TCAM(count) for count in channels)
        self.tsd = TSD(channels, width, config.upscale)

    def forward(self, images: Sequence[Tensor]) -> Masks:
        """The paper's whole pass over frames N-2, N-1 and N."""
        return self.triplet([self.encode(image) for image in images], self.flows(images))

    def flows(self, images: Sequence[Tensor]) -> list[Tensor]:
        """The flow from each picture to the next. RAFT is trained apart, on true flow."""
        with torch.no_grad(), full_precision():
            encoded = [self.raft.encode(image) for image in images]
            return [self.flow(*pair) for pair in pairwise(encoded)]

    def flow(self, first: RaftFrame, second: RaftFrame) -> Tensor:
        flow = self.raft(first, second)
        return flow if self.config.uses_flow else torch.zeros_like(flow)

    def encode(self, image: Tensor, frozen: Tensor | None = None) -> Frame:
        pyramid = self.encoder(image, frozen)
        pooled = self.config.pool_memory
        memory = [pool_to(maps, pyramid[-1]) for maps in pyramid] if pooled else pyramid
        return Frame(pyramid, memory, self.coarse_decoder(pyramid))

    def glance(self, image: Tensor, frozen: Tensor | None = None) -> Tensor:
        """The logits of glass from one picture."""
        return self.coarse_decoder(self.encoder(image, frozen))

    def triplet(self, frames: Sequence[Frame], flows: Sequence[Tensor]) -> Masks:
        older, previous, current = frames
        spatial = self._spatial(previous, flows[0], previous.coarse)
        final = [
            self._decode(older, self._across(older, current), spatial),
            self._decode(previous, self._across(previous, older), spatial),
            self.newest(older.memory, previous.memory, previous.coarse, current, flows[1]),
        ]
        return Masks(previous.coarse, final)

    def newest(
        self, older: Pyramid, previous: Pyramid, coarse: Tensor, current: Frame, flow: Tensor
    ) -> Tensor:
        """M(N), from the two earlier memories, P(N-1), frame N, and the flow into it."""
        levels = zip(self.hgam, current.pyramid, older, previous, current.memory, strict=True)
        temporal = [hgam(*inputs) for hgam, *inputs in levels]
        return self._decode(current, temporal, self._spatial(current, flow, coarse))

    def _spatial(self, frame: Frame, flow: Tensor, coarse: Tensor) -> Pyramid:
        picture = colour_wheel(flow)
        if self.config.masks_flow:
            picture = picture * rescale(coarse.sigmoid(), flow.shape[2:])
        return self.cmfm(frame.pyramid, self.flow_encoder(picture))

    def _across(self, frame: Frame, other: Frame) -> Pyramid:
        levels = zip(self.tcam, frame.pyramid, other.memory, strict=True)
        return [tcam(maps, memory) for tcam, maps, memory in levels]

    def _decode(self, frame: Frame, temporal: Pyramid, spatial: Pyramid) -> Tensor:
        logits = self.tsd(temporal, spatial)
        return logits + frame.coarse if self.config.refine_coarse else logits
