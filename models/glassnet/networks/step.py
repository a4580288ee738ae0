"""One new frame's work, as a static graph whose state is passed in and out."""

from contextlib import nullcontext

import torch
from torch import Tensor, nn
from torch.nn import functional

from glassnet.networks.build import Network
from glassnet.networks.cagnet import CAGNet
from glassnet.networks.mvgd import Frame, MVGDNet
from glassnet.networks.precision import HalfPrecision
from glassnet.networks.raft import STRIDE, RaftFrame


class Step(nn.Module):
    """Inputs and outputs are the leading ones of `engine.INPUTS` and `engine.OUTPUTS`.

    The first input is always the image, as (1, H, W, 3) RGB in 0-255.
    """

    def __init__(self, network: Network, half: bool) -> None:
        super().__init__()
        self.network, self.half_precision = network, half

    @property
    def outputs(self) -> int:
        return 1

    def example_inputs(self) -> tuple[Tensor, ...]:
        return (next(self.parameters()).new_zeros(1, *self.network.config.size[::-1], 3),)

    def forward(self, image: Tensor, *history: Tensor) -> tuple[Tensor, ...]:
        with HalfPrecision() if self.half_precision else nullcontext():
            return self.run(image.permute(0, 3, 1, 2) / 255, *history)[: self.outputs]

    def run(self, image: Tensor, *history: Tensor) -> tuple[Tensor, ...]:
        raise NotImplementedError


class StillStep(Step):
    network: CAGNet

    def run(self, image: Tensor, *history: Tensor) -> tuple[Tensor, ...]:
        return (self.network(image).glass[0, 0],)


class TripletStep(Step):
    """Gives the same M(N) as the whole triplet does.

    A state is one flat tensor, and depends on its own picture alone. So any two earlier
    states make a history, and an error in one never outlives it.
    """

    network: MVGDNet

    @property
    def outputs(self) -> int:
        return 3 if self.network.config.uses_flow else 2

    def example_inputs(self) -> tuple[Tensor, ...]:
        (image,) = super().example_inputs()
        with torch.no_grad():
            size = sum(part.numel() for part in self._encode(image.permute(0, 3, 1, 2))[1])
        return image, image.new_zeros(size), image.new_zeros(size), image.new_zeros(1)

    def run(self, image: Tensor, *history: Tensor) -> tuple[Tensor, ...]:
        """Return the logits of glass, this frame's state, and the flow from frame N-1.

        The flow is (h, w, 2), at an eighth of RAFT's size and in pixels of that size. When
        `has_history` is 0, the frame stands in for both earlier ones, as if the camera were still.
        """
        previous, older, has_history = history
        frame, parts = self._encode(image)
        state = torch.cat([part.flatten() for part in parts])

        def unpack(flat: Tensor) -> list[Tensor]:
            flat = torch.where(has_history > 0, flat, state)
            pieces = flat.split([part.numel() for part in parts])
            return [piece.view(part.shape) for piece, part in zip(pieces, parts, strict=True)]

        features, context, coarse, *memory = unpack(previous)
        flow = self.network.flow(RaftFrame(features, context), RaftFrame(*parts[:2]))
        logits = self.network.newest(unpack(older)[3:], memory, coarse, frame, flow)
        cells = functional.avg_pool2d(flow, STRIDE) / STRIDE
        return logits[0, 0], state, cells[0].permute(1, 2, 0)

    def _encode(self, image: Tensor) -> tuple[Frame, list[Tensor]]:
        frame = self.network.encode(image)
        return frame, [*self.network.raft.encode(image), frame.coarse, *frame.memory]


def make_step(network: Network, half: bool = False) -> Step:
    step = StillStep(network, half) if isinstance(network, CAGNet) else TripletStep(network, half)
    return step.eval()
