"""The frozen encoder's features for training, from the int8 graph that the CPU engine runs."""

import hashlib
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from functools import cached_property
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from torch import Tensor, nn

from glassnet.networks.adapters import fold_adapters
from glassnet.networks.build import Network
from glassnet.networks.encoders import ViTPyramid
from glassnet.pictures import Image
from glassnet.runtime.graphs import save_for_cpu
from glassnet.training import processes


def _int8_session(module: nn.Module, example: Tensor) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    # Its threads would spin on the cores that torch needs next.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "frozen.onnx"
        save_for_cpu(module.eval(), (example,), ["input"], ["output"], path)
        return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])


class _FrozenPart(nn.Module):
    def __init__(self, encoder: ViTPyramid) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, image: Tensor) -> Tensor:
        return self.encoder.frozen_features(image.permute(0, 3, 1, 2) / 255).movedim(1, 3)


class FrozenFeatures:
    """Nearly twice as fast as FP32, and the trained layers learn to live with its rounding."""

    def __init__(self, network: Network) -> None:
        self._encoder, self._size = deepcopy(network.encoder).cpu(), network.config.size
        fold_adapters(self._encoder)
        digest = hashlib.sha256()
        if isinstance(self._encoder, ViTPyramid):
            digest.update(self._encoder.config.model_dump_json(include={"size", "taps"}).encode())
            for value in self._encoder.frozen.parameters():
                digest.update(value.detach().numpy().tobytes())
        self.identity = digest.hexdigest()

    def __call__(self, image: Image) -> Tensor:
        """(1, h, w, C). An encoder with nothing frozen gives a placeholder."""
        if not isinstance(self._encoder, ViTPyramid):
            return torch.ones(1, 1, 1, 1)
        (features,) = self._session.run(None, {"input": image[None].astype(np.float32)})
        return torch.from_numpy(features)

    @cached_property
    def _session(self) -> onnxruntime.InferenceSession:
        assert isinstance(self._encoder, ViTPyramid)
        return _int8_session(_FrozenPart(self._encoder), torch.zeros(1, *self._size[::-1], 3))


class _Int8Block:
    """Stands in for one block's `forward`. Its graph is made at the first call."""

    def __init__(self, block: nn.Module) -> None:
        self._part = nn.Sequential()
        self._part.encoder = nn.Sequential()
        self._part.encoder.frozen = deepcopy(block)  # the name that gets quantised
        fold_adapters(self._part)
        self._session: onnxruntime.InferenceSession | None = None

    def __call__(self, tokens: Tensor, **_: object) -> Tensor:
        pictures = tokens.float().split(1)  # each is rounded to its own range
        with torch.autocast("cpu", enabled=False):
            self._session = self._session or _int8_session(self._part, pictures[0])
        outputs = [self._session.run(None, {"input": one.numpy()})[0] for one in pictures]
        return torch.from_numpy(np.concatenate(outputs))


@contextmanager
def blocks_in_int8(network: Network, stop: int | None) -> Iterator[bool]:
    """On a CPU, the engine runs the ViT's blocks before `stop`. Yields whether it runs any.

    No gradient passes through them.
    """
    encoder, on_cpu = network.encoder, processes.device().type == "cpu"
    blocks = encoder.frozen.blocks[:stop] if on_cpu and isinstance(encoder, ViTPyramid) else []
    for block in blocks:
        vars(block)["forward"] = _Int8Block(block)
    try:
        yield len(blocks) > 0
    finally:
        for block in blocks:
            del vars(block)["forward"]
