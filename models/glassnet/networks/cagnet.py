"""CAGNet: glass in a single picture."""

from typing import NamedTuple

from torch import Tensor, nn

from glassnet.config import CAGNetConfig
from glassnet.networks.bfa import BFA
from glassnet.networks.cfaf import CFAF
from glassnet.networks.encoders import image_encoder
from glassnet.networks.mca import MCA


class Outlined(NamedTuple):
    """Logits at a quarter of the input's size, times `config.upscale`."""

    glass: Tensor
    boundary: Tensor


class CAGNet(nn.Module):
    """Pictures are RGB in 0-1, at `config.size`."""

    def __init__(self, config: CAGNetConfig, pretrained: bool) -> None:
        super().__init__()
        self.config, finest = config, config.widths[0]
        self.encoder = image_encoder(config.encoder, pretrained)
        self.bfa = BFA(self.encoder.channels, finest)
        self.mca, self.cfaf = MCA(config.widths), CFAF(config.widths)
        self.glass, self.boundary = (
            nn.Sequential(nn.Conv2d(finest, config.upscale**2, 1), nn.PixelShuffle(config.upscale))
            for _ in range(2)
        )

    def forward(self, image: Tensor, frozen: Tensor | None = None) -> Outlined:
        fused, boundary = self.cfaf(self.mca(self.bfa(self.encoder(image, frozen))))
        return Outlined(self.glass(fused), self.boundary(boundary))

    def glance(self, image: Tensor, frozen: Tensor | None = None) -> Tensor:
        return self(image, frozen).glass
