"""RAFT (Teed and Deng, 2020) from torchvision's blocks, split so that a frame is encoded once."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.models.optical_flow import raft as parts
from torchvision.models.optical_flow._utils import make_coords_grid, upsample_flow

from glassnet.config import RaftConfig
from glassnet.networks.blocks import rescale, to_tokens

STRIDE = 8


class RaftFrame(NamedTuple):
    features: Tensor
    context: Tensor


class Raft(nn.Module):
    def __init__(self, config: RaftConfig) -> None:
        super().__init__()
        self.config = config
        hidden = config.hidden_channels
        self.feature_encoder = parts.FeatureEncoder(
            layers=config.feature_layers, norm_layer=nn.InstanceNorm2d
        )
        self.context_encoder = parts.FeatureEncoder(layers=config.context_layers)
        self.update_block = parts.UpdateBlock(
            motion_encoder=parts.MotionEncoder(
                in_channels_corr=config.levels * (2 * config.radius + 1) ** 2,
                corr_layers=config.correlation_layers,
                flow_layers=config.flow_layers,
                out_channels=config.motion_channels,
            ),
            recurrent_block=parts.RecurrentBlock(
                input_size=config.motion_channels + config.context_layers[-1] - hidden,
                hidden_size=hidden,
                kernel_size=config.gru_kernels,
                padding=[(rows // 2, columns // 2) for rows, columns in config.gru_kernels],
            ),
            flow_head=parts.FlowHead(in_channels=hidden, hidden_size=config.head_channels),
        )
        self.mask_predictor = None
        if config.convex_upsampling:
            self.mask_predictor = parts.MaskPredictor(in_channels=hidden, hidden_size=2 * hidden)
        steps = torch.arange(-config.radius, config.radius + 1.0)
        window = torch.stack(torch.meshgrid(steps, steps, indexing="ij"), dim=-1)
        self.window = nn.Buffer(window[None], persistent=False)

    def encode(self, image: Tensor) -> RaftFrame:
        """`image` is RGB in 0-1, at any size."""
        image = rescale(image, self.config.size[::-1]) * 2 - 1
        return RaftFrame(self.feature_encoder(image), self.context_encoder(image))

    def forward(self, first: RaftFrame, second: RaftFrame) -> Tensor:
        """Where each pixel of `first` goes, as (x, y) in pixels of `config.size`."""
        return self.upsample(*self.refine(first, self.correlate(first, second))[-1])

    def correlate(self, first: RaftFrame, second: RaftFrame) -> Tensor:
        """All pairs: (B * h * w, 1, h, w), one map of `second` for each cell of `first`."""
        _, channels, height, width = first.features.shape
        products = to_tokens(first.features) @ second.features.flatten(2)
        return products.reshape(-1, 1, height, width) / channels**0.5

    def refine(self, first: RaftFrame, correlation: Tensor) -> list[tuple[Tensor, Tensor]]:
        """The flow in cells, and the hidden state, after each update."""
        pyramid = [correlation]
        for _ in range(1, self.config.levels):
            pyramid.append(functional.avg_pool2d(pyramid[-1], 2))
        split = self.config.hidden_channels
        hidden, context = first.context[:, :split].tanh(), first.context[:, split:].relu()
        batch, _, height, width = hidden.shape
        cells = make_coords_grid(batch, height, width, str(hidden.device))
        flow, updates = torch.zeros_like(cells), []
        for _ in range(self.config.updates):
            flow = flow.detach()
            matches = self._look_up(pyramid, cells + flow)
            hidden, change = self.update_block(hidden, context, matches, flow)
            flow = flow + change
            updates.append((flow, hidden))
        return updates

    def upsample(self, flow: Tensor, hidden: Tensor) -> Tensor:
        if self.mask_predictor is None:
            return STRIDE * rescale(flow, self.config.size[::-1])
        return upsample_flow(flow, self.mask_predictor(hidden), STRIDE)

    def _look_up(self, pyramid: list[Tensor], targets: Tensor) -> Tensor:
        batch, _, height, width = targets.shape
        centres = targets.permute(0, 2, 3, 1).reshape(-1, 1, 1, 2)
        samples = []
        for level, volume in enumerate(pyramid):
            x, y = (centres / 2**level + self.window).unbind(-1)
            grid = torch.stack([x / (volume.shape[3] - 1), y / (volume.shape[2] - 1)], -1) * 2 - 1
            sampled = functional.grid_sample(volume, grid, align_corners=True)
            samples.append(sampled.reshape(batch, height, width, -1))
        return torch.cat(samples, dim=-1).permute(0, 3, 1, 2)
