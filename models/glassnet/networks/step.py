"""One new frame's work, as a static graph whose state is passed in and out."""

from contextlib import nullcontext

import torch
from torch import Tensor, nn
from torch.nn import functional

from glassnet.networks.mvgd import Frame, MVGDNet
from glassnet.networks.precision import HalfPrecision
from glassnet.networks.raft import STRIDE, RaftFrame


class Step(nn.Module):
    """Gives the same M(N) as the whole triplet does.

    A state is one flat tensor, and depends on its own picture alone. So any two earlier
    states make a history, and an error in one never outlives it.
    """

    def __init__(self, network: MVGDNet, half: bool = False) -> None:
        super().__init__()
        self.network, self.half_precision = network, half
        self.eval()

    def example_inputs(self) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        width, height = self.network.config.size
        image = next(self.parameters()).new_zeros(1, height, width, 3)
        with torch.no_grad():
            size = sum(part.numel() for part in self._encode(image)[1])
        return image, image.new_zeros(size), image.new_zeros(size), image.new_zeros(1)

    def forward(
        self, image: Tensor, previous: Tensor, older: Tensor, has_history: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Return the logits of glass, the flow from frame N-1, and this frame's state.

        The flow is (h, w, 2), at an eighth of RAFT's size and in pixels of that size.
        `image` is (1, H, W, 3) RGB in 0-255. When `has_history` is 0, the frame stands in
        for both earlier ones, as if the camera had been still.
        """
        with HalfPrecision() if self.half_precision else nullcontext():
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
            return logits[0, 0], cells[0].permute(1, 2, 0), state

    def _encode(self, image: Tensor) -> tuple[Frame, list[Tensor]]:
        image = image.permute(0, 3, 1, 2) / 255
        frame = self.network.encode(image)
        return frame, [*self.network.raft.encode(image), frame.coarse, *frame.memory]
