"""The network that a configuration describes."""

from glassnet.config import CAGNetConfig, Config
from glassnet.networks.cagnet import CAGNet
from glassnet.networks.mvgd import MVGDNet

Network = MVGDNet | CAGNet


def build_network(config: Config, pretrained: bool) -> Network:
    if isinstance(config, CAGNetConfig):
        return CAGNet(config, pretrained)
    return MVGDNet(config, pretrained)
