"""The frozen encoder's features for training, from the int8 graph that the CPU engine runs."""

import hashlib
import tempfile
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
        (features,) = self._session.run(None, {"image": image[None].astype(np.float32)})
        return torch.from_numpy(features)

    @cached_property
    def _session(self) -> onnxruntime.InferenceSession:
        assert isinstance(self._encoder, ViTPyramid)
        part, example = _FrozenPart(self._encoder).eval(), (torch.zeros(1, *self._size[::-1], 3),)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "frozen.onnx"
            save_for_cpu(part, example, ["image"], ["features"], path)
            return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
