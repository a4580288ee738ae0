"""A network in training, and its way to a weights file."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path

import torch
from timm.models.vision_transformer import Attention
from torch import nn
from torchvision.models.optical_flow import Raft_Large_Weights

from glassnet.config import Config
from glassnet.networks.build import Network, build_network
from glassnet.networks.encoders import ViTPyramid
from glassnet.networks.mvgd import MVGDNet
from glassnet.networks.stored import state_of, stored_tensors, trained_state
from glassnet.training import processes
from glassnet.training.clips import Clip, ClipCache
from glassnet.training.loop import Loss, Method, optimise
from glassnet.training.supply import Batch
from glassnet.training.views import Source
from glassnet.weights import Card, Weights


class Learner:
    """Checkpoints and cached views go in `work`, so that a killed run resumes."""

    def __init__(self, config: Config, seed: int, work: Path, start: Weights | None = None) -> None:
        """Of `start`, it takes every tensor that fits and that its own file will hold."""
        self.seed, self.work = seed, work
        torch.manual_seed(seed)
        state = state_of(start) if start else {}
        bundled = bool(start and start.card.config == config and config.bundles_encoder)
        self.network = build_network(config, pretrained=not bundled)
        own = self.network.state_dict() if config.bundles_encoder else trained_state(self.network)
        for name, value in state.items():
            if name in own and own[name].shape == value.shape:
                own[name].copy_(value)
        self.network.to(memory_format=torch.channels_last)
        # A CPU's fused attention is slow in bfloat16.
        fused = torch.cuda.is_available() or not processes.has_bfloat16()
        for module in self.network.modules():
            if isinstance(module, Attention):
                module.fused_attn = fused  # type: ignore[misc]
        self.single_frame: nn.Module = self.network
        if isinstance(network := self.network, MVGDNet):
            # With AVX-512, oneDNN corrupts the heap on the channels-last gradient of a strided
            # 1x1 convolution that is as narrow as RAFT's.
            network.raft.to(memory_format=torch.contiguous_format)
            self.single_frame = nn.ModuleList([network.encoder, network.coarse_decoder])

    def clips(
        self, sources: Iterable[Source], what: str, viewer: Network | None = None
    ) -> list[Clip]:
        """Cached views, with the features of this network's encoder as it is now, or `viewer`'s."""
        return ClipCache(self.work / "clips", viewer or self.network).clips(sources, what)

    @torch.no_grad()
    def with_features(self, batch: Batch) -> Batch:
        """Features that no gradient passes through, so that the ViT stays as it is."""
        encoder = self.network.encoder
        if batch.frozen is None and isinstance(encoder, ViTPyramid):
            return batch._replace(frozen=encoder.frozen_features(batch.images))
        return batch

    @contextmanager
    def thawed(self, last: int) -> Iterator[None]:
        """Tunes a ViT's `last` blocks, or all for 0: whole if it is bundled, else their adapters.

        The patch embedding stays, as two small steps on it scramble every feature.
        """
        encoder = self.network.encoder
        blocks = encoder.frozen.blocks if isinstance(encoder, ViTPyramid) else nn.Sequential()
        before = {value: value.requires_grad for value in blocks.parameters()}
        blocks[:-last].requires_grad_(False)
        if self.network.config.bundles_encoder:
            blocks[-last:].requires_grad_(True)
        yield
        for value, trained in before.items():
            value.requires_grad_(trained)

    @contextmanager
    def encoder_kept(self) -> Iterator[None]:
        """A new head's first gradients would scramble a neck that is already trained."""
        encoder = self.network.encoder
        trained = nn.ParameterList(value for value in encoder.parameters() if value.requires_grad)
        trained.requires_grad_(False)
        encoder.eval()
        yield
        trained.requires_grad_(True)
        encoder.train()

    @contextmanager
    def partly_undone(self, share: float) -> Iterator[None]:
        """A blend of weights from before and after new data knows both, and beats either."""
        before = deepcopy(trained_state(self.network))
        yield
        for name, value in trained_state(self.network).items():
            if value.is_floating_point():
                value.lerp_(before[name], share)

    def take_torchvision_raft(self) -> None:
        assert isinstance(self.network, MVGDNet)
        state = Raft_Large_Weights.DEFAULT.get_state_dict(check_hash=True, weights_only=True)
        self.network.raft.load_state_dict(state)

    def stage(self, name: str, module: nn.Module, loss: Loss, method: Method, steps: int) -> None:
        optimise(module, loss, method, steps, self.seed, self.work / f"{name}.pt")

    def save(self, out: Path, licence: str, training: dict[str, int]) -> None:
        if processes.rank() == 0:
            card = Card(config=self.network.config, licence=licence, training=training)
            Weights(out, card, stored_tensors(self.network)).save()
